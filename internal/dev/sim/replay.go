package sim

import (
	"context"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
)

// Replay lets a collector watch the whole day, and returns the alerts that fired.
// It shows each snapshot to watch, unless that is nil.
func (d *Day) Replay(sight Sight, watch func(*collector.Snapshot)) []incident.Spell {
	c := collector.New(d.Source(sight), collector.Settings{Interval: d.Interval, Policy: d.Policy(), Now: d.Now}, nil)
	var log incident.Log
	for d.Next() {
		snapshot := c.Collect(context.Background())
		log.Add(d.Now(), snapshot.Incidents)
		if watch != nil {
			watch(snapshot)
		}
	}
	return log.Spells()
}
