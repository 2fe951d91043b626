package consumergroups

import (
	"slices"
	"time"
)

const (
	// producerMemory is the default of producer.id.expiration.ms, after which no broker knows what a producer wrote.
	producerMemory = 24 * time.Hour
	// maxProducers bounds the ids kept for a group that takes a new one for each transaction.
	maxProducers = 256
)

// committer is a producer that has committed for a group, and when it last did, in Unix milliseconds.
type committer struct{ producer, at int64 }

func (g *indexedGroup) noteProducer(latest committer) {
	if n := len(g.producers); n > 0 && g.producers[n-1].producer == latest.producer {
		g.producers[n-1] = latest
		return
	}
	g.producers = append(slices.DeleteFunc(g.producers, func(c committer) bool { return c.producer == latest.producer }), latest)
	g.producers = g.producers[max(0, len(g.producers)-maxProducers):]
}

// producers returns, by group, the producers that have committed for it within producerMemory.
func (x *commitIndex) producers() map[string][]int64 {
	byGroup, oldest := map[string][]int64{}, time.Now().Add(-producerMemory).UnixMilli()
	for name, g := range x.groups {
		for _, c := range g.producers {
			if c.at >= oldest {
				byGroup[name] = append(byGroup[name], c.producer)
			}
		}
	}
	return byGroup
}
