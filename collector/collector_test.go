package collector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// sourceFunc reads no records.
type sourceFunc func() *lag.Reading

func (f sourceFunc) Read(context.Context) (*lag.Reading, error) { return f(), nil }
func (sourceFunc) Peek(context.Context, []lag.Probe)            {}

func groupsNamed(names ...string) *lag.Reading {
	r := &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: []lag.LogPartition{{End: 10, Stable: 10}}}}}
	for _, name := range names {
		r.Groups = append(r.Groups, lag.GroupReading{Name: name, Commits: map[string][]lag.Commit{"t": {{Offset: 4}}}})
	}
	return r
}

func TestStaleValuesGoAfterThreeIntervals(t *testing.T) {
	inWorld(t, func(w *world) {
		w.commitTo(0)
		w.write(1, time.Now())
		w.noTimes = true
		w.look()
		w.down = errors.New("down")
		for _, groups := range []int{1, 1, 0, 0} {
			time.Sleep(interval)
			snapshot := w.collector.Collect(w.t.Context())
			want(t, "error", snapshot.Err, w.down)
			want(t, "groups", len(snapshot.Groups), groups)
		}
		w.down = nil
		_, p := w.look()
		want(t, "overdue across the outage", p.Overdue, 4*interval)
	})
}

func TestEachCauseOfAnOutageIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	j := newChangeLogger(slog.New(slog.NewTextHandler(&log, nil)))
	refused, password := errors.New("refused"), errors.New("password")
	for _, err := range []error{refused, refused, password, refused, password, nil, nil, refused} {
		j.record(&Snapshot{Err: err})
	}
	want(t, "lines", fmt.Sprint(regexp.MustCompile(`refused|password|again`).FindAllString(log.String(), -1)), "[refused password again refused]")
}

func TestOnlyAFullListingDeletes(t *testing.T) {
	reading := groupsNamed("a", "b")
	c := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Interval: interval, Policy: alerts.Policy{Expected: []string{"b"}}}, nil)
	c.Collect(t.Context())

	reading = groupsNamed("a")
	reading.ListingError = errors.New("loading")
	want(t, "verdicts on presence", len(c.Collect(t.Context()).Present), 0)
	want(t, "groups remembered", len(c.meter.Groups), 2)

	reading = groupsNamed("a")
	reading.Logs = nil
	want(t, "presence", fmt.Sprint(c.Collect(t.Context()).Present), "map[b:false]")
	want(t, "groups, their topics and topics remembered", [...]int{len(c.meter.Groups), len(c.meter.Groups["a"].Readers), len(c.meter.Topics)}, [...]int{1, 0, 0})
}

func TestGroupWithoutMembersDoesNotPageWhileItsTimesLoad(t *testing.T) {
	reading := groupsNamed("g")
	reading.Groups[0].Members, reading.Groups[0].State = lag.Unknown, "Empty"
	c := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Interval: interval}, nil)
	for pending, ceiling := range map[bool]alerts.Level{true: alerts.Warn, false: alerts.Page} {
		reading.Groups[0].TimesPending = pending
		want(t, "ceiling", c.Collect(t.Context()).Groups[0].Topics[0].Limits.Ceiling, ceiling)
	}
}

func TestIdlePartitionsDoNotHideAnUnknownAge(t *testing.T) {
	reading := groupsNamed("g")
	reading.Logs["t"].Partitions = []lag.LogPartition{{End: 100, Stable: 100}, {End: 4, Stable: 4}}
	reading.Groups[0].Commits["t"] = []lag.Commit{{Offset: 4}, {Offset: 4}}
	snapshot := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Interval: interval}, nil).Collect(t.Context())
	want(t, "worst age", snapshot.Groups[0].Topics[0].MaxAge, lag.Unknown)
}

func TestMemoryIsBoundedWhileTheListingFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reading := groupsNamed("hidden")
		c := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Policy: alerts.Learning()}, nil)
		c.Collect(t.Context())
		for round := range 12 {
			var names []string
			for i := range 500 {
				names = append(names, fmt.Sprint("pod-", round, "-", i))
			}
			reading = groupsNamed(names...)
			reading.ListingError = errors.New("loading")
			time.Sleep(interval)
			c.Collect(t.Context())
		}
		measured, judged := c.meter.Memory, c.judge.Memory
		want(t, "groups remembered, of 6,001", [...]int{len(measured.Groups), len(judged)}, [...]int{1500, 1500})
		want(t, "the group from before the failure is among them", measured.Groups["hidden"] != nil, true)
	})
}
