package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lagwatch/lagwatch/internal/store"
)

const savePeriod = time.Minute

// openState takes the user's state folder unless --state.file says otherwise.
func (e *exporter) openState() {
	path := e.flags.StateFile
	if e.flags.NoState {
		return
	}
	if path == "" {
		var err error
		if path, err = defaultStateFile(); err != nil {
			e.log.Warn("Cannot make the state folder, so a restart will forget what is learnt; set --state.file", "err", err)
			return
		}
	}
	c := e.watchers[0].cluster // flags set the shard and the filters for all
	owner := store.Owner{Clusters: e.clusterNames(), Shard: c.Settings.Shard}
	owner.Filters = fmt.Sprint(c.Groups.Include, c.Groups.Exclude, c.Topics.Include, c.Topics.Exclude)
	e.state = store.Open(path, owner, e.log, e.process)
}

// defaultStateFile follows the XDG Base Directory Specification, which ignores a relative path.
func defaultStateFile() (string, error) {
	folder := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(folder) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(home, ".local", "state")
	}
	folder = filepath.Join(folder, "lagwatch")
	return filepath.Join(folder, "state.gz"), os.MkdirAll(folder, 0o700) //nolint:gosec // the user's own choice of folder
}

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
	if e.state != nil {
		e.state.Retain(e.clusterNames())
	}
}

func (e *exporter) clusterNames() (names []string) {
	for _, w := range e.watchers {
		names = append(names, w.cluster.Settings.Cluster)
	}
	return names
}
