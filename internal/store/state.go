// Package store keeps each cluster's clocks in one file, so that a restart does not reset them.
// No failure here stops the exporter: it is logged and counted, and lagwatch goes on without.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	path   string
	log    *slog.Logger
	errors *prometheus.CounterVec
	saved  *prometheus.GaugeVec // without labels; a vector, so that it is absent until the first write

	mu    sync.Mutex
	parts map[string]part // by cluster

	changed chan struct{} // holds a token while the disk lacks a change
	writer  sync.WaitGroup
}

// Open reads the file, if there is one, and starts writing it after each Save. The caller must Close it.
func Open(path string, log *slog.Logger, registerer prometheus.Registerer) *File {
	f := &File{
		path: path, log: log.With("file", path), parts: map[string]part{}, changed: make(chan struct{}, 1),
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
	f.writer.Go(f.writeChanges)
	return f
}

func (f *File) read() {
	var content []byte
	path, size, err := resolve(f.path)
	if err == nil && size <= maxFileBytes {
		content, err = os.ReadFile(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.log.Info("There is no state file yet")
		return
	case err != nil:
		f.fail(reasonRead, "Cannot read the state file; starting without it", "err", err)
		return
	}

	parts, err := decode(content)
	if size > maxFileBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	if err == nil {
		f.parts = parts
		return
	}
	reason := reasonDamaged
	if errors.Is(err, errNewerFormat) {
		reason = reasonNewerFormat
	}
	// It may be a newer lagwatch's state, or another file that was named by mistake, so it is not overwritten.
	details := []any{"err", err}
	if aside := path + ".unused"; os.Rename(path, aside) == nil {
		details = append(details, "moved_to", aside)
	}
	f.fail(reason, "Cannot use the state file; starting without it", details...)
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

// Save replaces the cluster's part with what save writes. The file is written in the background.
func (f *File) Save(cluster string, save func(io.Writer) error) {
	p, err := newPart(partHeader{cluster}, save)
	if err != nil {
		f.fail(reasonWrite, "Cannot encode the cluster's state", "cluster", cluster, "err", err)
		return
	}
	f.mu.Lock()
	f.parts[cluster] = p
	f.mu.Unlock()
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// Retain forgets every cluster but these.
func (f *File) Retain(clusters []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.parts, func(cluster string, _ part) bool { return !slices.Contains(clusters, cluster) })
}

// Close returns once the last Save has been written, or has failed. Save must not be called again.
func (f *File) Close() {
	close(f.changed)
	f.writer.Wait()
}

// writeChanges logs a lasting failure once, and counts each attempt.
func (f *File) writeChanges() {
	failing := false
	for range f.changed {
		f.mu.Lock()
		content, err := encode(f.parts)
		f.mu.Unlock()
		if err == nil {
			err = replace(f.path, content)
		}
		switch {
		case err != nil && failing:
			f.errors.WithLabelValues(reasonWrite).Inc()
		case err != nil:
			f.fail(reasonWrite, "Cannot write the state file; trying again each minute", "err", err)
		default:
			f.saved.WithLabelValues().SetToCurrentTime()
			if failing {
				f.log.Info("The state file can be written again")
			}
		}
		failing = err != nil
	}
}
