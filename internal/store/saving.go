package store

import (
	"context"
	"io"
	"maps"
	"time"
)

// A save costs about the same whatever has changed, so a large state is saved slowly, and less often.
const (
	leastPeriod, mostPeriod = time.Minute, 10 * time.Minute
	bytesPerMinute          = 1 << 20 // of the period, unzipped
	urgentShare             = 10      // a change of alerts waits for a tenth of the period

	// A burst is a few milliseconds of work, so a save leaves most of a single core to the cycles.
	burstBytes = 512 << 10
	burstPause = 50 * time.Millisecond
)

// Keep has each later save ask save for the cluster's part. It is called from another goroutine.
func (f *File) Keep(cluster string, save func(io.Writer) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.savers[cluster] = save
	delete(f.parts, cluster)
}

// Changed says that the file is out of date. It is urgent if a crash would now lose more than time.
func (f *File) Changed(urgent bool) {
	f.mu.Lock()
	f.stale, f.urgent = true, f.urgent || urgent
	f.mu.Unlock()
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// saveWhenDue saves at the first change, and then at the first one after each period.
func (f *File) saveWhenDue(ctx context.Context) {
	var due, urgentDue time.Time
	for {
		select {
		case <-f.changed:
		case <-ctx.Done():
			return
		}
		f.mu.Lock()
		urgent := f.urgent
		f.mu.Unlock()
		if now := time.Now(); now.After(due) || urgent && now.After(urgentDue) {
			size := f.save(ctx, burstPause)
			period := min(max(time.Duration(size/bytesPerMinute)*time.Minute, leastPeriod), mostPeriod)
			// A little early, or the cycle that ends the period would often just miss it.
			due, urgentDue = now.Add(period-time.Second), now.Add(period/urgentShare)
		}
	}
}

// save writes the file, and returns its size unzipped, or 0. It logs a lasting failure once, and counts each attempt.
func (f *File) save(ctx context.Context, pause time.Duration) (size int64) {
	f.mu.Lock()
	owner, parts, savers := f.owner, maps.Clone(f.parts), maps.Clone(f.savers)
	f.stale, f.urgent = false, false
	f.mu.Unlock()

	for cluster, save := range savers {
		savers[cluster] = func(w io.Writer) error { return save(&pacedWriter{ctx, w, pause, &size}) }
	}
	err := f.write(owner, func(w io.Writer) error { return encode(w, parts, savers) })
	if err == nil {
		f.saved.WithLabelValues().SetToCurrentTime()
		if f.failing {
			f.log.Info("The state file can be written again")
		}
		f.failing = false
		return size
	}

	f.mu.Lock()
	f.stale = true
	f.mu.Unlock()
	switch {
	case ctx.Err() != nil: // Close saves anew
	case f.failing:
		f.errors.WithLabelValues(reasonWrite).Inc()
	default:
		f.fail(reasonWrite, "Cannot write the state file; trying again each minute", "err", err)
		f.failing = true
	}
	return 0
}

func (f *File) write(owner Owner, content func(io.Writer) error) error {
	if f.claim == nil {
		first, _, err := resolve(f.path)
		if err != nil {
			return err
		}
		if f.claim, err = claimSlot(first, owner); err != nil {
			return err
		}
	}
	if err := f.claim.record(owner); err != nil {
		return err
	}
	return replace(f.claim.path, content)
}

// pacedWriter pauses after each burst, and fails there once ctx has ended.
type pacedWriter struct {
	ctx     context.Context
	to      io.Writer
	pause   time.Duration
	written *int64
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	before := *w.written
	if *w.written += int64(len(p)); *w.written/burstBytes > before/burstBytes {
		select {
		case <-time.After(w.pause):
		case <-w.ctx.Done():
			return 0, w.ctx.Err()
		}
	}
	return w.to.Write(p)
}
