package cli

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/store"
)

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

// runAndSave loads the cluster's state, and runs its collector.
func (e *exporter) runAndSave(ctx context.Context, w *watcher) {
	name := w.cluster.Settings.Cluster
	e.state.Load(name, store.Into(w))
	e.state.Keep(name, store.From(w))
	var lastIncidents uint64
	w.Run(ctx, func() {
		e.notify()
		if s := w.Snapshot(); s.Err == nil {
			incidents := incidentsHash(s)
			e.state.Changed(incidents != lastIncidents)
			lastIncidents = incidents
		}
	})
}

// incidentsHash changes when an incident opens, pages or closes. It is not 0 for none, so the first good cycle is a change too.
func incidentsHash(s *collector.Snapshot) uint64 {
	hash := fnv.New64a()
	for i := range s.Incidents {
		if in := &s.Incidents[i]; in.State == incident.Open {
			_, _ = hash.Write(append([]byte(in.ID), byte(in.Level)))
		}
	}
	return hash.Sum64()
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
