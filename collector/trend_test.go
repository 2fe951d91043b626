package collector

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const period = 30 * time.Second

// reader is a consumer of one partition, which gets 10 records a second.
type reader struct {
	collector   *Collector
	now         time.Time
	end, commit int64
	figures     *GroupTopic
}

func newReader() *reader {
	r := &reader{now: time.Date(2026, time.March, 6, 9, 0, 0, 0, time.UTC)}
	r.collector = New(sourceFunc(func() *lag.Reading {
		reading := groupsNamed("g")
		reading.Logs["t"].Partitions[0], reading.Groups[0].Commits["t"][0].Offset = lag.LogPartition{Stable: r.end, End: r.end}, r.commit
		return reading
	}), Settings{Interval: period, Policy: alerts.Learning(), Now: func() time.Time { return r.now }}, nil)
	return r
}

// checkpoint waits, and then commits what was read in that time at the given pace.
func (r *reader) checkpoint(wait time.Duration, perSecond int64) {
	for left := wait - period; left >= 0; left -= period {
		r.now, r.end = r.now.Add(period), r.end+10*int64(period.Seconds())
		if left == 0 {
			r.commit = min(r.end, r.commit+perSecond*int64(wait.Seconds()))
		}
		r.figures = &r.collector.Collect(context.Background()).Groups[0].Topics[0]
	}
}

func (r *reader) keepUp(span time.Duration) {
	for range span / period {
		r.checkpoint(period, 100)
	}
}

func TestAWaitIsUsualFromItsThirdTime(t *testing.T) {
	const long = 20 * time.Minute
	for times, want := range []time.Duration{period, period, period, long, long} {
		r := newReader()
		r.keepUp(time.Hour)
		for i := range times {
			r.checkpoint(long, 100)
			r.keepUp(time.Duration(1+i) * time.Hour)
		}
		if got := r.figures.UsualWait; got != want {
			t.Errorf("after %d long waits: got %v, want %v", times, got, want)
		}
	}
}

func TestDrainTimeFollowsAChangeOfPaceWithinThreeCheckpoints(t *testing.T) {
	for name, c := range map[string]struct {
		wait          time.Duration
		before, after int64
	}{
		"it speeds up":             {period, 15, 60},
		"it slows down":            {period, 60, 15},
		"it turns the corner":      {period, 5, 30},
		"a slow committer, faster": {5 * time.Minute, 15, 40},
		"a slow committer, slower": {5 * time.Minute, 40, 15},
	} {
		r := newReader()
		r.end = 500_000
		for range 10 {
			r.checkpoint(c.wait, c.before)
		}
		for range 3 {
			r.checkpoint(c.wait, c.after)
		}
		want := time.Duration((r.end-r.commit)/(c.after-10)) * time.Second
		if f := r.figures; f.Trend != alerts.CatchingUp || (f.Drain-want).Abs() > want/100 {
			t.Errorf("%s: got %q in %v, want %v", name, f.Trend, f.Drain, want)
		}
	}
}

func TestWhatIsKeptDoesNotGrowWithTime(t *testing.T) {
	const mostBytes = 12_000 // as JSON with long names; in memory it is a quarter of that
	r, random := newReader(), rand.New(rand.NewPCG(1, 1))
	for range 3_500 {
		r.checkpoint(period*time.Duration(1+random.IntN(20)), random.Int64N(22))
	}
	if kept, err := json.Marshal([]any{r.collector.meter.Groups["g"].Readers.Get("t").Flow, r.collector.judge.Memory}); err != nil || len(kept) > mostBytes {
		t.Errorf("it keeps %d bytes (%v): %s", len(kept), err, kept)
	}
}
