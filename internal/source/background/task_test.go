package background

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// runCycles refreshes a task that takes the given time in ten cycles. It returns
// how long they waited in all, and how old the result was in the last one.
func runCycles(t *testing.T, period, takes time.Duration) (waited, age time.Duration) {
	var readAt atomic.Pointer[time.Time]
	readAt.Store(&time.Time{})
	task := NewTask(func(ctx context.Context) {
		began := time.Now()
		select {
		case <-time.After(takes):
			readAt.Store(&began)
		case <-ctx.Done():
		}
	})
	defer task.Close()
	for range 10 {
		began := time.Now()
		task.Refresh(t.Context(), false)
		waited, age = waited+time.Since(began), time.Since(*readAt.Load())
		time.Sleep(period - time.Since(began))
	}
	return waited, age
}

func TestCyclesWaitOnlyForAQuickTask(t *testing.T) {
	const never = time.Duration(1<<63 - 1)
	for name, c := range map[string]struct{ period, takes, waited, age time.Duration }{
		"quick":               {15 * time.Second, 10 * time.Millisecond, 100 * time.Millisecond, 10 * time.Millisecond},
		"slow":                {15 * time.Second, 2 * time.Second, Grace, 3 * time.Second},
		"slow, rare cycles":   {5 * time.Minute, 2 * time.Second, Grace, 3 * time.Second},
		"slower than a cycle": {15 * time.Second, 20 * time.Second, Grace, 45 * time.Second},
		"hanging":             {15 * time.Second, 24 * time.Hour, Grace, never},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if waited, age := runCycles(t, c.period, c.takes); waited != c.waited || age > c.age {
					t.Errorf("waited %v for a result %v old, want %v and at most %v", waited, age, c.waited, c.age)
				}
			})
		})
	}
}

func TestExhaustiveRefreshLeavesHalfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		task := NewTask(func(ctx context.Context) { <-ctx.Done() })
		defer task.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		began := time.Now()
		if task.Refresh(ctx, true); time.Since(began) != 15*time.Second {
			t.Errorf("waited %v of 30s", time.Since(began))
		}
	})
}
