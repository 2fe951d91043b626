package lag

import (
	"testing"
	"time"
)

func TestOutputsExpire(t *testing.T) {
	const day = 24 * time.Hour
	written := At(time.Unix(1_700_000_000, 0))
	for name, c := range map[string]struct {
		advanced, now time.Duration // since the write
		topicID       string
		shared, kept  bool
	}{
		"it writes rarely":                {20 * time.Hour, 20 * time.Hour, "a", false, true},
		"it hangs for days":               {0, 3 * day, "a", false, true},
		"it goes on without writing":      {day + time.Second, day + time.Second, "a", false, false},
		"it is long gone":                 {0, 8 * day, "a", false, false},
		"the topic is created anew":       {0, time.Minute, "b", false, false},
		"another group uses its producer": {0, time.Minute, "a", true, false},
	} {
		var g GroupMemory
		g.observeOutputs(&GroupReading{WritesTo: []Output{{Topic: "out", Written: written}}}, map[string]*Log{"out": {ID: "a"}}, written)
		later := &GroupReading{SharesProducer: c.shared, Commits: map[string][]Commit{"in": {{Advanced: written.Add(c.advanced)}}}}
		if g.observeOutputs(later, map[string]*Log{"out": {ID: c.topicID}}, written.Add(c.now)); (len(g.Outputs) == 1) != c.kept {
			t.Errorf("%s: got %v", name, g.Outputs)
		}
	}
}
