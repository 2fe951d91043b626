// Package backtest reports what lagwatch would have raised on the offsets that Prometheus has kept.
package backtest

import (
	"context"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
)

// Run replays the range. It fails if any part cannot be read, or if there is no group to judge.
func Run(ctx context.Context, o replay.Options) (*Report, error) {
	records := map[*replay.Cluster]*record{}
	o.Looked = func(c *replay.Cluster, s *collector.Snapshot) {
		if records[c] == nil {
			records[c] = &record{Cluster: c, habits: map[groupTopic]*habit{}}
		}
		records[c].add(s)
	}
	history, _, err := replay.Run(ctx, o)
	if err == nil {
		err = history.WhyEmpty()
	}
	if err != nil {
		return nil, err
	}
	return newReport(o, history.Notes(), slices.Collect(maps.Values(records))), nil
}

// record is what has happened in one cluster.
type record struct {
	*replay.Cluster
	log    incident.Log
	habits map[groupTopic]*habit
}

func (r *record) add(s *collector.Snapshot) {
	r.log.Add(r.At.Time(), s.Incidents)
	r.watchHabits(s)
}
