package lag

import "time"

// Instant is a time in Unix milliseconds, and 0 when unknown. Each partition of
// each group keeps several, and a time.Time is three times the size.
type Instant int64

// At converts a time. The zero time gives 0.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixMilli())
}

// Time converts back. 0 gives the zero time.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(i))
}

// Add returns the instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Milliseconds()) }

// Since is never negative, because other machines' clocks may run ahead.
func (i Instant) Since(earlier Instant) time.Duration {
	const longest = 250 * 365 * 24 * time.Hour // leaves room to add to it
	if i <= earlier {
		return 0
	}
	return time.Duration(min(uint64(i-earlier), uint64(longest/time.Millisecond))) * time.Millisecond
}

// Seconds converts a number of seconds without overflow.
func Seconds(s float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(max(s, -century), century) * float64(time.Second))
}
