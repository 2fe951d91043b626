package cli

import (
	"context"
	"time"

	"github.com/lagwatch/lagwatch/internal/store"
)

const savePeriod = time.Minute

// runAndSave loads the cluster's state and runs its collector. It saves each minute, and after
// the first good cycle, so that an exporter that keeps crashing still keeps its clocks.
func (e *exporter) runAndSave(ctx context.Context, w *watcher) {
	name := w.cluster.Settings.Cluster
	e.state.Load(name, store.Into(w))
	var due time.Time
	w.Run(ctx, func() {
		e.notify()
		if s := w.Snapshot(); s.Err == nil && !time.Now().Before(due) {
			// Half an interval early, or the cycle that ends the minute would often just miss it.
			due = time.Now().Add(savePeriod - s.Interval/2)
			e.state.Save(name, store.From(w))
		}
	})
}

// saveAtExit needs the watchers to have stopped. A cluster that was never reached keeps the part that it had.
func (e *exporter) saveAtExit() {
	for _, w := range e.watchers {
		if s := w.Snapshot(); s != nil && !s.LastSuccess.IsZero() {
			e.state.Save(w.cluster.Settings.Cluster, store.From(w))
		}
	}
	e.state.Close()
}

func (e *exporter) forgetRemovedClusters() {
	if e.state == nil {
		return
	}
	var names []string
	for _, w := range e.watchers {
		names = append(names, w.cluster.Settings.Cluster)
	}
	e.state.Retain(names)
}
