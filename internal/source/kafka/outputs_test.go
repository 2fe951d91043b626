package kafka

import (
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

func TestOutputsExpire(t *testing.T) {
	const day = 24 * time.Hour
	written := time.Unix(1_700_000_000, 0)
	for name, c := range map[string]struct {
		advanced, now time.Duration // since the write
		topicID       string
		kept          bool
	}{
		"it writes rarely":           {20 * time.Hour, 20 * time.Hour, "a", true},
		"it hangs for days":          {0, 3 * day, "a", true},
		"it goes on without writing": {day + time.Second, day + time.Second, "a", false},
		"it is long gone":            {0, 8 * day, "a", false},
		"the topic is created anew":  {0, time.Minute, "b", false},
	} {
		found := outputs{}
		found.add([]logs.Write{{Group: "g", Topic: "out", At: written}}, map[string]*lag.Log{"out": {ID: "a"}})
		r := &lag.Reading{
			Logs:   map[string]*lag.Log{"out": {ID: c.topicID}},
			Groups: []lag.GroupReading{{Name: "g", Commits: map[string][]lag.Commit{"in": {{Advanced: written.Add(c.advanced)}}}}},
		}
		if found.report(r, written.Add(c.now)); slices.Equal(r.Groups[0].WritesTo, []lag.Output{{Topic: "out"}}) != c.kept {
			t.Errorf("%s: got %v", name, r.Groups[0].WritesTo)
		}
	}
}
