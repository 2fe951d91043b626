package store

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestALargerStateIsSavedLessOften(t *testing.T) {
	const urgentAt = 2 * cycle
	for mebibytes, want := range map[int][]time.Duration{
		0:  {0, urgentAt, urgentAt + time.Minute},
		4:  {0, urgentAt, urgentAt + 4*time.Minute},
		12: {0, time.Minute + cycle, 11*time.Minute + cycle},
	} {
		synctest.Test(t, func(t *testing.T) {
			var saves []time.Duration
			f, began := open(tempPath(t)), time.Now()
			f.Keep("a", func(w io.Writer) error {
				if saves = append(saves, time.Since(began)); len(saves) > 3 {
					return nil
				}
				_, err := w.Write(make([]byte, mebibytes<<20))
				return err
			})
			for at := time.Duration(0); at <= want[2]; at += cycle {
				f.Changed(at == urgentAt)
				time.Sleep(cycle)
			}
			if f.Close(); !slices.Equal(saves, want) {
				t.Errorf("%d MiB were saved at %v, want %v", mebibytes, saves, want)
			}
		})
	}
}

func TestCloseCutsASlowSaveShortAndSavesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, began := tempPath(t), time.Now()
		f := open(path)
		f.Keep("a", text(string(make([]byte, burstBytes))))
		f.Changed(false)
		synctest.Wait()
		if f.Close(); time.Since(began) > 0 || f.failures(reasonWrite) > 0 {
			t.Errorf("closing took %s, and logged %s", time.Since(began), f.logged)
		}
		f = open(path)
		defer f.Close()
		if got := len(f.content("a")); got != burstBytes {
			t.Errorf("the part has %d bytes", got)
		}
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

// The cycles run inside the save's writes. If a save held the memory while it waited for the disk, this would hang.
func TestCyclesGoOnDuringASave(t *testing.T) {
	s := &script{}
	c := s.newCollector(t)
	for ; s.elapsed < savedAt; s.elapsed += cycle {
		c.Collect(t.Context())
	}
	var saved []byte
	must(t, From(c)(writerFunc(func(p []byte) {
		saved, s.elapsed = append(saved, p...), s.elapsed+cycle
		c.Collect(t.Context())
	})))
	path := tempPath(t)
	save(t, path, map[string]string{"prod": string(saved)})
	stalled := restart(t, path, 3*time.Minute, 1)["stalled"]
	wantAbout(t, "overdue", stalled.MaxOverdue, savedAt+3*time.Minute-stallBegan)
}
