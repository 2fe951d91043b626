package app

import (
	"context"
	"slices"

	"github.com/lagwatch/lagwatch/internal/config"
)

// reload reads the config file again. A bad one changes nothing but the gauge.
func (e *exporter) reload(ctx context.Context) {
	clusters, err := e.flags.Clusters()
	if err == nil {
		err = e.switchTo(ctx, clusters)
	}
	if err != nil {
		e.log.Error("Cannot reload the configuration; keeping the old one", "err", err)
		e.reloaded.Set(0)
		return
	}
	e.log.Info("Reloaded the configuration", "clusters", len(clusters))
	e.reloaded.Set(1)
}

// switchTo keeps the watcher, and so the clocks, of each cluster that is still
// reached in the same way.
func (e *exporter) switchTo(ctx context.Context, clusters []config.Cluster) error {
	var next, opened []*watcher
	for _, c := range clusters {
		if i := slices.IndexFunc(e.watchers, func(w *watcher) bool { return w.serves(c) }); i >= 0 {
			next = append(next, e.watchers[i])
			continue
		}
		w, err := open(c, e.log)
		if err != nil {
			closeAll(opened)
			return err
		}
		next, opened = append(next, w), append(opened, w)
	}

	for i, w := range next {
		if slices.Contains(opened, w) {
			w.start(ctx, e.notify)
		} else {
			w.Configure(clusters[i].Settings)
		}
	}
	closeAll(slices.DeleteFunc(e.watchers, func(w *watcher) bool { return slices.Contains(next, w) }))
	e.watchers = next
	return nil
}
