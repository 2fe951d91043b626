// Package store saves each cluster's clocks, habits and incidents, so that they survive a restart.
// No failure here stops the exporter: it is logged and counted, and lagwatch goes on without.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// The values of the error counter's label.
const (
	reasonRead        = "read"
	reasonDamaged     = "damaged"
	reasonNewerFormat = "newer_format"
	reasonWrite       = "write"
)

// File is the state file. Its methods are safe for concurrent use, and only Open and Close wait for the disk.
type File struct {
	path   string // the first of its family
	claim  *claim // nil until a file could be locked
	log    *slog.Logger
	errors *prometheus.CounterVec
	saved  *prometheus.GaugeVec // without labels; a vector, so that it is absent until the first write

	mu            sync.Mutex
	owner         Owner
	parts         map[string]part // by cluster, as they were read, until Keep
	savers        map[string]func(io.Writer) error
	stale, urgent bool

	changed chan struct{} // wakes the writer
	writer  sync.WaitGroup
	stop    context.CancelFunc
	failing bool // the last write failed
}

// Open claims a file at or beside path, reads the saved state, and starts to save changes. The caller must Close it.
func Open(path string, owner Owner, log *slog.Logger, registerer prometheus.Registerer) *File {
	owner.Clusters = slices.Sorted(slices.Values(owner.Clusters))
	f := &File{
		path: path, owner: owner, log: log, parts: map[string]part{},
		savers: map[string]func(io.Writer) error{}, changed: make(chan struct{}, 1),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lagwatch_state_errors_total", Help: "Failures to read or write the state file.",
		}, []string{"reason"}),
		saved: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "lagwatch_state_saved_timestamp_seconds", Help: "When this process last wrote the state file.",
		}, nil),
	}
	registerer.MustRegister(f.errors, f.saved)
	for _, reason := range []string{reasonRead, reasonDamaged, reasonNewerFormat, reasonWrite} {
		f.errors.WithLabelValues(reason)
	}
	f.read()
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	f.writer.Go(func() { f.saveWhenDue(ctx) })
	return f
}

// read takes each cluster's part from the best file that has one, so a new replica starts with what its siblings know.
func (f *File) read() {
	first, _, err := resolve(f.path)
	if err != nil {
		f.log = f.log.With("file", f.path)
		f.fail(reasonRead, "Cannot read the state file; starting without it", "err", err)
		return
	}
	own := first
	if f.claim, _ = claimSlot(first, f.owner); f.claim != nil { // a write tries again, and reports the error
		own = f.claim.path
	}
	f.log = f.log.With("file", own)
	for _, s := range sourcesOfState(first, own, f.owner) {
		parts := f.readParts(s.path)
		if s.path != own && len(parts) > 0 {
			f.log.Info("Reading another exporter's state file", "from", s.path)
		}
		maps.Copy(parts, f.parts)
		f.parts = parts
		if !slices.ContainsFunc(f.owner.Clusters, func(name string) bool { return parts[name] == nil }) {
			return
		}
	}
	if len(f.parts) == 0 {
		f.log.Info("There is no saved state yet")
	}
}

// readParts returns no parts for a file that it cannot use.
func (f *File) readParts(path string) map[string]part {
	var content []byte
	_, size, err := resolve(path)
	if err == nil && size <= maxFileBytes {
		content, err = os.ReadFile(path)
	}
	if err != nil {
		f.fail(reasonRead, "Cannot read the state file; starting without it", "err", err)
		return map[string]part{}
	}

	parts, err := decode(content)
	if size > maxFileBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	if err == nil {
		return parts
	}
	reason := reasonDamaged
	if errors.Is(err, errNewerFormat) {
		reason = reasonNewerFormat
	}
	// It may be a newer lagwatch's state, or another file that was named by mistake, so it is not overwritten.
	details := []any{"err", fmt.Errorf("%s: %w", path, err)}
	if aside := path + ".unused"; f.claim != nil && f.claim.path == path && os.Rename(path, aside) == nil {
		details = append(details, "moved_to", aside)
	}
	f.fail(reason, "Cannot use the state file; starting without it", details...)
	return map[string]part{}
}

func (f *File) fail(reason, message string, details ...any) {
	f.errors.WithLabelValues(reason).Inc()
	f.log.Warn(message, details...)
}

// Load hands what was last saved for the cluster, if anything, to load.
func (f *File) Load(cluster string, load func(io.Reader) error) {
	f.mu.Lock()
	p := f.parts[cluster]
	f.mu.Unlock()
	if p == nil {
		return
	}
	content, err := openPart(bytes.NewReader(p), new(partHeader))
	if err == nil {
		err = load(content)
	}
	if err != nil {
		f.fail(reasonDamaged, "Cannot use the cluster's saved state; starting without it", "cluster", cluster, "err", err)
		return
	}
	f.log.Info("Loaded the saved state", "cluster", cluster)
}

// Retain forgets every cluster but these.
func (f *File) Retain(clusters []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.owner.Clusters = slices.Sorted(slices.Values(clusters))
	maps.DeleteFunc(f.parts, func(cluster string, _ part) bool { return !slices.Contains(clusters, cluster) })
	maps.DeleteFunc(f.savers, func(cluster string, _ func(io.Writer) error) bool { return !slices.Contains(clusters, cluster) })
}

// Close saves the last change without a pause, and returns once that is written or has failed.
func (f *File) Close() {
	f.stop()
	if f.writer.Wait(); f.stale {
		f.save(context.Background(), 0)
	}
	if f.claim != nil {
		_ = f.claim.lock.Close()
	}
}
