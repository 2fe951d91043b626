// Package warm is the warm start: it teaches a new exporter the habits that a history in Prometheus shows.
package warm

import (
	"context"
	"log/slog"
	"slices"
	"time"

	client "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
	"github.com/lagwatch/lagwatch/lag"
)

// lookBack has each day of the week twice, which a weekly habit needs.
const lookBack = 15 * 24 * time.Hour

// pauses lie between the tries. Prometheus may be starting too.
var pauses = []time.Duration{15 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute}

// Pupil is a live cluster.
type Pupil struct {
	config.Cluster
	Collector *collector.Collector
}

// Start teaches from one server.
type Start struct {
	config.Prometheus
	log      *slog.Logger
	failures client.Counter
}

// New returns nil without --prometheus.url.
func New(p config.Prometheus, log *slog.Logger, registerer client.Registerer) *Start {
	if p.URL == "" {
		return nil
	}
	return &Start{p, log, promauto.With(registerer).NewCounter(client.CounterOpts{
		Name: "lagwatch_warm_start_failures_total",
		Help: "Tries to learn from --prometheus.url that failed, or found no history of a cluster.",
	})}
}

// Teach returns at once, and reads in the background until ctx ends.
func (s *Start) Teach(ctx context.Context, pupils []Pupil) {
	if s == nil || len(pupils) == 0 {
		return
	}
	go func() {
		for try := 0; ; try++ {
			err := s.try(ctx, pupils)
			if err == nil || ctx.Err() != nil {
				return
			}
			s.failures.Inc()
			s.log.Warn("Cannot learn from the history in Prometheus; learning by watching", "err", err, "tries_left", len(pauses)-try)
			if try == len(pauses) {
				return
			}
			select {
			case <-time.After(pauses[try]):
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (s *Start) try(ctx context.Context, pupils []Pupil) error {
	began := time.Now()
	history, replayed, err := replay.Run(ctx, replay.Options{
		Prometheus: s.Prometheus, From: began.Add(-lookBack), To: began, Coarse: true,
		Named: func(name string) config.Cluster {
			// Any will do where the name is another: the filters and the overrides are the same for all.
			return pupils[max(0, slices.IndexFunc(pupils, func(p Pupil) bool { return p.Settings.Cluster == name }))].Cluster
		},
	})
	if err != nil {
		return err
	}
	if err := history.WhyEmpty(); err != nil {
		s.failures.Inc()
		s.log.Warn("Prometheus has no history to learn from", "err", err)
		return nil
	}
	for _, note := range history.Notes() {
		s.log.Warn(note)
	}
	took := time.Since(began).Round(time.Millisecond)
	for _, p := range pupils {
		p.Collector.Learn(func(live *collector.Snapshot) []judge.Memory { return s.lessons(replayed, live, took) })
	}
	return nil
}

// lessons returns what the histories of a live cluster have taught.
func (s *Start) lessons(replayed []*replay.Cluster, live *collector.Snapshot, took time.Duration) (lessons []judge.Memory) {
	log, own := s.log.With("cluster", live.Cluster), historiesOf(live, replayed)
	for _, c := range own {
		c.Collector.WithMemory(func(_ *lag.Memory, learnt judge.Memory) { lessons = append(lessons, learnt) })
		for _, note := range c.Notes() {
			log.Info(note)
		}
		log.Info("Learnt from the history in Prometheus", "history", c.Name, "groups", c.Measured(), "from", c.First.Time().UTC(), "took", took)
	}
	if len(own) == 0 {
		s.failures.Inc()
		log.Warn("No history in Prometheus has this cluster's offsets or its name. Name the label that holds its name with --prometheus.cluster-label")
		return nil
	}
	var unknown []string
	for i := range live.Groups {
		if name := live.Groups[i].Name; !slices.ContainsFunc(lessons, func(m judge.Memory) bool { return m[name] != nil }) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		log.Info("Some groups have no history, and are learnt by watching", "groups", unknown)
	}
	return lessons
}

// historiesOf goes by offsets first, since another exporter has another name for the cluster. Sums that start at 0 tell nothing, so then the name decides.
func historiesOf(live *collector.Snapshot, replayed []*replay.Cluster) []*replay.Cluster {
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
	own := slices.DeleteFunc(slices.Clone(replayed), func(c *replay.Cluster) bool { return !c.LeadsTo(live.LastSuccess, offsets) })
	if len(own) == 0 {
		return slices.DeleteFunc(slices.Clone(replayed), func(c *replay.Cluster) bool { return c.Name != live.Cluster })
	}
	return own
}
