package cli

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
)

// watcher is one cluster's source and collector.
type watcher struct {
	*collector.Collector
	cluster     config.Cluster       // as it was opened
	counters    *prometheus.Registry // its own, so that a successor can open before it closes
	source      closingSource
	predecessor *watcher                 // until it has handed its collector over
	expected    atomic.Pointer[[]string] // the groups that must exist, for the source
	cancel      context.CancelFunc       // nil until started
	running     sync.WaitGroup
}

// open contacts nobody yet.
func open(c config.Cluster, log *slog.Logger) (*watcher, error) {
	w := &watcher{cluster: c, counters: prometheus.NewRegistry()}
	labels := prometheus.Labels{"kafka_cluster": c.Settings.Cluster}
	if shard := c.Settings.Shard; shard.Count > 1 {
		labels["shard"] = strconv.Itoa(shard.Index)
	}
	registerer := prometheus.WrapRegistererWith(labels, w.counters)
	log = log.With("cluster", c.Settings.Cluster)

	source, err := openSource(c, sourceOptions{
		Expected: func() []string { return *w.expected.Load() }, Registerer: registerer, Log: log,
	})
	if err != nil {
		return nil, err
	}
	w.expected.Store(&c.Settings.Policy.Expected)
	w.Collector, w.source = collector.New(source, c.Settings, log), source
	return w, nil
}

// Configure changes the settings from the next cycle on.
func (w *watcher) Configure(settings collector.Settings) {
	w.expected.Store(&settings.Policy.Expected)
	w.Collector.Configure(settings)
}

// succeed takes on the collector of a cluster that is now reached in another way, so that its clocks and gauges go on.
func (w *watcher) succeed(old *watcher) {
	w.predecessor, w.Collector = old, old.Collector
	w.Configure(w.cluster.Settings)
}

// awaitHandover returns once the collector is this watcher's alone.
func (w *watcher) awaitHandover() {
	if w.predecessor != nil {
		w.predecessor.running.Wait()
		w.predecessor = nil
		w.SwitchTo(w.source)
	}
}

func openAll(clusters []config.Cluster, log *slog.Logger) ([]*watcher, error) {
	var watchers []*watcher
	for _, c := range clusters {
		w, err := open(c, log)
		if err != nil {
			closeAll(watchers)
			return nil, err
		}
		watchers = append(watchers, w)
	}
	return watchers, nil
}

// serves reports whether c is the same cluster, reached in the same way.
func (w *watcher) serves(c config.Cluster) bool {
	return sameSource(w.cluster, c)
}

func closeAll(watchers []*watcher) {
	var closing sync.WaitGroup
	for _, w := range watchers {
		closing.Go(func() {
			if w.cancel != nil {
				w.cancel()
			}
			w.running.Wait()
			w.source.Close()
		})
	}
	closing.Wait()
}
