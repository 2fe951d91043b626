package backtest

import (
	"context"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/firing"
	"github.com/lagwatch/lagwatch/lag"
)

// lane runs the history of some of a cluster's groups through a collector.
type lane struct {
	history
	cluster   *Cluster
	collector *collector.Collector
	tracker   firing.Tracker
	habits    map[groupTopic]*habit
}

// newLane is told whether it has the expected groups, since only one lane may report them missing.
func newLane(cluster *Cluster, hasExpected bool) *lane {
	l := &lane{cluster: cluster, habits: map[groupTopic]*habit{}}
	if hasExpected {
		l.expected = cluster.Settings.Policy.Expected
	}
	l.collector, l.tracker.Unseen = collector.New(&l.history, cluster.Settings, nil), l.inHole
	return l
}

// run replays the samples that have been added.
func (l *lane) run(ctx context.Context, looks []look) {
	for i, next := range looks {
		if ctx.Err() != nil {
			return
		}
		previous := l.look
		if l.look = next; i == 0 || next.step != previous.step {
			l.configure()
		}
		if previous.at != 0 && next.at.Sub(previous.at) > next.longestHole() {
			l.skipGap(previous.at.Time().Add(next.step))
		}
		l.advance()
		// A cycle that waits for nothing needs no cancelling, and all lanes would queue for the context's lock.
		snapshot := *l.collector.Collect(context.WithoutCancel(ctx))
		snapshot.Cluster = "" // the name may still change, and an alert's identity must not
		l.tracker.Observe(next.at.Time(), &snapshot)
		l.watchHabits(&snapshot)
	}
	l.forget()
}

// configure measures every group, whatever the shard and the series cap.
func (l *lane) configure() {
	s := l.cluster.Settings
	s.Interval, s.Shard, s.MaxSeries, s.Granularity = l.step, lag.Shard{}, 0, collector.ByTopic
	s.Policy.Expected, s.Now = l.expected, func() time.Time { return l.at.Time() }
	l.collector.Configure(s)
}

// skipGap lets the alerts resolve, as they do when a rule has no data.
func (l *lane) skipGap(from time.Time) {
	l.tracker.Observe(from, nil)
	if resolved := from.Add(alerts.KeepFiringFor); resolved.Before(l.at.Time()) {
		l.tracker.Observe(resolved, nil)
	}
}
