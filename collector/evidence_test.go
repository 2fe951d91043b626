package collector

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/lag"
)

func collectOnce(t *testing.T, partitions []lag.LogPartition, commits ...lag.Commit) *Snapshot {
	reading := &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: partitions}}, Groups: []lag.GroupReading{{Name: "g", Members: 1, Commits: map[string][]lag.Commit{"t": commits}}}}
	return New(sourceFunc(func() *lag.Reading { return reading }), Settings{Policy: alerts.Learning()}, nil).Collect(t.Context())
}

func TestCommitPastStableIsMeasuredToTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reading := groupsNamed("g")
		reading.Logs["t"].Partitions[0], reading.Groups[0].Commits["t"][0].Offset = lag.LogPartition{Stable: 100, End: 9000}, 5000
		c := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Policy: alerts.Learning()}, nil)
		c.Collect(t.Context())
		time.Sleep(2 * time.Hour)
		topic := &c.Collect(t.Context()).Groups[0].Topics[0]
		want(t, "window", topic.MaxWindow, 4000)
		want(t, "overdue", topic.MaxOverdue, 2*time.Hour)
		want(t, "verdict", topic.Level(), alerts.Page)
	})
}

func TestLossShowsBesideAnUnmeasuredPartition(t *testing.T) {
	text := scrape(t, collectOnce(t, []lag.LogPartition{{Start: 50, Stable: 99, End: 99}, {Start: lag.Unknown, Stable: lag.Unknown, End: lag.Unknown}}, lag.Commit{Offset: 10}, lag.Commit{}))
	want(t, "the gauge", countSeries(text, groupPrefix+`confirmed_lost_records.* 40$`), 1)
	want(t, "the finding", countSeries(text, groupPrefix+`finding.*records_lost",level="page".* 40$`), 1)
}

func TestSumsSaturate(t *testing.T) {
	topic := collectOnce(t, make([]lag.LogPartition, 2), lag.Commit{Offset: math.MaxInt64}, lag.Commit{Offset: math.MaxInt64}).Groups[0].Topics[0]
	want(t, "ahead and commits", [2]int64{topic.Ahead, topic.CommitSum}, [2]int64{math.MaxInt64, math.MaxInt64})
}

func TestZeroIntervalIsTheDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute-time.Second)
		defer cancel()
		cycles := 0
		New(sourceFunc(func() *lag.Reading { return groupsNamed() }), Settings{}, nil).Run(ctx, func() { cycles++ })
		want(t, "cycles in a minute", cycles, 4)
	})
}

func TestDeniedGroupPagesOnlyIfNamed(t *testing.T) {
	reading := &lag.Reading{Groups: []lag.GroupReading{{Name: "a", Err: lag.ErrDenied}, {Name: "b", Err: fmt.Errorf("an ACL: %w", lag.ErrDenied)}}}
	left := New(sourceFunc(func() *lag.Reading { return reading }), Settings{Policy: alerts.Policy{Expected: []string{"b"}}}, nil).Collect(t.Context()).Unmeasured
	want(t, "reasons", left[0].Reason+" "+left[1].Reason, "denied error")
}

func TestTopicsOutliveMembersButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var end int64
		groups := []lag.GroupReading{{Name: "g", Members: 1, Subscribed: []string{"t"}, Commits: map[string][]lag.Commit{"t": {{Offset: lag.NoCommit}}}}}
		c := New(sourceFunc(func() *lag.Reading {
			end += 100
			return &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: []lag.LogPartition{{Stable: end, End: end}}}}, Groups: groups}
		}), Settings{Policy: alerts.Learning()}, nil)
		after := func(d time.Duration, listed ...lag.GroupReading) (levels []string) {
			time.Sleep(d)
			groups = listed
			for _, g := range c.Collect(t.Context()).Groups {
				for _, topic := range g.Topics {
					levels = append(levels, topic.Level().String())
				}
			}
			return levels
		}
		member, empty := groups[0], lag.GroupReading{Name: "g", State: "Empty"}
		after(0, member)
		after(interval, member)
		want(t, "with no members", fmt.Sprint(after(30*time.Minute, empty)), "[page]")
		want(t, "once the broker has dropped it", fmt.Sprint(after(time.Hour-time.Second)), "[page]")
		want(t, "an hour later", fmt.Sprint(after(time.Second)), "[]")

		after(0, member)
		want(t, "when its members read something else", fmt.Sprint(after(interval, lag.GroupReading{Name: "g", Members: 1, Subscribed: []string{"u"}})), "[]")
	})
}

func TestAGroupThatVanishesBeforeItPagesRaisesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		listed func(since time.Duration) bool
		pages  bool
	}{
		"a trial of three minutes":                          {func(since time.Duration) bool { return since < 3*time.Minute }, false},
		"a crash loop that the broker drops between rounds": {func(since time.Duration) bool { return since%(6*time.Minute) < time.Minute }, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var end int64
			began, raised := time.Now(), alerts.OK
			collector := New(sourceFunc(func() *lag.Reading {
				end += 10
				r := &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: []lag.LogPartition{{Stable: end, End: end}}}}}
				if c.listed(time.Since(began)) {
					r.Groups = []lag.GroupReading{{Name: "g", Members: 1, Commits: map[string][]lag.Commit{"t": {{Offset: lag.NoCommit}}}}}
				}
				return r
			}), Settings{Policy: alerts.Learning()}, nil)
			for range 50 * time.Minute / interval {
				for _, in := range collector.Collect(t.Context()).Incidents {
					if in.State == incident.Open {
						raised = max(raised, in.Level)
					}
				}
				time.Sleep(interval)
			}
			if c.pages {
				want(t, name, raised, alerts.Page)
			} else {
				want(t, name, raised, alerts.OK)
				want(t, "groups remembered", len(collector.meter.Groups), 0)
			}
		})
	}
}

// stalled is a group that pages, with inputs that can be taken away one by one.
type stalled struct {
	log       lag.Log
	group     lag.GroupReading
	stamps    []time.Time // of each partition's first waiting record
	noRecords bool
	down      error
}

func newStalled(random *rand.Rand) *stalled {
	s := &stalled{group: lag.GroupReading{Name: "g", Members: random.IntN(2), Commits: map[string][]lag.Commit{}}}
	size := 1 + random.IntN(3)
	sick := random.IntN(size)
	for i := range size {
		p, moved := lag.LogPartition{Start: 50, Stable: 1000, End: 1000}, time.Now().Add(-time.Second)
		commit := p.End
		if i == sick {
			switch random.IntN(3) {
			case 0:
				commit = 5
			default:
				commit, moved = p.End-1-random.Int64N(30), time.Now().Add(-time.Hour)
			}
		}
		s.log.Partitions, s.stamps = append(s.log.Partitions, p), append(s.stamps, moved.Add(time.Millisecond))
		s.group.Commits["t"] = append(s.group.Commits["t"], lag.Commit{Offset: commit, Time: lag.At(moved), Advanced: lag.At(moved)})
	}
	return s
}

func (s *stalled) Read(context.Context) (*lag.Reading, error) {
	return &lag.Reading{Logs: map[string]*lag.Log{"t": &s.log}, Groups: []lag.GroupReading{s.group}}, s.down
}

func (s *stalled) Peek(_ context.Context, probes []lag.Probe) {
	for i := 0; i < len(probes) && !s.noRecords; i++ {
		probes[i].First = &lag.Record{Offset: probes[i].From, Time: s.stamps[probes[i].Partition]}
	}
}

func (s *stalled) takeAway(random *rand.Rand) string {
	i, commits := random.IntN(len(s.stamps)), s.group.Commits["t"]
	noTimes := func() {
		for j := range commits {
			commits[j].Time, commits[j].Advanced = 0, 0
		}
	}
	losses := []struct {
		name string
		do   func()
	}{
		{"commit times", noTimes},
		{"commit times, for now", func() { noTimes(); s.group.TimesPending = true }},
		{"records", func() { s.noRecords = true }},
		{"a timestamp", func() { s.stamps[i] = time.Time{} }},
		{"an honest timestamp", func() { s.stamps[i] = time.Now().Add(time.Hour) }},
		{"a commit", func() { commits[i].Offset = lag.Unknown }},
		{"an end", func() { s.log.Partitions[i].End = lag.Unknown }},
		{"a stable offset", func() { s.log.Partitions[i].Stable = lag.Unknown }},
		{"members", func() { s.group.Members = lag.Unknown }},
		{"the group", func() { s.group.Err = errors.New("failed") }},
		{"the cluster", func() { s.down = errors.New("down") }},
	}
	loss := losses[random.IntN(len(losses))]
	loss.do()
	return loss.name
}

func TestNoMissingInputTurnsAPageIntoAPlainOK(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(1000) {
			random := rand.New(rand.NewPCG(seed, 14))
			s, settings := newStalled(random), Settings{Policy: alerts.Learning()}
			c := New(s, settings, nil)
			if level := c.Collect(t.Context()).Groups[0].Level(); level != alerts.Page {
				t.Fatalf("seed %d: %s with every input", seed, level)
			}
			var taken []string
			if random.IntN(2) == 0 {
				c, taken = New(s, settings, nil), append(taken, "memory")
			}
			for range 1 + random.IntN(3) {
				taken = append(taken, s.takeAway(random))
			}
			for range 3 {
				snapshot := c.Collect(t.Context())
				if snapshot.Err != nil || len(snapshot.Unmeasured) > 0 {
					continue
				}
				topic := &snapshot.Groups[0].Topics[0]
				if topic.Level() == alerts.OK && topic.Complete() && topic.Unjudged == 0 {
					t.Fatalf("seed %d: plainly ok without %q: %+v", seed, taken, topic.Partitions)
				}
				time.Sleep(interval)
			}
		}
	})
}

func TestAMemberThatMayBeStuckOnItsFirstRecordIsNotOK(t *testing.T) {
	for name, c := range map[string]struct {
		age      time.Duration
		noRead   bool
		override alerts.Override
		ok       bool
	}{
		"an old record":            {age: 50 * time.Minute},
		"a record of no known age": {noRead: true},
		"a fresh record":           {age: time.Minute, ok: true},
		"it starts at the end":     {age: 50 * time.Minute, override: alerts.Override{StartsAtLatest: new(true)}, ok: true},
		"it is muted":              {age: 50 * time.Minute, override: alerts.Override{MaxLevel: new(alerts.OK)}, ok: true},
	} {
		inWorld(t, func(w *world) {
			policy := alerts.Learning()
			policy.Overrides, w.noRead = []alerts.Override{c.override}, c.noRead
			w.collector.Configure(Settings{Policy: policy})
			w.write(5, time.Now().Add(-c.age))
			topic, _ := w.look()
			want(t, name, topic.Level() == alerts.OK && topic.Complete(), c.ok)

			w.commitTo(5)
			topic, _ = w.look()
			want(t, name+", after a commit", topic.Level() == alerts.OK && topic.Complete(), true)
		})
	}
}

func TestNothingWaitsOnAPartitionThatIsNotTheConsumers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var end int64
		c := New(sourceFunc(func() *lag.Reading {
			end += 1000
			return &lag.Reading{
				Logs: map[string]*lag.Log{"t": {Partitions: slices.Repeat([]lag.LogPartition{{Stable: end, End: end}}, 2)}},
				Groups: []lag.GroupReading{{
					Name: "g", NoMembership: true, Unassigned: map[string][]int{"t": {0}}, Commits: map[string][]lag.Commit{"t": {{Offset: lag.NoCommit}, {Offset: end}}},
				}},
			}
		}), Settings{Policy: alerts.Learning()}, nil)
		for range time.Hour / interval {
			if topic := c.Collect(t.Context()).Groups[0].Topics[0]; topic.LagSum != 0 || topic.Level() != alerts.OK || !topic.Complete() {
				t.Fatalf("lag %d, findings %v, complete: %v", topic.LagSum, topic.Findings, topic.Complete())
			}
			time.Sleep(interval)
		}
	})
}
