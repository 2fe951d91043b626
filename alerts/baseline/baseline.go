// Package baseline learns what is usual for a group on a topic: how long work waits for a
// checkpoint, and how late it is. It learns only from waiting that was seen.
package baseline

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Baseline is two weeks of one group on one topic. Its exported fields are there for the state file.
type Baseline struct {
	Watched time.Duration
	Cadence Cadence
	Rests   []Rest // the oldest first
	Rhythm  Rhythm
	Hours   Hours

	CheckpointAt lag.Instant   // the last one that was seen
	Left         time.Duration // the delay that it left
	WokeAt       lag.Instant   // the first checkpoint after the last rest
	Worked       time.Duration // the time spent on short waits since then
	Owed         time.Duration // the delay that a habitual rest left, while it is being worked off

	// These are as of the last look.
	Stood, Delay time.Duration
	Excused      time.Duration // the longest wait that a clock explained
	Empty        bool          // the group had no members at some time since its last checkpoint

	Unseen   time.Duration // how much of the present wait nobody watched
	UnseenAt lag.Instant
}

// Usual is what is normal for a group on a topic at this hour.
type Usual struct {
	Habit // of waiting

	Delay time.Duration // at this hour, or always; 0 for a group that is on time
	Owed  time.Duration // the delay that it may still have from its last rest
	Job   bool          // it works in runs, and rests for most of the time

	LastWait, Left time.Duration // the wait that its last checkpoint ended, and the delay that it left

	// These are offsets a second, or lag.Unknown.
	WriteRate     float64 // at this hour on other days, or else before the present delay
	PeakWriteRate float64 // in the busiest hour of a day
}

// Observe learns from one look, and returns what is usual now.
func (b *Baseline) Observe(t *lag.Measurement, rules *alerts.Rules) Usual {
	var stood, delay time.Duration
	for i := range t.Partitions {
		stood, delay = max(stood, t.Stood(&t.Partitions[i])), max(delay, t.Partitions[i].Delay)
	}
	b.Hours.turn(t)
	if maintenance := !rules.Until.IsZero(); t.Elapsed == 0 || t.Unmeasured > 0 || maintenance {
		b.miss(t, stood)
		b.Left = min(b.Left, max(0, delay-stood))
	} else {
		b.Watched += t.Elapsed
		if t.Waited > 0 {
			b.checkpoint(t, delay)
		}
	}
	b.Stood, b.Delay, b.Empty = stood, delay, b.Empty || t.Group.Memberless()
	b.Cadence.noteSourcePeriod(t, b.Watched, b.Worked)

	hour := b.Hours.usual()
	u := Usual{Habit: b.habit(t, rules, hour.wait), Delay: hour.delay, WriteRate: hour.rate, PeakWriteRate: hour.peak, Owed: b.Owed, LastWait: b.Cadence.Last, Left: b.Left}
	if u.Job = b.Excused > 0 && 2*b.Worked <= u.Wait; u.Job && b.Rhythm.Job {
		u.Owed = max(u.Owed, b.Rhythm.Period)
	}
	return u
}

// miss notes a stretch of time that teaches nothing.
func (b *Baseline) miss(t *lag.Measurement, stood time.Duration) {
	if b.UnseenAt < t.Now.Add(-stood) {
		b.Unseen = 0
	}
	b.Unseen, b.UnseenAt = b.Unseen+min(stood, t.Now.Since(t.Before)), t.Now
}

// checkpoint takes a look in which a commit moved forward, and left the given delay.
func (b *Baseline) checkpoint(t *lag.Measurement, left time.Duration) {
	// Between two looks that are far apart, the commit may have moved many times.
	between := min(t.Elapsed, alerts.LongestGuess)
	waited, delay := t.Waited, b.Delay+between
	if 2*waited <= 3*t.Elapsed {
		waited = min(waited, max(b.Stood, between))
	}

	b.Cadence.add(waited)
	if waited < alerts.RestFrom {
		b.Worked += min(max(t.Elapsed, waited), t.Now.Since(b.CheckpointAt))
		b.WokeAt = cmp.Or(b.WokeAt, t.Now)
	} else {
		b.rested(waited, t.Now)
	}
	b.Hours.add(t.Now, waited, max(delay, waited), b.Owed)
	if b.Owed = min(b.Owed, left); left > b.Owed+alerts.TooLateMargin {
		b.Owed = 0
	}
	b.CheckpointAt, b.Left, b.Empty = t.Now, left, false
}

// rested takes a long wait that has ended.
func (b *Baseline) rested(waited time.Duration, now lag.Instant) {
	r := Rest{End: now, StoppedAgo: InSeconds(waited), BeganAgo: InSeconds(waited), Left: InSeconds(b.Left), Empty: b.Empty}
	if r.Habitual = r.length() <= b.Excused; r.Habitual {
		// What came in during the last run is owed too, but not what that run was already late by.
		b.Owed = max(b.Owed, b.Delay-max(0, b.Left-b.Worked), r.length())
	}
	if n := len(b.Rests); n > 0 && b.Rests[n-1].absorb(&r) {
		return
	}
	if b.CheckpointAt != 0 && 2*now.Since(b.CheckpointAt) > r.length() {
		r.StoppedAgo = InSeconds(now.Since(b.CheckpointAt))
	}
	worked := b.Worked
	b.WokeAt, b.Worked = now, 0
	if b.UnseenAt > now.Add(-waited) && 2*b.Unseen > r.length() {
		return
	}
	r.findTwins(b.Rests)
	b.Rests = append(makeRoom(b.Rests, now), r)
	b.Rhythm.learn(b.Rests, worked)
}

// makeRoom forgets old rests. A short one grows old sooner, so that an hourly job still remembers its weekends.
func makeRoom(rests []Rest, now lag.Instant) []Rest {
	rests = slices.DeleteFunc(rests, func(r Rest) bool { return now.Since(r.End) > alerts.Remembered })
	if len(rests) < alerts.KeptRests {
		return rests
	}
	age := func(r Rest) float64 { return now.Since(r.End).Hours() / (r.length().Hours() * r.length().Hours()) }
	oldest := slices.Index(rests, slices.MaxFunc(rests, func(a, b Rest) int { return cmp.Compare(age(a), age(b)) }))
	return slices.Delete(rests, oldest, oldest+1)
}
