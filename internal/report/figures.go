package report

import (
	"math"
	"time"
)

// include folds one topic's figures into a group's.
func (f *Figures) include(t Figures, first bool) {
	if first {
		*f = t
		return
	}
	f.Lag, f.Window = sum(f.Lag, t.Lag), sum(f.Window, t.Window)
	f.Lost, f.Ahead = sum(f.Lost, t.Lost), sum(f.Ahead, t.Ahead)
	f.Age, f.Overdue = pick(math.Max, f.Age, t.Age), pick(math.Max, f.Overdue, t.Overdue)
	f.CheckpointAge = pick(math.Min, f.CheckpointAge, t.CheckpointAge)
	f.Estimated = f.Estimated || t.Estimated
}

// sum is unknown when either part is.
func sum(a, b *int64) *int64 {
	if a == nil || b == nil {
		return nil
	}
	return new(saturatingSum(*a, *b))
}

func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// pick chooses among the values that are known.
func pick(choose func(a, b float64) float64, a, b *Seconds) *Seconds {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(Seconds(choose(float64(*a), float64(*b))))
}

// known drops the negative values that stand for "none" and "unknown".
func known[T int | int64](n T) *T {
	if n < 0 {
		return nil
	}
	return &n
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

func seconds(d time.Duration) *Seconds { return new(Seconds(d.Milliseconds()) / 1000) }

func optionalSeconds(d *time.Duration) *Seconds {
	if d == nil {
		return nil
	}
	return seconds(*d)
}

// age is never negative, though the broker's clock may be ahead of ours.
func age(then, now time.Time) *Seconds {
	if then.IsZero() {
		return nil
	}
	return seconds(max(now.Sub(then), 0))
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
