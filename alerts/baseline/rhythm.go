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
		if r.try(Rhythm{Period: rests[i].End.Since(rests[i-1].End), Rest: rests[i].length(), Job: shortRun(&rests[i-1], &rests[i])}, rests) {
			return
		}
	}
	// On a quiet topic, a job may never have work at two turns in a row. Most keep to the hour.
	if r.try(Rhythm{Period: time.Hour, Job: true}, rests) {
		return
	}
	if !r.Job || r.lapsed(worked) { // only steady work disproves a job's rhythm
		*r = Rhythm{}
	}
}

// try takes on the candidate, with the figures of the rests that keep it, if enough do.
func (r *Rhythm) try(candidate Rhythm, rests []Rest) bool {
	var lengths top[time.Duration]
	var kept, turns int
	var spanned time.Duration
	for i := 1; i < len(rests); i++ {
		if n := candidate.turns(&rests[i-1], &rests[i]); n > 0 {
			kept, turns, spanned = kept+1, turns+n, spanned+rests[i].End.Since(rests[i-1].End)
			lengths.add(rests[i].length())
		}
	}
	if kept < alerts.SeenThrice-1 || float64(kept) <= alerts.Mostly*float64(len(rests)-1) {
		return false
	}
	if *r = (Rhythm{Period: spanned / time.Duration(turns), Rest: roundWait(lengths.second), Job: candidate.Job}); turns > kept {
		r.Rest = roundWait(r.Period) // the next record may come just after a run
	}
	return true
}

func shortRun(before, after *Rest) bool {
	rested := after.StoppedAgo.Duration()
	return after.End.Since(before.End)-rested <= min(rested, alerts.ClockShift)
}

func (r *Rhythm) tolerance() time.Duration {
	return min(r.Period/alerts.RhythmToleranceParts, alerts.ClockShift)
}

// turns is how many periods lie between the ends of two rests, or 0 if they do not keep the rhythm.
func (r *Rhythm) turns(before, rest *Rest) int {
	spacing, tolerance := rest.End.Since(before.End), r.tolerance()
	near := func(a, b, tolerance time.Duration) bool { return (a - b).Abs() <= tolerance }
	if !r.Job {
		alike := r.Rest / alerts.RhythmToleranceParts
		if near(spacing, r.Period, tolerance) && near(rest.length(), r.Rest, alike) && near(before.length(), r.Rest, alike) {
			return 1
		}
		return 0
	}
	// A job leaves no trace at a turn when nothing waits. Any time is near some turn, so those must be kept more closely.
	whole := spacing.Round(r.Period)
	if whole > r.Period {
		tolerance /= 2
	}
	if r.Period == 0 || !shortRun(before, rest) || !near(spacing, whole, tolerance) || whole > r.Period && rest.length() > r.Period+tolerance {
		return 0
	}
	return int(whole / r.Period)
}

func (r *Rhythm) lapsed(worked time.Duration) bool { return worked > alerts.LapsedPeriods*r.Period }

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
