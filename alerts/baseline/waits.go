// Package baseline learns what is usual for a group on a topic.
package baseline

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

const (
	keptWaits = 8

	// habitFrom is how often a wait must come to be a habit. One or two incidents are not.
	habitFrom = 3
)

// Waits learns the usual wait: the longest wait for a checkpoint that recurs.
type Waits struct {
	Longest []Wait // the longest first
	Count   int
	Learnt  time.Duration

	// Busy is the time for which the group had work. Waits age by it and not by
	// the clock, so that a silent weekend makes nobody forget a habit.
	Busy time.Duration

	// The source's history shows gaps between commits, but not whether work waited in
	// them. Its period stands in for the usual wait until watching has disproved it.
	Period          time.Duration
	PeriodDisproved bool
}

// Wait is one wait that ended in a checkpoint.
type Wait struct {
	Length time.Duration
	End    lag.Instant
	Busy   time.Duration // Waits.Busy at its end
}

// expired makes a habit a matter of frequency: a wait must come again within some multiple
// of its own length. Short pauses, such as deployments, page nobody and are soon forgotten.
func (w Wait) expired(busy time.Duration) bool {
	age := busy - w.Busy
	if w.Length < 5*time.Minute {
		return age > 15*w.Length
	}
	return age > min(60*w.Length, 10*24*time.Hour+w.Length)
}

func (w Wait) overlaps(other Wait) bool {
	start, otherStart := w.End.Add(-w.Length), other.End.Add(-other.Length)
	return 2*min(w.End, other.End).Since(max(start, otherStart)) > max(w.Length, other.Length)
}

func (w *Waits) add(length time.Duration, end lag.Instant) {
	added := Wait{length, end, w.Busy}
	w.Count++
	w.Longest = slices.DeleteFunc(w.Longest, func(old Wait) bool {
		if old.overlaps(added) { // another partition's view of the same wait
			added.Length = max(added.Length, old.Length)
			return true
		}
		return old.expired(w.Busy)
	})
	at, _ := slices.BinarySearchFunc(w.Longest, added, func(a, b Wait) int { return cmp.Compare(b.Length, a.Length) })
	if at < keptWaits {
		w.Longest = slices.Insert(w.Longest[:min(len(w.Longest), keptWaits-1)], at, added)
	}

	if len(w.Longest) >= habitFrom {
		w.Learnt = w.Longest[habitFrom-1].Length
	}
	// Two like waits that fill most of a group's life are its rhythm, not incidents.
	if len(w.Longest) >= 2 {
		if first, second := w.Longest[0].Length, w.Longest[1].Length; second >= first-first/5 && first+second >= w.Busy/5*3 {
			w.Learnt = second
		}
	}
}

// notePeriod takes the source's period, given for how long the group has now been without work.
func (w *Waits) notePeriod(period, idle, cycle time.Duration) {
	if period > 0 {
		w.Period = period
	}
	if w.Period > 2*cycle && (idle > w.Period/2 || w.Busy > 4*w.Period) {
		w.PeriodDisproved = true
	}
}

// usual is 0 until it is known.
func (w *Waits) usual(cycle time.Duration) time.Duration {
	switch {
	case w.Period > 0 && w.Period <= 2*cycle && w.Learnt <= 2*cycle:
		return w.Period // finer than lagwatch's own looks can tell
	case w.PeriodDisproved:
		return w.Learnt
	}
	return max(w.Learnt, w.Period)
}

func (w *Waits) longest() time.Duration {
	if len(w.Longest) == 0 {
		return 0
	}
	return w.Longest[0].Length
}

// Habits is what watching has taught about a group on a topic.
type Habits struct {
	UsualWait   time.Duration // the longest wait for a checkpoint that recurs; 0 until known
	LongestWait time.Duration // lately, whether or not it recurs
	Waits       int           // how many were seen
	Watched     time.Duration
}

// Observe learns from one look.
func (w *Waits) Observe(t *lag.Measurement) {
	if t.Waited > 0 || t.Waiting != 0 {
		w.Busy += t.Elapsed
	}
	if t.Waited > 0 {
		w.add(t.Waited, t.Now)
	}
	if period := t.Group.CommitPeriods[t.Topic]; period > 0 || w.Period > 0 {
		w.notePeriod(period, idleTime(t), t.Reader.Flow.Cycle)
	}
}

// idleTime is for how long the group had no work after its last checkpoint, as far as that is known.
func idleTime(t *lag.Measurement) time.Duration {
	var moved lag.Instant
	for i := range t.Partitions {
		p, log := &t.Partitions[i], &t.Reader.Topic.Partitions[i]
		if !p.Measured() {
			return 0
		}
		if p.Window > 0 && log.WrittenAt(p.FirstWaiting) == 0 && p.Overdue <= t.Now.Since(log.SeenAt(p.FirstWaiting)) {
			return 0 // it waited before lagwatch looked, for a time that nothing tells
		}
		moved = max(moved, p.Moved)
	}
	if moved == 0 {
		return 0
	}
	return t.Now.Since(moved) - max(0, t.MaxOverdue)
}

// Habits returns what was learnt. A usual wait that the user declared replaces the learnt one.
func (w *Waits) Habits(flow *lag.Flow, runsEvery time.Duration) Habits {
	return Habits{UsualWait: cmp.Or(runsEvery, w.usual(flow.Cycle)), LongestWait: w.longest(), Waits: w.Count, Watched: flow.Watched}
}

// Usual is what is normal for a group on a topic at this hour. Any of it may be lag.Unknown.
type Usual struct {
	Wait, Delay           time.Duration
	WriteRate, CommitRate float64 // offsets a second
}
