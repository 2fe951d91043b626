package weeks

import (
	"cmp"
	"slices"
	"time"
)

const (
	tooLate    = 30 * minute // a delay this far beyond twice the usual must have paged
	stillSick  = 15 * minute // a consumer this much later than its twin has not recovered
	habitSlack = 90 * minute // a habit may shift by an hour, so nothing is due this near to one
	recovery   = 30 * minute // how long a page may outlast a fault, beyond the usual wait
)

// expectations is what the contract promises about a kind of consumer.
type expectations struct {
	patience   time.Duration // a stall must page this long after the twin's first commit that is missing
	wait       time.Duration // the delay that is usual at any time
	worstDelay time.Duration // the most that a healthy one is late, outside of habits
	habit      []bool        // by tick: the clock explains a long delay
	habitual   time.Duration // the longest such delay
	ungraded   []bool        // by tick: earlier trouble, which may page
	mayWarn    bool

	clocksChange, clocksShift time.Duration
}

// befall ends the run with one of the faults. One that makes nothing late is no fault, so another is tried.
func (r *Run) befall(names []string) bool {
	r.habitual = r.worst(r.twin, func(i int) bool { return r.habit[i] })
	order := r.random.Perm(len(names))
	for try := range 3 * max(len(names), 4) {
		f := &fault{name: names[order[try/3%len(names)]], ends: r.ends}
		f.from = r.between(r.faultFrom, cmp.Or(r.faultUntil, r.faultFrom+day))
		if !faults[f.name](r, f) {
			continue
		}
		if sick := r.play(f.ends, f); r.findDue(f, sick) {
			r.fault, r.played = f, sick
			r.conclude(f)
			return true
		}
	}
	return false
}

// findDue sets when the consumer began to fall behind for good, and by when that must have paged.
func (r *Run) findDue(f *fault, sick *track) bool {
	var plain time.Duration // for how long it has been behind with no habit near
	for i := r.ticks(f.from); r.moment(i) < r.end-6*hour; i++ {
		now := r.moment(i)
		if !r.behind(sick, i) {
			f.onset, plain = 0, 0
			continue
		}
		if f.onset == 0 {
			f.onset = now
		} else if plain += r.tick; r.nearHabit(now) {
			plain = 0
		}
		var due bool
		switch {
		case f.within > 0:
			due = now-f.onset >= f.within
		case !f.slows:
			due = plain >= r.patience || now-f.onset >= r.patience+2*r.habitual
		case plain >= 10*minute:
			due = r.losing(sick, i, tooLate+2*r.wait)
		default:
			due = r.losing(sick, i, tooLate+2*max(r.wait, r.habitual))
		}
		if due {
			f.due = now
			return true
		}
	}
	return false
}

// behind reports whether more waits than for the twin.
func (r *Run) behind(sick *track, tick int) bool {
	for p := range sick.ends {
		if r.behindOn(sick, p, tick) {
			return true
		}
	}
	return false
}

// behindOn does not count one record, which may be a marker.
func (r *Run) behindOn(sick *track, p, tick int) bool {
	return sick.backlog(p, tick) > r.twin.backlog(p, tick)+1
}

// losing reports whether a partition is so late, and its backlog grows. A burst that drains need not page.
func (r *Run) losing(sick *track, tick int, late time.Duration) bool {
	for p := range sick.ends {
		grew := func(span time.Duration) bool { return sick.backlog(p, tick) > sick.backlog(p, tick-r.ticks(span)) }
		if r.delay(sick, p, tick) >= late && grew(10*minute+r.wait) && grew(30*minute+2*r.wait) {
			return true
		}
	}
	return false
}

func (t *track) backlog(p, tick int) int64 { return t.ends[p][tick] - t.commits[p][tick] }

// sickAt reports whether the consumer is still clearly later than its twin. One that moves must also be later than is usual.
func (r *Run) sickAt(moment time.Duration) bool {
	f, tick := r.fault, r.ticks(moment)
	var usual time.Duration
	if f.slows || f.mended > 0 && moment >= f.mended {
		if usual = r.wait; r.nearHabit(moment) {
			usual = max(usual, r.habitual)
		}
	}
	return slices.ContainsFunc(r.every(), func(p int) bool {
		return r.behindOn(r.played, p, tick) && r.delay(r.played, p, tick) > max(usual, r.delay(r.twin, p, tick))+stillSick
	})
}

func (r *Run) nearHabit(moment time.Duration) bool {
	return slices.Contains(during(r, r.habit, moment-habitSlack, moment+habitSlack), true)
}

// conclude decides how the run ends: with the fault mended, with lagwatch down for a while, or just later.
func (r *Run) conclude(f *fault) {
	until := f.due + cmp.Or(f.lasts, r.spread(2*hour, 30*hour))
	if f.retention > 0 {
		r.retention = f.retention
	} else if !f.floods && r.random.IntN(3) == 0 {
		r.mend(f, f.due+r.spread(20*minute, 5*hour))
		until = cmp.Or(f.recovered, r.end) + r.wait + 12*hour
	}
	if f.mended == 0 && r.random.IntN(5) == 0 {
		from := f.due + r.between(10*minute, 40*minute)
		mark(r, r.blind, from, from+r.between(10*minute, hour), true)
	}
	r.end = min(r.end, until)
	if r.offsetsOnly || r.noMembership {
		f.causes = slices.Concat(f.causes, f.offsetsCauses)
	}
}

func (r *Run) mend(f *fault, moment time.Duration) {
	f.mended = moment
	r.played = r.play(f.ends, f)
	for i := r.ticks(moment); r.moment(i) < r.end; i++ {
		if !r.behind(r.played, i) {
			f.recovered = r.moment(i)
			return
		}
	}
}
