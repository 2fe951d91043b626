package baseline

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Rhythm is a rest that comes at a regular period, whatever the time of day. The zero value is none.
type Rhythm struct {
	Period, Rest time.Duration
	Job          bool // its runs are so short that work may begin to wait at any time
}

// learn looks for a period that more than two thirds of the latest rests keep.
func (r *Rhythm) learn(rests []Rest, worked time.Duration) {
	rests = rests[max(0, len(rests)-alerts.KeptWaits-1):]
	for i := len(rests) - 1; i > 0; i-- {
		candidate := Rhythm{Period: rests[i].End.Since(rests[i-1].End), Rest: rests[i].length(), Job: shortRun(&rests[i-1], &rests[i])}
		var lengths top[time.Duration]
		var kept int
		var periods time.Duration
		for j := 1; j < len(rests); j++ {
			if candidate.keptBy(&rests[j-1], &rests[j]) {
				kept, periods = kept+1, periods+rests[j].End.Since(rests[j-1].End)
				lengths.add(rests[j].length())
			}
		}
		if kept >= alerts.SeenThrice-1 && 3*kept > 2*(len(rests)-1) {
			*r = Rhythm{Period: periods / time.Duration(kept), Rest: roundWait(lengths.second), Job: candidate.Job}
			return
		}
	}
	// A job skips its turn when nothing was written, so only steady work disproves its rhythm.
	if !r.Job || r.lapsed(worked) {
		*r = Rhythm{}
	}
}

func shortRun(before, after *Rest) bool {
	return after.Stopped.Since(before.End) <= min(after.End.Since(after.Stopped), alerts.ClockShift)
}

func (r *Rhythm) tolerance() time.Duration {
	return min(r.Period/alerts.RhythmToleranceParts, alerts.ClockShift)
}

func (r *Rhythm) keptBy(before, rest *Rest) bool {
	if (rest.End.Since(before.End) - r.Period).Abs() > r.tolerance() {
		return false
	}
	if r.Job {
		return shortRun(before, rest)
	}
	return (rest.length()-r.Rest).Abs() <= r.Rest/alerts.RhythmToleranceParts && (before.length()-r.Rest).Abs() <= r.Rest/alerts.RhythmToleranceParts
}

func (r *Rhythm) lapsed(worked time.Duration) bool { return worked > 2*r.Period }

// habit lets work wait for the next turn.
func (r *Rhythm) habit(last *Rest, worked time.Duration, w wait) Habit {
	if r.Period == 0 || r.lapsed(worked) {
		return Habit{}
	}
	next := r.Period - w.began.Since(last.End)%r.Period
	if !r.Job && next > r.Rest+r.tolerance() {
		return Habit{}
	}
	if r.Rest < alerts.ClockShift {
		next = r.Rest // the grace covers a whole turn
	}
	return expecting(Rhythmic, min(r.Rest, next.Round(time.Minute)), graceFor(r.Rest))
}
