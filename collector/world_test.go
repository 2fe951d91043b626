package collector

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const interval = 15 * time.Second

// world is a scripted source with one group on one partition. It runs on
// synctest's clock, so hours pass at once.
type world struct {
	t         *testing.T
	collector *Collector

	log       []*lag.Record // by offset; nil is a marker
	start     int64
	id        string
	commit    lag.Commit
	members   int
	noRead    bool
	noTimes   bool
	compacted bool
	down      error
	reads     int
}

func inWorld(t *testing.T, story func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, commit: lag.Commit{Offset: lag.NoCommit}, members: 1, id: "first"}
		w.restart()
		story(w)
	})
}

func (w *world) restart() {
	w.collector = New(w, Settings{Cluster: "c", Interval: interval, Policy: alerts.Policy{Defaults: alerts.Defaults()}}, nil)
}

func (w *world) write(n int, stamp time.Time) {
	for range n {
		w.log = append(w.log, &lag.Record{Offset: int64(len(w.log)), Time: stamp})
	}
}

func (w *world) markers(n int) { w.log = append(w.log, make([]*lag.Record, n)...) }

func (w *world) commitTo(offset int64) {
	if w.commit.Time = lag.At(time.Now()); offset != w.commit.Offset {
		w.commit.Offset, w.commit.Advanced = offset, lag.At(time.Now())
	}
}

// look runs one cycle.
func (w *world) look() (*GroupTopic, *lag.Partition) {
	topic := &w.collector.Collect(w.t.Context()).Groups[0].Topics[0]
	return topic, &topic.Partitions[0]
}

// watch runs a cycle each interval for a span of time, and returns the last.
func (w *world) watch(span time.Duration) (*GroupTopic, *lag.Partition) {
	for range span / interval {
		w.look()
		time.Sleep(interval)
	}
	return w.look()
}

func (w *world) Read(context.Context) (*lag.Reading, error) {
	commit, end := w.commit, int64(len(w.log))
	if w.noTimes {
		commit = lag.Commit{Offset: commit.Offset}
	}
	return &lag.Reading{
		Logs:   map[string]*lag.Log{"t": {ID: w.id, MayCompact: w.compacted, Partitions: []lag.LogPartition{{Start: w.start, Stable: end, End: end}}}},
		Groups: []lag.GroupReading{{Name: "g", Members: w.members, Commits: map[string][]lag.Commit{"t": {commit}}}},
	}, w.down
}

func (w *world) Peek(_ context.Context, probes []lag.Probe) {
	for i := 0; i < len(probes) && !w.noRead; i++ {
		p := &probes[i]
		w.reads++
		if at := slices.IndexFunc(w.log[p.From:p.Until], func(r *lag.Record) bool { return r != nil }); at >= 0 {
			p.First = w.log[p.From+int64(at)]
		} else {
			p.ClearUntil = p.Until
		}
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func level(topic *GroupTopic) alerts.Level { return topic.Level() }
