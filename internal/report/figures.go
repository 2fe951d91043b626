package report

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// include folds one topic's figures into a group's.
func (f *Figures) include(t Figures, first bool) {
	if first {
		*f = t
		return
	}
	f.Lag, f.Window = sum(f.Lag, t.Lag), sum(f.Window, t.Window)
	f.Lost, f.Ahead = sum(f.Lost, t.Lost), sum(f.Ahead, t.Ahead)
	f.Age, f.AgeAtLeast = longest(f.Age, t.Age, f.AgeAtLeast || t.AgeAtLeast)
	f.Overdue, f.OverdueAtLeast = longest(f.Overdue, t.Overdue, f.OverdueAtLeast || t.OverdueAtLeast)
	if f.CheckpointAge == nil || t.CheckpointAge != nil && *t.CheckpointAge < *f.CheckpointAge {
		f.CheckpointAge = t.CheckpointAge
	}
	f.Estimated = f.Estimated || t.Estimated
}

// longest is only a lower bound when either span is unknown.
func longest(a, b *Seconds, atLeast bool) (*Seconds, bool) {
	return bounded(new(max(orZero(a), orZero(b))), atLeast || a == nil || b == nil)
}

// bounded returns the span and whether it is only a lower bound. "At least 0"
// tells nothing and would pass for "caught up", so it becomes unknown.
func bounded(span *Seconds, atLeast bool) (*Seconds, bool) {
	if atLeast && orZero(span) == 0 {
		return nil, false
	}
	return span, atLeast
}

// trendsWorstFirst has the unknown trend, "", before those that would reassure.
var trendsWorstFirst = []alerts.Trend{alerts.Stalled, alerts.FallingBehind, "", alerts.CatchingUp, alerts.Steady}

// groupProgress has the worst trend of the topics, and the longest drain time. While
// one topic catches up, the usual backlog of a steady one does not hide its drain time.
func groupProgress(topics []Topic) (p Progress) {
	if len(topics) == 0 {
		return p
	}
	rank := func(t Topic) int { return slices.Index(trendsWorstFirst, orZero(t.Trend)) }
	p.Trend = slices.MinFunc(topics, func(a, b Topic) int { return rank(a) - rank(b) }).Trend
	p.Drain, p.Waiting = new(Seconds(0)), new(int64(0))
	for i := range topics {
		t := &topics[i]
		p.Waiting = sum(p.Waiting, t.Waiting)
		switch {
		case t.Drain != nil && p.Drain != nil:
			p.Drain = new(max(*p.Drain, *t.Drain))
		case orZero(t.Trend) != alerts.Steady || orZero(p.Trend) != alerts.CatchingUp:
			p.Drain = nil
		}
	}
	return p
}

// sum is unknown when either part is.
func sum(a, b *int64) *int64 {
	if a == nil || b == nil {
		return nil
	}
	return new(lag.Sum(*a, *b))
}

// known drops the negative values that stand for "none" and "unknown".
func known[T int | int64](n T) *T {
	if n < 0 {
		return nil
	}
	return &n
}

func nilIfZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

func seconds(d time.Duration) *Seconds {
	if d == lag.Unknown {
		return nil
	}
	return new(Seconds(d.Milliseconds()) / 1000)
}

// rate rounds to a thousandth.
func rate(perSecond float64) *float64 {
	if perSecond == lag.Unknown {
		return nil
	}
	return new(math.Round(perSecond*1000) / 1000)
}

// age is never negative, though the broker's clock may be ahead of ours.
func age(then lag.Instant, now time.Time) *Seconds {
	if then == 0 {
		return nil
	}
	return seconds(lag.At(now).Since(then))
}

// instant drops a time that RFC 3339 cannot hold. A producer may stamp a record
// with any number, and one such record must not fail the whole document.
func instant(t time.Time) *time.Time {
	t = t.UTC().Truncate(time.Millisecond)
	if t.IsZero() || t.Year() < 0 || t.Year() > 9999 {
		return nil
	}
	return &t
}
