package lag

import (
	"cmp"
	"math"
	"time"
)

// maxMarkerGap is the widest unread gap that may hold only transaction markers.
const maxMarkerGap = 10

// Clock follows one group on one partition, and keeps the clock of checkpoint overdue.
//
//	                  a deliverable record is seen             its timestamp is read
//	┌──────┐ ───────────────────────────────► ┌─────────┐ ───────────────────────► ┌───────┐
//	│ idle │                                  │ noticed │                          │ dated │
//	└──────┘ ◄─────────────────────────────── └─────────┘                          └───────┘
//	   ▲              the gap is only markers                                          │
//	   └──────────────────────── the commit moves, from any state ─────────────────────┘
//
// Overdue is 0 while idle. It counts from Noticed in the second state and from
// WaitStart in the third, but never from before the commit last moved.
type Clock struct {
	Commit     int64
	Moved      Instant // when the commit took its value, or the latest that it can have
	LastCommit Instant

	Base         int64 // work waits from here: the commit, or else the end as first seen
	MarkersUntil int64 // from Base up to here there are, or may be, only markers

	Window Search

	// With no commit, records from before lagwatch first saw the group do not wait,
	// so the clock has a search of its own, from Base.
	SinceBase *Search

	IdleAt    Instant // the last time that nothing waited
	Noticed   Instant // the first time that something did; 0 while nothing does
	WaitStart Instant // 0 until a timestamp dates the wait

	Seen      bool
	Anchored  bool // Base is set
	Still     bool // the commit was the same a cycle ago
	MoveKnown bool // Moved is a real time, and not just the first look
	MoveSeen  bool // the commit moved between two looks

	Pace Pace
}

// observeCommit starts the clock anew if the commit has changed. lookedAt is when the
// group's commits were read before, and 0 if lagwatch has not been watching since.
func (c *Clock) observeCommit(commit *Commit, lookedAt, now Instant) {
	offset := max(commit.Offset, NoCommit)
	if c.Still = c.Seen && offset == c.Commit; !c.Still {
		sawMove := c.Seen && lookedAt != 0 && offset >= 0
		*c = Clock{Seen: true, Commit: offset, Moved: now, Pace: c.Pace}
		if sawMove {
			c.LastCommit, c.IdleAt, c.MoveKnown, c.MoveSeen = now, lookedAt, true, true
		}
	}
	if offset >= 0 && commit.Time != 0 {
		c.LastCommit = commit.Time
	}
	if moved := commit.Advanced; offset >= 0 && moved != 0 {
		if c.MoveSeen {
			moved = max(moved, c.IdleAt) // the broker's clock is trusted only between two looks
		}
		c.Moved, c.MoveKnown = min(c.Moved, moved), true
	}
}

// waitingSince is when work began to wait with the commit standing, or 0 if none does.
func (c *Clock) waitingSince() Instant {
	if c.Noticed == 0 {
		return 0
	}
	return max(c.Moved, cmp.Or(c.WaitStart, c.Noticed))
}

// startAtZero is for a partition with no commit that was added since lookedAt, so
// that all its records are new.
func (c *Clock) startAtZero(lookedAt Instant) {
	c.Anchored, c.Moved, c.IdleAt = true, lookedAt, lookedAt
}

// observeLog sets where the searches for the first waiting record start.
func (c *Clock) observeLog(o Offsets, horizon int64, startsAtLatest bool) {
	switch {
	case !o.Committed() && (!c.Anchored || o.End < c.Base):
		c.Base, c.MarkersUntil = o.End, o.End
	case !c.Anchored:
		c.Base, c.MarkersUntil = o.Commit, o.Commit
		if horizon > o.Commit && horizon-o.Commit <= maxMarkerGap {
			c.MarkersUntil = horizon
		}
	}
	c.Anchored = true

	c.Window.narrow(c.effective(o, startsAtLatest).Resume(), o.End)
	if !o.Committed() && !startsAtLatest {
		if c.SinceBase == nil {
			c.SinceBase = &Search{}
		}
		c.SinceBase.narrow(max(c.Base, o.Start), o.End)
	}
}

// effective gives a group that starts at the latest offset, and has no commit, one at where it started.
func (c *Clock) effective(o Offsets, startsAtLatest bool) Offsets {
	if !o.Committed() && startsAtLatest {
		o.Commit = max(c.Base, o.Start)
	}
	return o
}

// forgetRecords starts the searches again, as a change of isolation or of the wanted headers needs.
func (c *Clock) forgetRecords() { c.Window, c.SinceBase = Search{}, nil }

// needsArrival reports whether only timestamps can date a wait, because lagwatch did not see it begin.
func (c *Clock) needsArrival() bool { return c.IdleAt == 0 && c.WaitStart == 0 }

// overdue moves the clock on. Call it once the searches have had their answers. began
// and now are the start and the end of the look.
func (c *Clock) overdue(start, horizon int64, began, now Instant) time.Duration {
	work := &c.Window
	if c.SinceBase != nil {
		work = c.SinceBase
	}
	// If retention deleted offsets before they were read, records cannot be told
	// from markers, so they count as records.
	if start <= c.MarkersUntil {
		if c.MarkersUntil = max(c.MarkersUntil, work.From); work.found {
			c.MarkersUntil = work.From
		}
	}

	waits := work.From < horizon && (work.found || horizon > c.MarkersUntil)
	deletedWhileWaiting := c.Noticed != 0 && start > c.MarkersUntil
	if !waits && !deletedWhileWaiting {
		c.IdleAt, c.Noticed, c.WaitStart = began, 0, 0
		return 0
	}

	if c.Noticed == 0 {
		c.Noticed = now
	}
	switch {
	case c.WaitStart != 0:
	case c.IdleAt != 0 && work.exact():
		// The producer's clock is trusted only between lagwatch's own two looks.
		c.WaitStart = min(max(work.stamp, c.IdleAt), c.Noticed)
	case work.exact():
		c.WaitStart = min(work.arrival, c.Noticed)
	}
	return now.Since(c.waitingSince())
}

// unseenWait is the longest that work may have waited, where Overdue is only a lower
// bound for want of a commit time or of the record. Elsewhere it is 0.
func (c *Clock) unseenWait(horizon int64, now Instant) time.Duration {
	const unbounded = time.Duration(math.MaxInt64)
	dated := c.WaitStart != 0 && c.WaitStart < c.Noticed
	switch {
	case c.Noticed == 0 && c.Window.From >= min(horizon, c.MarkersUntil): // nothing waits, or may
		return 0
	case c.Noticed != 0 && (c.IdleAt != 0 || (dated && c.MoveKnown)):
		return 0
	case c.MoveKnown:
		return now.Since(c.Moved)
	case dated:
		return now.Since(c.WaitStart)
	}
	return unbounded
}

// guessWritten estimates from sampled ends when the first waiting record was written, or returns 0.
func (c *Clock) guessWritten(log *LogHistory) Instant {
	if c.SinceBase == nil && c.Still && c.MarkersUntil > c.Window.From {
		// What may be a marker must not grow old enough to raise an alert.
		return c.Window.guessWritten(c.MarkersUntil, log)
	}
	return c.Window.guessWritten(c.Window.From, log)
}

// firstWaiting is the first offset that is, or is taken for, a waiting record.
func (c *Clock) firstWaiting() int64 {
	if c.SinceBase != nil {
		return c.Window.From
	}
	return max(c.Window.From, c.MarkersUntil)
}

// confirmedLost leaves out the offsets that were, or may have been, only markers.
func (c *Clock) confirmedLost(o Offsets) int64 {
	return min(o.Lost(), max(0, o.Start-c.MarkersUntil))
}
