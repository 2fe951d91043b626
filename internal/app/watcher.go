package app

import (
	"context"
	"log/slog"
	"reflect"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/config"
	"github.com/lagwatch/lagwatch/internal/datahub"
	"github.com/lagwatch/lagwatch/internal/kafka"
)

// watcher is one cluster's source and collector.
type watcher struct {
	*collector.Collector
	cluster     config.Cluster       // as it was opened
	counters    *prometheus.Registry // its own, so that a successor can open before it closes
	closeSource func()
	cancel      context.CancelFunc // nil until started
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

	if c.DataHub != nil {
		o := *c.DataHub
		o.Groups, o.Topics, o.Registerer, o.Log = c.Groups.Allows, c.Topics.Allows, registerer, log
		source, err := datahub.New(o)
		if err != nil {
			return nil, err
		}
		w.Collector, w.closeSource = collector.New(source, c.Settings, log), source.Close
		return w, nil
	}
	o := *c.Kafka
	o.Groups, o.Topics, o.Registerer, o.Log = c.Groups, c.Topics, registerer, log
	source := kafka.New(o)
	w.Collector, w.closeSource = collector.New(source, c.Settings, log), source.Close
	return w, nil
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
	return w.cluster.Settings.Cluster == c.Settings.Cluster &&
		reflect.DeepEqual(w.cluster.Kafka, c.Kafka) && reflect.DeepEqual(w.cluster.DataHub, c.DataHub)
}

func (w *watcher) start(ctx context.Context, published func()) {
	ctx, w.cancel = context.WithCancel(ctx)
	w.running.Go(func() { w.Run(ctx, published) })
}

func closeAll(watchers []*watcher) {
	var closing sync.WaitGroup
	for _, w := range watchers {
		closing.Go(func() {
			if w.cancel != nil {
				w.cancel()
			}
			w.running.Wait()
			w.closeSource()
		})
	}
	closing.Wait()
}
