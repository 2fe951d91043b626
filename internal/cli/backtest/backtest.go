// Package backtest reports what lagwatch would have raised on the offsets that Prometheus has kept.
package backtest

import (
	"context"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/firing"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

// Run replays the range. It fails if any part cannot be read, or if there is no group to judge.
func Run(ctx context.Context, o replay.Options) (*Report, error) {
	records := map[*replay.Cluster]*record{}
	o.Looked = func(c *replay.Cluster, s *collector.Snapshot) {
		if records[c] == nil {
			records[c] = &record{Cluster: c, tracker: firing.Tracker{Unseen: c.InHole}, habits: map[groupTopic]*habit{}}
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
	previous prometheus.Look
	tracker  firing.Tracker
	habits   map[groupTopic]*habit
}

func (r *record) add(s *collector.Snapshot) {
	if r.previous.At != 0 && r.At.Sub(r.previous.At) > r.LongestHole() {
		from := r.previous.At.Time().Add(r.Step)
		r.tracker.Observe(from, nil)
		if resolved := from.Add(alerts.KeepFiringFor); resolved.Before(r.At.Time()) {
			r.tracker.Observe(resolved, nil)
		}
	}
	snapshot := *s
	snapshot.Cluster, r.previous = "", r.Look // the name may still change, and an alert's identity must not
	r.tracker.Observe(r.At.Time(), &snapshot)
	r.watchHabits(s)
}
