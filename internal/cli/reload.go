package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/lagwatch/lagwatch/internal/cli/config"
)

// configRead is the outcome of reading the config files. With some bad ones, it has both fields.
type configRead struct {
	clusters []config.Cluster
	err      error
}

// readOnHangup reads the config files at each SIGHUP until ctx ends. It does so in its
// own goroutine, so that /metrics stays fresh however long the file takes.
func readOnHangup(ctx context.Context, flags *config.Flags) <-chan configRead {
	hangups, configs := make(chan os.Signal, 1), make(chan configRead)
	signal.Notify(hangups, syscall.SIGHUP) // never undone: a late SIGHUP would cut the shutdown short
	go func() {
		for {
			select {
			case <-hangups:
			case <-ctx.Done():
				return
			}
			clusters, err := flags.Reload()
			select {
			case configs <- configRead{clusters, err}:
			case <-ctx.Done():
			}
		}
	}()
	return configs
}

// reload applies the good config files. A bad one changes nothing but the gauge.
func (e *exporter) reload(ctx context.Context, read configRead) {
	clusters, err := read.clusters, read.err
	if clusters != nil {
		err = errors.Join(err, e.switchTo(ctx, clusters))
	}
	if err != nil {
		e.log.Error("Cannot reload the configuration; keeping the old one for each bad file", "err", err)
		e.reloaded.Set(0)
		return
	}
	e.log.Info("Reloaded the configuration", "clusters", len(clusters))
	e.reloaded.Set(1)
}

// switchTo keeps the watcher of each cluster that is still reached in the same way, and the collector of each that keeps its name.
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
		if !slices.Contains(opened, w) {
			w.Configure(clusters[i].Settings)
			continue
		}
		if old := slices.Index(e.clusterNames(), w.cluster.Settings.Cluster); old >= 0 {
			w.succeed(e.watchers[old])
		}
		e.start(ctx, w)
	}
	e.warmUp(ctx, opened)
	removed := slices.DeleteFunc(e.watchers, func(w *watcher) bool { return slices.Contains(next, w) })
	e.closing.Go(func() { closeAll(removed) }) // one may be waiting for a slow broker
	e.watchers = next
	e.forgetRemovedClusters()
	return nil
}
