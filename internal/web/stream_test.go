package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

// slowReader takes one write each pause, and fails at its deadline as a connection does.
type slowReader struct {
	http.ResponseWriter
	ctx      context.Context
	pause    time.Duration
	deadline time.Time
}

func (r *slowReader) SetWriteDeadline(deadline time.Time) error {
	r.deadline = deadline
	return nil
}

func (r *slowReader) Write(p []byte) (int, error) {
	select {
	case <-time.After(r.pause):
		return len(p), nil
	case <-time.After(time.Until(r.deadline)):
		return 0, os.ErrDeadlineExceeded
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

// readSlowly reports whether the handler broke the connection.
func readSlowly(ctx context.Context, h http.Handler, target string, pause time.Duration) (aborted bool) {
	defer func() {
		if err, _ := recover().(error); errors.Is(err, http.ErrAbortHandler) {
			aborted = true
		} else if err != nil {
			panic(err)
		}
	}()
	h.ServeHTTP(&slowReader{ResponseWriter: httptest.NewRecorder(), ctx: ctx, pause: pause}, httptest.NewRequest(http.MethodGet, target, nil))
	return false
}

// crowded has 1,000 groups. The worst has 5,000 partitions.
func crowded() *collector.Snapshot {
	groups := []lag.GroupReading{reporttest.Group("wide", "orders", time.Second, 0, 0, 0)}
	for i := range 999 {
		groups = append(groups, reporttest.Group(fmt.Sprint("service-", i), "orders", time.Second, 499_000, 480_000, 510_000))
	}
	s := reporttest.Measure("prod", nil, groups...)
	for wide := &s.Groups[999].Topics[0]; len(wide.Partitions) < 5000; {
		wide.Partitions, wide.Levels = append(wide.Partitions, wide.Partitions[0]), append(wide.Levels, wide.Levels[0])
	}
	return s
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestStalledReadersHoldLittleAndDelayNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const readers, mostBytesEach = 20, 200 << 10 // each of these answers is over 700 kB
		h := serving(crowded())
		for _, target := range []string{"/api/v1/groups?per_page=1000", "/?per_page=1000", "/group?group=wide&partitions=all"} {
			get(t, h, "/", 200)
			before, began := liveHeap(), time.Now()
			ctx, hangUp := context.WithCancel(t.Context())
			var reading sync.WaitGroup
			for range readers {
				reading.Go(func() { readSlowly(ctx, h, target, time.Hour) })
			}
			synctest.Wait()
			if each := (liveHeap() - before) / readers; each > mostBytesEach {
				t.Errorf("a stalled reader of %s holds %d bytes", target, each)
			}
			if get(t, h, "/api/v1/groups?group=service-7", 200, "service-7"); time.Since(began) > 0 {
				t.Errorf("stalled readers of %s delayed another by %v", target, time.Since(began))
			}
			hangUp()
			reading.Wait()
		}
	})
}

func TestReadersThatTakeTooLongAreCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := serving(crowded())
		for pause, want := range map[time.Duration]time.Duration{time.Hour: 15 * time.Second, 7 * time.Second: 2 * time.Minute} {
			began := time.Now()
			if aborted := readSlowly(t.Context(), h, "/api/v1/groups", pause); !aborted || time.Since(began) != want {
				t.Errorf("with a pause of %v: aborted is %v after %v, want true after %v", pause, aborted, time.Since(began), want)
			}
		}
	})
}
