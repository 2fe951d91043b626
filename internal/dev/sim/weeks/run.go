// Package weeks simulates weeks in the life of a consumer group, and scores a judge's alerts against
// what really happened. Only judge.go knows lagwatch. A kind, a seed and the loads always give the same run.
//
// A run is played twice: once healthy, and once with a fault. When a page is due, and how long the
// consumer is sick, follows from how far it is behind its healthy twin.
package weeks

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * hour
	week   = 7 * day

	learning  = 3 * day  // pages before a daily habit can be known are not counted
	aftermath = 3 * day  // the most that is simulated after the fault
	longest   = 28 * day // no run is longer
)

// Run is one group on one topic, for weeks. Its times count from midnight UTC before a Monday, and it
// moves in ticks: one for each look.
type Run struct {
	Kind string
	Seed uint64

	random     *rand.Rand
	parameters []string

	tick       time.Duration
	began      time.Duration // the first look
	judgedFrom time.Duration
	faultFrom  time.Duration // the fault comes within a day of this
	faultUntil time.Duration // or before this, if it is set
	end        time.Duration

	group       string
	offsetsOnly bool
	blind       []bool // by tick: lagwatch is down
	topic
	consumer
	expectations
	others []bystander

	twin, played *track
	fault        *fault // nil in a run that stays healthy
}

// bystander is another group on the topic. It keeps up for as long as it works, and must never page.
type bystander struct {
	name                    string
	created, stops, deleted time.Duration
	mayWarn                 bool
}

// New simulates a run of one of the Kinds. With no loads, it makes up its own.
func New(kind string, seed uint64, loads []Load) *Run {
	k := kinds[kind]
	r := newRun(kind, seed, loads)
	k.script(r)
	r.finish(k.faults)
	return r
}

func newRun(kind string, seed uint64, loads []Load) *Run {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(kind))
	r := &Run{Kind: kind, Seed: seed, group: "billing", random: rand.New(rand.NewPCG(seed, hash.Sum64()))}
	r.tick = oneOf(r, 30*second, 45*second, minute, minute, minute, minute)
	r.offsetsOnly = seed%3 == 2
	r.loads, r.retention = loads, week
	r.patience, r.worstDelay = 10*minute, 12*minute
	r.recommits, r.trails = oneOf(r, true, false), r.random.Float64()*float64(5*second)/float64(r.tick)
	r.blind, r.habit, r.ungraded = make([]bool, r.ticks(longest)), make([]bool, r.ticks(longest)), make([]bool, r.ticks(longest))
	r.plan = make([]mode, r.ticks(longest))
	r.beginAt(r.between(0, week))
	r.partitions(oneOf(r, 1, 2, 3, 4, 4, 6))
	return r
}

func (r *Run) beginAt(moment time.Duration) {
	r.began, r.judgedFrom, r.faultFrom = moment, moment+learning, moment+10*day
}

// weekly leaves time to see a weekend twice, and then judges a whole week.
func (r *Run) weekly() {
	r.began, r.judgedFrom = r.between(day, 4*day), 2*week+day
	r.faultFrom = r.judgedFrom + week
}

// finish plays the healthy twin, and then one of the faults that can befall it.
func (r *Run) finish(faults []string) {
	r.end = r.faultFrom + day + aftermath
	if r.judgedFrom+2*day < r.faultFrom && r.random.IntN(3) == 0 {
		from := r.between(r.judgedFrom, r.faultFrom-day)
		mark(r, r.blind, from, from+r.spread(10*minute, 10*hour), true)
	}
	r.write()
	r.playHealthy()
	r.played = r.twin
	if staysHealthy := len(faults) > 2 && r.random.IntN(10) == 0; staysHealthy || !r.befall(faults) {
		r.end = r.faultFrom
	}
	r.note("tick=%v partitions=%d members=%d pace=%.3g offsets-only=%v began=%s", r.tick, len(r.weights), r.members, r.pace, r.offsetsOnly, clock(r.began))
}

// String gives the parameters that the seed chose, and the fault.
func (r *Run) String() string {
	text := fmt.Sprintf("%s seed %d: %s", r.Kind, r.Seed, strings.Join(r.parameters, " "))
	if f := r.fault; f != nil {
		text += fmt.Sprintf("\n%s (%s) at %s, behind from %s, due %s, causes %v; the run ends %s",
			f.name, f.detail, clock(f.from), clock(f.onset), clock(f.due), f.causes, clock(r.end))
	}
	return text
}

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func clock(moment time.Duration) string { return monday.Add(moment).Format("Mon 02 15:04") }

func (r *Run) ticks(span time.Duration) int { return int(span / r.tick) }

func (r *Run) moment(tick int) time.Duration { return time.Duration(tick) * r.tick }

// during returns the part of a list by tick that lies in a span of time.
func during[T any](r *Run, byTick []T, from, until time.Duration) []T {
	last := min(max(r.ticks(until), 0), len(byTick))
	return byTick[min(max(r.ticks(from), 0), last):last]
}

func mark[T any](r *Run, byTick []T, from, until time.Duration, value T) {
	part := during(r, byTick, from, until)
	for i := range part {
		part[i] = value
	}
}

func (r *Run) note(format string, values ...any) {
	r.parameters = append(r.parameters, fmt.Sprintf(format, values...))
}

// number draws a parameter of the run, evenly over its orders of magnitude.
func (r *Run) number(name string, low, high float64) float64 {
	value := low * math.Pow(high/low, r.random.Float64())
	r.note("%s=%.3g", name, value)
	return value
}

// span draws a parameter of the run that is a time.
func (r *Run) span(name string, low, high time.Duration) time.Duration {
	value := r.between(low, high)
	r.note("%s=%v", name, value)
	return value
}

func (r *Run) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(r.random.Int64N(int64(high-low)+1))).Round(second)
}

// spread is like between, but favours short times.
func (r *Run) spread(low, high time.Duration) time.Duration {
	return scale(low, math.Pow(float64(high)/float64(low), r.random.Float64()))
}

func (r *Run) uniform(low, high float64) float64 { return low + r.random.Float64()*(high-low) }

func oneOf[T any](r *Run, choices ...T) T { return choices[r.random.IntN(len(choices))] }

func scale(span time.Duration, factor float64) time.Duration {
	return time.Duration(float64(span) * factor).Round(second)
}
