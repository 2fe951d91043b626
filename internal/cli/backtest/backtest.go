// Package backtest reports what lagwatch would have raised on the offsets that Prometheus has kept.
package backtest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
)

// Run learns from the days before the range, as a warm start does, and replays the range.
// It fails if any part of the range cannot be read, or if there is no group to judge.
func Run(ctx context.Context, o replay.Options) (*Report, error) {
	lessons, unlearnt := replay.Learn(ctx, o.Source, o.From)
	records := map[*replay.Cluster]*record{}
	o.Found = func(c *replay.Cluster) {
		r := &record{Cluster: c, habits: map[groupTopic]*habit{}}
		if records[c] = r; unlearnt == nil {
			lessons.Teach(c.Collector, func(_ *collector.Snapshot, from []*replay.Cluster) { r.taught = replay.Watched(from) })
		}
	}
	o.Looked = func(c *replay.Cluster, s *collector.Snapshot) { records[c].add(s) }
	history, _, err := replay.Run(ctx, o)
	if err == nil {
		err = history.WhyEmpty()
	}
	if err != nil {
		return nil, err
	}
	notes := history.Notes()
	if unlearnt != nil {
		notes = append(notes, "Nothing was learnt from the days before the range: "+unlearnt.Error())
	}
	return newReport(o, notes, slices.Collect(maps.Values(records))), nil
}

// record is what has happened in one cluster.
type record struct {
	*replay.Cluster
	taught map[string]time.Duration // by group: how much was watched before the range
	log    incident.Log
	habits map[groupTopic]*habit
}

func (r *record) add(s *collector.Snapshot) {
	r.log.Add(r.At.Time(), s.Incidents)
	r.watchHabits(s)
}
