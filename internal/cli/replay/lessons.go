package replay

import (
	"context"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
	"github.com/lagwatch/lagwatch/lag"
)

// lookBack has each day of the week twice, which a weekly habit needs.
const lookBack = 15 * 24 * time.Hour

// Lessons is the habits that a history shows.
type Lessons struct {
	*prometheus.History
	clusters []*Cluster
}

// Learn replays the days before a time, as coarsely as habits allow.
func Learn(ctx context.Context, s Source, until time.Time) (*Lessons, error) {
	history, clusters, err := Run(ctx, Options{Source: s, From: until.Add(-lookBack), To: until, coarse: true})
	return &Lessons{history, clusters}, err
}

// Teach gives a collector the habits from its cluster's history after its first look, and then calls taught with the histories used.
func (l *Lessons) Teach(pupil *collector.Collector, taught func(live *collector.Snapshot, from []*Cluster)) {
	pupil.Learn(func(live *collector.Snapshot) (teachers []*collector.Collector) {
		own := l.historiesOf(live)
		for _, c := range own {
			teachers = append(teachers, c.Collector)
		}
		taught(live, own)
		return teachers
	})
}

// historiesOf goes by offsets, since another exporter has another name for the cluster.
// The counters that lagwatch keeps at the granularity auto have no offsets, so then the name decides.
func (l *Lessons) historiesOf(live *collector.Snapshot) []*Cluster {
	var offsets []prometheus.Offset
	for _, t := range live.Topics {
		for id, p := range t.Partitions {
			offsets = append(offsets, prometheus.Offset{Topic: t.Name, Partition: id, Value: p.End})
		}
	}
	for i := range live.Groups {
		g := &live.Groups[i]
		for j := range g.Topics {
			offsets = append(offsets, prometheus.Offset{Group: g.Name, Topic: g.Topics[j].Topic, Value: g.Topics[j].CommitSum})
		}
	}
	own := slices.DeleteFunc(slices.Clone(l.clusters), func(c *Cluster) bool { return !c.LeadsTo(live.LastSuccess, offsets) })
	if len(own) == 0 {
		return slices.DeleteFunc(slices.Clone(l.clusters), func(c *Cluster) bool { return c.Name != live.Cluster })
	}
	return own
}

// Watched is for how long each group has been watched, on the topic that it has had longest.
func Watched(clusters []*Cluster) map[string]time.Duration {
	watched := map[string]time.Duration{}
	for _, c := range clusters {
		c.Collector.WithMemory(func(_ *lag.Memory, learnt judge.Memory) {
			for group, readers := range learnt {
				for _, r := range readers.All() {
					watched[group] = max(watched[group], r.Baseline.Watched)
				}
			}
		})
	}
	return watched
}
