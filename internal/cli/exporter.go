package cli

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/collectors/version"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/warm"
	"github.com/lagwatch/lagwatch/internal/compat"
	"github.com/lagwatch/lagwatch/internal/store"
)

// exporter turns the watchers' snapshots into what the web port serves. Only
// notify and snapshots may be called from other goroutines.
type exporter struct {
	flags     *config.Flags
	log       *slog.Logger
	watchers  []*watcher
	closing   sync.WaitGroup // for watchers that a reload removed
	state     *store.File    // nil with --state.file=off
	warm      *warm.Start    // nil without --prometheus.url
	published chan struct{}
	hinted    bool

	process  *prometheus.Registry
	reloaded prometheus.Gauge
	body     *exposition.Body
	rendered atomic.Pointer[[]*collector.Snapshot] // one for each watcher
}

func newExporter(flags *config.Flags, watchers []*watcher, log *slog.Logger) *exporter {
	e := &exporter{
		flags: flags, log: log, watchers: watchers,
		published: make(chan struct{}, 1),
		process:   prometheus.NewRegistry(),
		body:      exposition.New(flags.Labels),
		reloaded: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "lagwatch_config_last_reload_successful",
			Help: "Whether the config file was valid when it was last read.",
		}),
	}
	e.reloaded.Set(1)
	e.process.MustRegister(e.reloaded, version.NewCollector("lagwatch"),
		version.NewCollector("kafka_exporter"), // the variables of Strimzi's older dashboards read it
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	e.warm = warm.New(flags.Prometheus, log, e.process)
	e.openState()
	return e
}

// start has the watcher collect until ctx ends or it is closed.
func (e *exporter) start(ctx context.Context, w *watcher) {
	ctx, w.cancel = context.WithCancel(ctx)
	w.SeePeers(e.snapshots)
	w.running.Go(func() {
		if w.awaitHandover(); e.state == nil {
			w.Run(ctx, e.notify)
		} else {
			e.runAndSave(ctx, w)
		}
	})
}

// warmUp has the watchers learn from Prometheus, in the background.
func (e *exporter) warmUp(ctx context.Context, watchers []*watcher) {
	var pupils []warm.Pupil
	for _, w := range watchers {
		pupils = append(pupils, warm.Pupil{Cluster: w.cluster, Collector: w.Collector})
	}
	e.warm.Teach(ctx, pupils)
}

func (e *exporter) close() {
	closeAll(e.watchers)
	e.closing.Wait()
	if e.state != nil {
		e.state.Close()
	}
}

func (e *exporter) notify() {
	select {
	case e.published <- struct{}{}:
	default:
	}
}

// snapshots returns what /metrics was made from, so that the status page and
// the readiness probe never run ahead of it.
func (e *exporter) snapshots() []*collector.Snapshot { return *e.rendered.Load() }

// renderDelay is how long to wait for the other clusters' cycles before rendering.
// The cycles start together, so this gives about one render in each interval however
// many clusters there are, and one that hangs delays the others only briefly.
func (e *exporter) renderDelay() time.Duration {
	var wait time.Duration
	for i, rendered := range e.snapshots() {
		w := e.watchers[i]
		switch {
		case w.Snapshot() == rendered:
			wait = w.cluster.Settings.Interval / 5
		case rendered == nil:
			return 0 // a cluster's first numbers do not wait
		}
	}
	return wait
}

func (e *exporter) render() {
	gatherers := prometheus.Gatherers{e.process}
	all := make([]*collector.Snapshot, len(e.watchers))
	byPartition := false
	for i, w := range e.watchers {
		all[i] = w.Snapshot()
		gatherers = append(gatherers, w.counters)
		byPartition = w.cluster.Settings.Granularity == collector.ByPartition // one flag sets it for all
	}
	if err := e.body.Replace(gatherers, collector.Gauges(all...), compat.Gauges(byPartition, all...)); err != nil {
		e.log.Error("Cannot encode the gauges", "err", err)
	}
	e.rendered.Store(&all)
	if byPartition && !e.hinted {
		e.hinted = hintAtGranularity(e.log, all)
	}
}

// manyGroupPartitions is where full detail costs Prometheus about 75,000 series.
const manyGroupPartitions = 10_000

// hintAtGranularity logs a hint if full detail is costly here, and reports whether it did.
func hintAtGranularity(log *slog.Logger, snapshots []*collector.Snapshot) bool {
	groupPartitions := 0
	for _, s := range snapshots {
		if s == nil {
			continue
		}
		for i := range s.Groups {
			for j := range s.Groups[i].Topics {
				groupPartitions += len(s.Groups[i].Topics[j].Partitions)
			}
		}
	}
	if groupPartitions < manyGroupPartitions {
		return false
	}
	log.Info("Series for every partition of every group are costly for Prometheus. "+
		"--collect.granularity=auto raises the same alerts with far fewer", "group_partitions", groupPartitions)
	return true
}
