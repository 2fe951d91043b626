package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Rest is a long wait that ended in a checkpoint.
type Rest struct {
	End lag.Instant
	// These count back from End: to the last checkpoint before it, and to when work began to wait.
	StoppedAgo, BeganAgo Seconds

	Left     Seconds // the delay that it began with
	Empty    bool    // the group had no members
	Habitual bool    // a clock explained it
	Twin     bool    // another began and ended at the same time, a day or a week apart
}

// Seconds is a span of time in half the room, since a group keeps many rests.
type Seconds int32

// InSeconds rounds a span of time.
func InSeconds(d time.Duration) Seconds { return Seconds(min(math.Round(d.Seconds()), math.MaxInt32)) }

// Duration converts back.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

func (r *Rest) length() time.Duration { return r.BeganAgo.Duration() }

// start has the bounds on when the group stopped working.
func (r *Rest) start() wait {
	return wait{r.End.Add(-r.span()), r.End.Add(-min(r.StoppedAgo, r.BeganAgo).Duration())}
}

// absorb takes in another partition's view of the same rest, and reports whether it was one.
func (r *Rest) absorb(other *Rest) bool {
	overlap := min(r.length(), r.End.Since(other.End.Add(-other.length())))
	if 2*overlap <= other.length() {
		return false
	}
	if 2*overlap > r.length() {
		longer := InSeconds(other.End.Since(r.End))
		r.End, r.StoppedAgo, r.BeganAgo = other.End, r.StoppedAgo+longer, r.BeganAgo+longer
	}
	return true
}

// span includes the time in which nothing waited.
func (r *Rest) span() time.Duration { return max(r.StoppedAgo, r.BeganAgo).Duration() }

// beganWith reports whether the group stopped working at the same time for the rest as for the wait.
func (r *Rest) beganWith(w wait, tolerance time.Duration) bool {
	start := r.start()
	return start.stopped.Since(w.began) <= tolerance && w.stopped.Since(start.began) <= tolerance
}

// findTwins marks a new rest, and the earlier ones that it repeats.
func (r *Rest) findTwins(earlier []Rest) {
	tolerance := closeness(r.span() / alerts.RhythmToleranceParts)
	for i := range earlier {
		for _, ago := range [...]time.Duration{day, week} {
			w := r.start().before(ago)
			if e := &earlier[i]; apart(e.End, r.End.Add(-ago)) <= tolerance && e.beganWith(w, tolerance) {
				e.Twin, r.Twin = true, true
			}
		}
	}
}

// byChance reports whether rests of about this length come at all hours, so that some must fall at the same time.
func byChance(rests []Rest, span time.Duration) bool {
	var alike, twins int
	for i := range rests {
		if r := &rests[i]; r.span() <= 2*span && 2*r.span() >= span {
			if alike++; r.Twin {
				twins++
			}
		}
	}
	return span < day/2 && float64(twins) < alerts.Mostly*float64(alike)
}

// pauses tolerates short rests that keep coming at no fixed time, but never for long.
func pauses(rests []Rest, now lag.Instant) Habit {
	var count int
	var longest time.Duration
	for i := range rests {
		if r := &rests[i]; !r.Habitual && r.length() <= alerts.LongestPause && now.Since(r.End) <= week {
			count, longest = count+1, max(longest, r.length())
		}
	}
	if count < alerts.SeenThrice {
		return Habit{}
	}
	longest = min(roundWait(longest), alerts.LongestPause)
	return expecting(Pauses, longest, min(graceFor(longest), alerts.LongestPause-longest))
}

// witness is a rest of an earlier day or week, moved to the present one.
type witness struct {
	end          lag.Instant
	length, span time.Duration // from when work began to wait, and from the checkpoint before
}

// byCalendar looks at this time on the days, or in the weeks, before. The wait is a
// habit if on two of them, and on most, a rest began then and ended at about the same time.
func (b *Baseline) byCalendar(kind Kind, period time.Duration, w wait) Habit {
	witnesses := make([]witness, 0, week/day)
	evidence := 0
	for ago := period; ago <= max(week, alerts.SeenTwice*period); ago += period {
		r := b.restAt(w.before(ago), period)
		if r == nil {
			if b.Hours.worked(w.began.Add(-ago)) {
				evidence++
			}
			continue
		}
		evidence++
		witnesses = append(witnesses, witness{r.End.Add(ago), r.length(), r.span()})
		var usual witness
		agree := 0
		for _, other := range witnesses {
			if apart(other.end, r.End.Add(ago)) <= closeness(max(other.length, r.length())/2) {
				if agree++; agree <= alerts.SeenTwice { // the newest show a change of the clocks first
					usual = witness{max(usual.end, other.end), max(usual.length, other.length), max(usual.span, other.span)}
				}
			}
		}
		if agree >= alerts.SeenTwice && 2*agree > evidence && !byChance(b.Rests, usual.span) {
			return usual.habit(kind, w)
		}
	}
	return Habit{}
}

// habit lets a long rest last until its usual end. A short one may shift, but not grow by as much.
func (r witness) habit(kind Kind, w wait) Habit {
	usual := min(r.end.Since(w.began), r.span).Round(time.Minute)
	limit := min(r.end.Add(alerts.ClockShift).Since(w.began), r.span+alerts.ClockShift).Round(time.Minute)
	if r.length < alerts.ClockShift {
		usual = min(limit, roundWait(r.length))
		limit = min(limit, usual+graceFor(usual))
	}
	h := expecting(kind, usual, limit-usual)
	h.until = r.end
	return h
}

// restAt finds the last rest that began when the wait did, and that fits in the period.
func (b *Baseline) restAt(w wait, period time.Duration) *Rest {
	for i := range slices.Backward(b.Rests) {
		r := &b.Rests[i]
		if r.End.Add(alerts.ClockShift) <= w.began {
			break
		}
		if r.beganWith(w, alerts.ClockShift) && r.length() <= period+alerts.ClockShift {
			return r
		}
	}
	return nil
}

func apart(a, b lag.Instant) time.Duration { return max(a, b).Since(min(a, b)) }

// closeness bounds how far apart two times of day may be and still be the same.
func closeness(wanted time.Duration) time.Duration {
	return min(max(wanted, alerts.SameTimeWithin), alerts.ClockShift)
}
