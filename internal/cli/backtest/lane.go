// Package backtest replays the offsets that Prometheus has kept through the
// exporter's own collector, and reports the alerts that would have fired.
package backtest

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/firing"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
	"github.com/lagwatch/lagwatch/lag"
)

// Run replays the range. It fails if any part cannot be read, or if there is no group to judge.
func Run(ctx context.Context, o prometheus.Options, settings func(cluster string) collector.Settings, progress func(time.Time)) (*Report, error) {
	lanes := map[*prometheus.Lane]*lane{}
	history, err := prometheus.Read(ctx, o, func(clusters []*prometheus.Cluster, reached time.Time) {
		var replaying errgroup.Group
		replaying.SetLimit(runtime.GOMAXPROCS(0))
		for _, c := range clusters {
			s := settings(c.Name)
			for _, source := range c.Lanes() {
				if lanes[source] == nil {
					lanes[source] = &lane{Lane: source, collector: collector.New(source, s, nil), tracker: firing.Tracker{Unseen: source.InHole}, habits: map[groupTopic]*habit{}}
				}
				l := lanes[source]
				replaying.Go(func() error { l.run(ctx, s, c.Looks); return nil })
			}
		}
		_ = replaying.Wait()
		progress(reached)
	})
	if err != nil {
		return nil, err
	}
	if report := newReport(o, history, lanes); report.Totals.Groups > 0 {
		return report, nil
	}
	return nil, history.WhyEmpty()
}

// lane runs the history of some of a cluster's groups through a collector.
type lane struct {
	*prometheus.Lane
	settings  collector.Settings
	collector *collector.Collector
	tracker   firing.Tracker
	habits    map[groupTopic]*habit
}

// run replays the samples that have been added.
func (l *lane) run(ctx context.Context, s collector.Settings, looks []prometheus.Look) {
	l.settings = s
	for i, next := range looks {
		if ctx.Err() != nil {
			return
		}
		previous := l.Look
		if l.Advance(next); i == 0 || next.Step != previous.Step {
			l.configure()
		}
		if previous.At != 0 && next.At.Sub(previous.At) > next.LongestHole() {
			l.skipGap(previous.At.Time().Add(next.Step))
		}
		// A cycle that waits for nothing needs no cancelling, and all lanes would queue for the context's lock.
		snapshot := *l.collector.Collect(context.WithoutCancel(ctx))
		snapshot.Cluster = "" // the name may still change, and an alert's identity must not
		l.tracker.Observe(next.At.Time(), &snapshot)
		l.watchHabits(&snapshot)
	}
}

// configure measures every group, whatever the shard and the series cap.
func (l *lane) configure() {
	s := l.settings
	s.Interval, s.Shard, s.MaxSeries, s.Granularity = l.Step, lag.Shard{}, 0, collector.ByTopic
	s.Policy.Expected, s.Now = l.Expected, func() time.Time { return l.At.Time() }
	l.collector.Configure(s)
}

// skipGap lets the alerts resolve, as they do when a rule has no data.
func (l *lane) skipGap(from time.Time) {
	l.tracker.Observe(from, nil)
	if resolved := from.Add(alerts.KeepFiringFor); resolved.Before(l.At.Time()) {
		l.tracker.Observe(resolved, nil)
	}
}
