package weeks

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// kind is a way of being healthy, and the faults that can end it.
type kind struct {
	heldOut bool // never look at these while tuning the judge
	faults  []string
	script  func(*Run)
}

var (
	stalls       = []string{"crash", "hang", "poison", "stuck-member", "crash-loop", "rebalance-storm"}
	slowdowns    = []string{"half-speed", "slow-creep", "slow-partition", "slow-member", "hot-partition", "flood"}
	streamFaults = slices.Concat(stalls, slowdowns)
	promptFaults = slices.Concat(streamFaults, []string{"rewind", "dead-until-retention"})
	jobFaults    = []string{"missed-run", "hang", "poison"}
	batchFaults  = []string{"missed-run", "hang", "poison", "half-speed"}
	deaths       = []string{"crash", "hang"}
)

var kinds = map[string]kind{
	"prompt":  {faults: promptFaults, script: (*Run).anyTraffic},
	"deploys": {faults: promptFaults, script: func(r *Run) { r.anyTraffic(); r.deploys() }},
	"hiccups": {heldOut: true, faults: promptFaults, script: func(r *Run) {
		r.anyTraffic()
		r.interrupt(paused, r.span("every", 40*minute, 4*hour), 30*second, 150*second)
	}},
	"trickle": {faults: stalls, script: func(r *Run) { r.traffic(0.0005, 0.02); r.deploys() }},
	"circuit-breaker": {faults: streamFaults, script: func(r *Run) {
		r.anyTraffic()
		r.interrupt(paused, r.span("every", 2*hour, 7*hour), minute, 12*minute)
		r.patience, r.worstDelay = 30*minute, 13*minute
	}},
	"spot-instances": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		r.anyTraffic()
		r.interrupt(away, r.span("every", 90*minute, 6*hour), 3*minute, 9*minute)
		r.patience = 30 * minute
	}},
	"off-by-one": {faults: stalls, script: func(r *Run) { r.anyTraffic(); r.commitsShort, r.mayWarn = true, true }},
	"transactional": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		r.anyTraffic()
		r.markers, r.mayWarn = true, r.offsetsOnly // by offsets alone, a marker is a record that waits
	}},
	"daytime-topic": {faults: promptFaults, script: func(r *Run) { r.anyTraffic(); r.writtenByDay(); r.deploys() }},

	"flink": {faults: streamFaults, script: func(r *Run) { r.checkpoints(minute, 15*minute) }},
	"flaky-checkpoints": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		period := r.checkpoints(2*minute, 10*minute)
		r.interrupt(uncommitted, r.span("every", 3*hour, 9*hour), period, period)
		r.worstDelay, r.patience = r.worstDelay+period, max(r.patience, 30*minute)
	}},
	"spark": {heldOut: true, faults: []string{"hang", "half-speed", "slow-creep"}, script: func(r *Run) {
		r.checkpoints(2*minute, 20*minute)
		r.noMembership = true
	}},
	"retry-topic": {faults: streamFaults, script: func(r *Run) {
		r.traffic(0.005, 50)
		r.holdsBack = r.spread(5*minute, 2*hour)
		r.note("holds-back=%v", r.holdsBack)
		r.wait, r.worstDelay, r.patience = r.holdsBack, r.holdsBack+5*minute, r.holdsBack+20*minute
	}},
	"mirrored": {faults: []string{"crash"}, script: func(r *Run) {
		r.evenTraffic(2, 50, 0.5)
		r.commitRecords, r.noMembership, r.patience = 100, true, 30*minute
		from, length, gap := r.span("night", 0, day), r.span("length", 6*hour, 10*hour), r.span("gap", 25*minute, 3*hour)
		r.daily(from, func(at time.Duration) {
			r.multiply(at, at+length, 100/gap.Seconds()/r.rate)
			mark(r, r.habit, at, at+length+5*minute, true)
		})
	}},
	"flush-by-size-or-time": {faults: deaths, script: func(r *Run) {
		r.evenTraffic(5, 500, 0.5)
		r.commitRecords, r.commitWithin = int64(r.rate*r.span("fills", minute, 10*minute).Seconds()), r.span("rotates", 15*minute, hour)
		from, length := r.span("night", 0, day), r.span("length", 6*hour, 12*hour)
		r.daily(from, func(at time.Duration) { r.multiply(at, at+length, 0.02) })
		r.wait, r.worstDelay, r.patience = r.commitWithin, r.commitWithin+5*minute, 2*r.commitWithin+hour
	}},
	"scale-to-zero": {faults: deaths, script: func(r *Run) {
		r.scalesToZero()
		for at := time.Duration(0); at < longest; at += r.spread(5*minute, 2*hour) {
			idle := r.spread(20*minute, 14*hour)
			r.multiply(at, at+idle, 0)
			at += idle
		}
	}},

	"afternoon-peak": {faults: streamFaults, script: func(r *Run) {
		r.evenTraffic(1, 3000, 0.08)
		from, length, late := r.span("from", 0, day), r.span("length", 2*hour, 4*hour), r.span("late", 25*minute, hour)
		capacity := r.number("capacity", 1.6, 2.5)
		r.overload(day, from, length, capacity*(1+float64(late)/float64(length)), capacity)
	}},
	"nightly-import": {faults: streamFaults, script: func(r *Run) { r.imports(day, r.span("at", 0, day)) }},
	"weekly-import": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		r.weekly()
		r.imports(week, r.span("at", 5*day, week))
	}},
	"backfills": {heldOut: true, faults: stalls, script: func(r *Run) {
		r.evenTraffic(1, 1000, 0.5)
		r.pace, r.sized, r.patience = r.rate*r.number("capacity", 5, 20), true, 30*minute
		for at := r.between(0, 3*day); at < r.faultFrom-3*hour; at += r.between(2*day, 5*day) {
			drain := r.between(10*minute, 35*minute)
			mark(r, r.levels, at, at+3*minute, r.pace/r.rate*float64(drain)/float64(3*minute))
		}
		r.worstDelay = 50 * minute
	}},

	"office-hours": {faults: streamFaults, script: func(r *Run) { r.anyTraffic(); r.restsDaily(9*hour, 14*hour) }},
	"office-hours-dst": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		r.anyTraffic()
		r.changeClocks()
		r.restsDaily(9*hour, 14*hour)
	}},
	"backup-window": {heldOut: true, faults: streamFaults, script: func(r *Run) { r.anyTraffic(); r.restsDaily(20*minute, 2*hour) }},
	"weekdays":      {faults: streamFaults, script: func(r *Run) { r.anyTraffic(); r.restsAtWeekends() }},
	"weekday-office-hours": {heldOut: true, faults: streamFaults, script: func(r *Run) {
		r.anyTraffic()
		r.restsAtWeekends()
		r.restsDaily(10*hour, 14*hour)
	}},

	"cron-batch": {faults: batchFaults, script: func(r *Run) {
		r.anyTraffic()
		r.batches(oneOf(r, 20*minute, 30*minute, hour, hour, 2*hour))
	}},
	"quiet-batch": {faults: []string{"missed-run"}, script: func(r *Run) {
		r.traffic(0.00003, 0.0005)
		r.batches(oneOf(r, 30*minute, hour, hour, 2*hour, 4*hour))
		r.patience = 2 * hour
	}},
	"long-batch": {faults: batchFaults, script: func(r *Run) { r.anyTraffic(); r.batches(oneOf(r, 3*hour, 4*hour, 6*hour, 8*hour)) }},
	"odd-batch":  {faults: batchFaults, script: func(r *Run) { r.anyTraffic(); r.batches(r.between(25*minute, 7*hour)) }},
	"sleep-loop": {heldOut: true, faults: batchFaults, script: func(r *Run) {
		r.anyTraffic()
		period := r.span("period", 20*minute, 3*hour)
		j := r.job(period/20, period/5, period/40)
		for at := time.Duration(0); at < longest; at += period {
			at = j.run(at) // it sleeps between runs, so it drifts
		}
		j.expect(period + j.length)
	}},
	"twice-daily": {heldOut: true, faults: jobFaults, script: func(r *Run) {
		r.anyTraffic()
		j, first, gap := r.job(10*minute, 40*minute, 10*minute), r.span("at", 0, day), r.span("gap", 5*hour, 10*hour)
		r.daily(first, func(at time.Duration) { j.run(at); j.run(at + gap) })
		j.expect(day - gap)
	}},
	"nightly":     {faults: jobFaults, script: func(r *Run) { r.anyTraffic(); r.nightly(false) }},
	"nightly-dst": {faults: jobFaults, script: func(r *Run) { r.anyTraffic(); r.changeClocks(); r.nightly(false) }},
	"weeknightly": {heldOut: true, faults: jobFaults, script: func(r *Run) { r.anyTraffic(); r.weekly(); r.nightly(true) }},
	"declared": {faults: jobFaults, script: func(r *Run) {
		r.evenTraffic(0.1, 1000, 0.9)
		r.runsEvery = oneOf(r, hour, 4*hour, 12*hour, day)
		j := r.job(r.runsEvery/100, r.runsEvery/25, r.runsEvery/100)
		for at := r.between(0, r.runsEvery); at < longest; at += r.runsEvery {
			j.run(at)
		}
		j.expect(r.runsEvery)
		r.judgedFrom, r.patience = r.began, r.runsEvery/10+j.length+30*minute
	}},
	"scheduled": {faults: []string{"missed-run"}, script: func(r *Run) {
		r.evenTraffic(0.1, 1000, 0.9)
		j, start := r.job(10*minute, 40*minute, 2*minute), r.between(0, day-minute).Truncate(minute)
		r.schedule = fmt.Sprintf("%d %d * * 1-5", start%hour/minute, start/hour)
		r.daily(start, func(at time.Duration) {
			if !isWeekend(at) {
				j.run(at)
			}
		})
		j.expect(3 * day)
		r.judgedFrom, r.faultFrom = r.began, r.began+r.between(0, 10*day)
	}},

	"new-version": {faults: stalls, script: func(r *Run) {
		r.anyTraffic()
		r.group, r.created = "billing-v2", r.between(r.judgedFrom, r.faultFrom-2*day)
		r.others = []bystander{{name: "billing-v1", stops: r.created + r.between(-2*minute, 5*minute), mayWarn: true}}
	}},
	"group-for-each-pod": {heldOut: true, faults: stalls, script: func(r *Run) {
		r.anyTraffic()
		name := func() string {
			return fmt.Sprintf("cache-%08x-%04x-4%03x-a%03x-%012x", r.random.Uint32(), r.random.IntN(1<<16), r.random.IntN(1<<12), r.random.IntN(1<<12), r.random.Int64N(1<<48))
		}
		for at := r.judgedFrom + r.between(0, day); at < r.faultFrom-day; at += r.between(day, 4*day) {
			r.others = append(r.others, bystander{name: name(), created: r.created, stops: at})
			r.created = at + r.between(0, 2*minute)
		}
		r.group = name()
	}},
	"leftovers": {faults: stalls, script: func(r *Run) {
		r.anyTraffic()
		r.beginAt(r.between(2*day, week))
		trial, retired := r.between(r.judgedFrom, r.faultFrom-day), r.between(r.judgedFrom, r.faultFrom)
		r.others = []bystander{
			{name: "kim-test", created: trial, stops: trial + r.between(2*minute, 25*minute), deleted: trial + 2*day, mayWarn: true},
			{name: "audit", stops: retired, deleted: retired + minute},
		}
		if !r.offsetsOnly { // only its commit times tell that it was long dead
			r.others = append(r.others, bystander{name: "old-reports", stops: r.began - r.between(25*hour, 2*day), deleted: r.began + 4*day, mayWarn: true})
		}
	}},

	// Each kind from here on sets the stage for one fault.
	"beside-a-namesake": {faults: deaths, script: func(r *Run) {
		r.anyTraffic()
		r.group, r.others = "billing-1", []bystander{{name: "billing-2", stops: longest}}
	}},
	"first-morning": {faults: deaths, script: func(r *Run) {
		r.evenTraffic(0.5, 1000, 0.9)
		opens := r.writtenByDay()
		r.began = opens + 2*day + r.between(0, hour)
		r.judgedFrom, r.faultFrom, r.faultUntil = r.began, r.began+hour, r.began+5*hour
	}},
	"hung-before": {faults: deaths, script: func(r *Run) { r.anyTraffic(); r.outages(3, hour, 4*hour) }},
	"hung-yesterday": {heldOut: true, faults: deaths, script: func(r *Run) {
		r.evenTraffic(0.5, 1000, 0.9)
		r.outage(r.faultFrom-day, r.span("length", 2*hour, 6*hour), oneOf(r, paused, away))
		r.faultUntil, r.patience = r.faultFrom+30*minute, 30*minute
	}},
	"off-for-two-nights": {faults: deaths, script: func(r *Run) {
		r.anyTraffic()
		length := r.span("length", 10*hour, 15*hour)
		for _, at := range []time.Duration{r.faultFrom - day - length - 2*hour, r.faultFrom - length - 2*hour} {
			r.outage(at, length, away)
			mark(r, r.blind, at, at+length, true)
		}
		r.faultUntil = r.faultFrom + 19*hour // not when it was twice seen to catch up
	}},
	"beside-a-firehose": {faults: []string{"crawl"}, script: func(r *Run) {
		r.partitions(oneOf(r, 2, 3, 4))
		r.evenTraffic(2000, 8000, 0.3)
		r.weights[len(r.weights)-1], r.members = r.number("quiet-rate", 0.7, 3)/r.rate, 1
	}},
	"several-members": {faults: []string{"slow-member", "slow-partition", "stuck-member", "hot-partition"}, script: func(r *Run) {
		r.partitions(oneOf(r, 4, 6))
		r.members = len(r.weights) / 2
		r.traffic(1, 5000)
		r.deploys()
	}},
	"idle-for-days": {faults: []string{"crash"}, script: func(r *Run) {
		r.scalesToZero()
		r.multiply(r.faultFrom-r.span("idle", 30*hour, 3*day), r.faultFrom+2*hour, 0)
		r.faultUntil = r.faultFrom + hour
	}},
	"declared-long-run": {faults: []string{"hang-mid-run"}, script: func(r *Run) {
		r.evenTraffic(0.5, 1000, 0.9)
		j := r.job(40*minute, 2*hour, 10*minute)
		r.daily(r.span("at", 0, day), func(at time.Duration) { j.run(at) })
		j.expect(day)
		r.runsEvery, r.commitsAtEnd, r.judgedFrom, r.patience = day, false, r.began, 15*minute
	}},
}

// Kinds lists the kinds of run.
func Kinds() []string { return sortedKeys(kinds) }

func (r *Run) deploys() { r.interrupt(away, r.span("deploys", 5*hour, 2*day), 30*second, 3*minute) }

// interrupt stops the consumer at no fixed time, about once in a span.
func (r *Run) interrupt(m mode, every, shortest, longestPause time.Duration) {
	const apart = 25 * minute
	for at := r.between(0, every); at < longest; at += apart + scale(every-apart, r.random.ExpFloat64()) {
		length := r.between(shortest, longestPause)
		mark(r, r.plan, at, at+length, m)
		at += length
	}
}

func (r *Run) checkpoints(low, high time.Duration) time.Duration {
	r.anyTraffic()
	r.commitEvery = r.span("checkpoints", low, high)
	r.wait, r.worstDelay, r.patience = r.commitEvery, r.commitEvery+10*minute, max(10*minute, scale(r.commitEvery, 3.5))
	return r.commitEvery
}

func (r *Run) scalesToZero() {
	r.evenTraffic(0.1, 200, 0.9)
	r.wakesAfter, r.coolsDown = r.span("wakes", 20*second, 2*minute), r.span("cools", 5*minute, 15*minute)
	r.patience -= r.wakesAfter // it counts from when the twin wakes
}

// writtenByDay silences the topic at night, and returns the time of day when it opens.
func (r *Run) writtenByDay() time.Duration {
	opens, night := r.span("opens", 0, day), r.span("night", 12*hour, 16*hour)
	r.daily(opens, func(at time.Duration) { r.multiply(at-night, at, 0) })
	if !r.recommits {
		r.commitPeriod = night
	}
	return opens
}

// changeClocks moves all that is daily by an hour, once it has been learnt.
func (r *Run) changeClocks() {
	r.clocksChange, r.clocksShift = r.between(r.judgedFrom+day, r.faultFrom-day), oneOf(r, hour, -hour)
	r.note("clocks=%v@%s", r.clocksShift, clock(r.clocksChange))
}

func (r *Run) daily(timeOfDay time.Duration, do func(at time.Duration)) {
	for at := timeOfDay - day; at < longest; at += day {
		if at > r.clocksChange {
			do(at + r.clocksShift)
		} else {
			do(at)
		}
	}
}

// overload writes more than the consumer can read, once in each period. Both are multiples of the usual rate.
func (r *Run) overload(period, from, length time.Duration, height, capacity float64) {
	r.pace, r.sized = capacity*r.rate*slices.Max(r.weights), true
	drains := scale(length, 1.4*(height-capacity)/(capacity-1))
	for ; from < longest; from += period {
		at := from + r.between(0, 10*minute)
		r.multiply(at, at+length, height*r.uniform(0.98, 1.02))
		mark(r, r.habit, at, at+length+drains, true)
	}
}

func (r *Run) imports(period, at time.Duration) {
	r.evenTraffic(0.5, 500, 0.15)
	height, length, drains := r.number("height", 20, 60), r.span("length", 15*minute, 40*minute), r.span("drains", hour, 150*minute)
	r.overload(period, at, length, height, (height*length.Seconds()+drains.Seconds())/(length+drains).Seconds())
}

// rest stops the consumer by the clock. Its pace will be such that it soon catches up.
func (r *Run) rest(from, until time.Duration, m mode) {
	from, until = from+r.between(0, 3*minute), until+r.between(0, 3*minute)
	mark(r, r.plan, from, until, m)
	mark(r, r.habit, from, until+40*minute, true)
}

func (r *Run) restsDaily(shortest, longestRest time.Duration) {
	length, m := r.span("rests", shortest, longestRest), oneOf(r, paused, away)
	r.daily(r.span("from", 0, day), func(at time.Duration) { r.rest(at, at+length, m) })
}

func (r *Run) restsAtWeekends() {
	r.weekly()
	from, until, m := 5*day-r.span("friday", 0, 7*hour), week+r.span("monday", 0, 8*hour), oneOf(r, paused, away)
	for at := time.Duration(0); at < longest; at += week {
		r.rest(at+from, at+until, m)
	}
}

// job plans the runs of a batch consumer.
type job struct {
	*Run
	length, jitter time.Duration
}

func (r *Run) job(shortest, longestRun, jitter time.Duration) job {
	between := oneOf(r, away, away, paused)
	mark(r, r.plan, 0, longest, between)
	r.batch, r.commitsAtEnd, r.trails = true, oneOf(r, true, false), 0
	r.pace, r.sized = math.Inf(1), true
	r.note("commits-at-end=%v member-stays=%v", r.commitsAtEnd, between == paused)
	return job{r, r.span("run", shortest, longestRun), r.span("jitter", 0, jitter)}
}

// run plans one run, and returns when it ends.
func (j job) run(at time.Duration) time.Duration {
	at += j.between(0, j.jitter)
	until := at + max(j.tick, scale(j.length, j.uniform(0.8, 1.2)))
	mark(j.Run, j.plan, at, until, working)
	return until
}

// expect sets what is usual for a job whose runs start up to a gap apart.
func (j job) expect(gap time.Duration) {
	j.wait = gap + j.jitter + scale(j.length, 1.4)
	j.worstDelay, j.patience = j.wait+3*j.tick, min(2*gap, 2*hour)
}

func (r *Run) batches(period time.Duration) {
	r.note("period=%v", period)
	j := r.job(period/30, min(period/3, hour), min(period/10, 15*minute))
	for at := r.between(0, period) - period; at < longest; at += period {
		j.run(at)
	}
	j.expect(period)
}

func (r *Run) nightly(weekdaysOnly bool) {
	j := r.job(5*minute, hour, 15*minute)
	r.daily(r.span("at", 0, day), func(at time.Duration) {
		if !weekdaysOnly || !isWeekend(at) {
			j.run(at)
		}
	})
	if j.expect(day + r.clocksShift.Abs()); weekdaysOnly {
		j.expect(3 * day)
	}
}

// outage is trouble before the fault. It may page, and must teach nothing.
func (r *Run) outage(from, length time.Duration, m mode) {
	mark(r, r.plan, from, from+length, m)
	mark(r, r.ungraded, from, from+length+hour, true)
}

// outages stages trouble in the last week, at odd times: none is near the fault's time of day, and
// the gaps between them grow, so no clock explains the fault.
func (r *Run) outages(count int, shortest, longestOutage time.Duration) {
	const apart = 3 * hour
	r.faultUntil, r.patience = r.faultFrom+hour, 30*minute
	m, at, gap := oneOf(r, paused, away), r.faultFrom, r.between(5*hour, 9*hour)
	for range count {
		length := r.between(shortest, longestOutage)
		for at -= gap + length; (r.faultFrom-at)%day < length+apart || (r.faultFrom-at)%day > day-apart-hour; {
			at -= r.between(hour, 3*hour)
		}
		r.outage(at, length, m)
		gap += r.between(3*hour, 3*hour+2*day/time.Duration(count))
	}
}
