package spark

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// sightings has when lagwatch first saw each partition that some checkpoint does not name.
type sightings struct {
	last, current map[topicPartition]time.Time
}

// nextCycle forgets the partitions that the cycle before did not ask about.
func (s *sightings) nextCycle() { s.last, s.current = s.current, map[topicPartition]time.Time{} }

func (s *sightings) first(at topicPartition) time.Time {
	seen, known := s.last[at]
	if !known {
		seen = time.Now()
	}
	s.current[at] = seen
	return seen
}

// unassigned returns the partitions that a query does not read. One that its checkpoint lacks may just be new,
// so it counts only if a higher partition is listed, or a later batch lacks it too.
func (s *sightings) unassigned(topic string, commits []lag.Commit, p progress) (ids []int) {
	laterNamed := false
	for i := range slices.Backward(commits) {
		at := topicPartition{topic, int32(i)}
		if _, begun := p.inFlight[at]; begun || commits[i].Offset >= 0 {
			laterNamed = true
		} else if laterNamed || p.since.After(s.first(at)) {
			ids = append(ids, i)
		}
	}
	return ids
}
