// Package background runs a read of something other than the cluster, such as
// an object store, so that a slow or hanging one does not hold up the cycle.
package background

import (
	"context"
	"sync"
	"time"
)

// Grace is the longest that a cycle waits for a task.
const Grace = 250 * time.Millisecond

// A result may be used for a few cycles, within these bounds.
const (
	usableCycles = 4
	shortestUse  = 10 * time.Second
	longestUse   = time.Minute
)

// Task runs a function about once for each cycle, and never twice at once.
// The function stores its own results.
//
// A task that takes less than Grace runs inside the cycle. A slower one is not
// waited for: it is started ahead of the next cycle, so that it ends just in time.
type Task struct {
	run    func(context.Context)
	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex
	running   chan struct{} // closed when the run ends; nil between runs
	took      time.Duration // by the last run
	lastCycle time.Time
	period    time.Duration // between the last two cycles
	ahead     *time.Timer
}

// NewTask returns a task that has not run yet. Close cancels run's context.
func NewTask(run func(context.Context)) *Task {
	t := &Task{run: run}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// Refresh is called once in each cycle. With exhaustive, it waits even for a
// slow task, for up to half of the time that ctx has left.
func (t *Task) Refresh(ctx context.Context, exhaustive bool) {
	done := t.schedule(exhaustive)
	if done == nil {
		return
	}
	patience := Grace
	if exhaustive {
		patience = longestUse
		if deadline, ok := ctx.Deadline(); ok {
			patience = time.Until(deadline) / 2
		}
	}
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
}

// schedule returns the run to wait for, or nil.
func (t *Task) schedule(exhaustive bool) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.lastCycle.IsZero() {
		t.period = time.Since(t.lastCycle)
	}
	t.lastCycle = time.Now()
	if t.ahead != nil && t.ahead.Stop() {
		t.start() // the cycle has come early
	}
	if exhaustive || (t.running == nil && t.took < Grace) {
		return t.start()
	}
	if t.took >= Grace {
		t.ahead = time.AfterFunc(t.period-t.took*3/2, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.start()
		})
	}
	return nil
}

// start needs t.mu.
func (t *Task) start() <-chan struct{} {
	if t.running != nil || t.ctx.Err() != nil {
		return t.running
	}
	done := make(chan struct{})
	t.running = done
	go func() {
		defer close(done)
		began := time.Now()
		t.run(t.ctx)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running, t.took = nil, time.Since(began)
	}()
	return done
}

// MaxAge is how long a result may be shown: four cycles, but from 10 seconds to a minute.
func (t *Task) MaxAge() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return min(max(usableCycles*t.period, shortestUse), longestUse)
}

// Close cancels the run without waiting for it, since a read of a dead network
// file system cannot be interrupted.
func (t *Task) Close() {
	t.cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ahead != nil {
		t.ahead.Stop()
	}
}
