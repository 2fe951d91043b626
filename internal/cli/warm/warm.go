// Package warm is the warm start: it teaches a new exporter the habits that a history in Prometheus shows.
package warm

import (
	"context"
	"log/slog"
	"slices"
	"time"

	client "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
)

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
	await(pupils, alerts.WarmStartWithin)
	go func() {
		for try := 0; ; try++ {
			err := s.try(ctx, pupils)
			if err == nil || ctx.Err() != nil {
				return
			}
			await(pupils, 0)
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

func await(pupils []Pupil, atMost time.Duration) {
	for _, p := range pupils {
		p.Collector.AwaitLessons(atMost)
	}
}

func (s *Start) try(ctx context.Context, pupils []Pupil) error {
	began := time.Now()
	lessons, err := replay.Learn(ctx, replay.Source{Prometheus: s.Prometheus, Named: func(name string) config.Cluster {
		// For another name any will do, since all have the same filters and overrides.
		return pupils[max(0, slices.IndexFunc(pupils, func(p Pupil) bool { return p.Settings.Cluster == name }))].Cluster
	}}, began)
	if err != nil {
		return err
	}
	if err := lessons.WhyEmpty(); err != nil {
		await(pupils, 0)
		s.failures.Inc()
		s.log.Warn("Prometheus has no history to learn from", "err", err)
		return nil
	}
	for _, note := range lessons.Notes() {
		s.log.Warn(note)
	}
	took := time.Since(began).Round(time.Millisecond)
	for _, p := range pupils {
		lessons.Teach(p.Collector, func(live *collector.Snapshot, from []*replay.Cluster) { s.report(live, from, took) })
	}
	return nil
}

// report logs what a live cluster was taught from, and which groups were left out.
func (s *Start) report(live *collector.Snapshot, from []*replay.Cluster, took time.Duration) {
	log := s.log.With("cluster", live.Cluster)
	if len(from) == 0 {
		s.failures.Inc()
		log.Warn("No history in Prometheus has this cluster's offsets or its name. Give the label that holds its name as --prometheus.cluster-label")
		return
	}
	for _, c := range from {
		for _, note := range c.Notes() {
			log.Info(note)
		}
		log.Info("Learnt from the history in Prometheus", "history", c.Name, "groups", c.Measured(), "from", c.First.Time().UTC(), "took", took)
	}
	var unknown []string
	watched := replay.Watched(from)
	for i := range live.Groups {
		if name := live.Groups[i].Name; watched[name] == 0 {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		log.Info("Some groups have no history, and are learnt by watching", "groups", unknown)
	}
}
