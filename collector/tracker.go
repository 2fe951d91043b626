package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// maxMarkerGap is the widest unread gap that may hold only transaction markers.
const maxMarkerGap = 10

// tracker follows one group on one partition for as long as its commit stands
// still, and keeps the clock of checkpoint overdue.
type tracker struct {
	commit     int64
	advanced   instant // when the commit took its value, or the latest that it can have
	lastCommit instant

	base     int64 // work waits from here: the commit, or the end as first seen
	harmless int64 // from base up to here there are, or may be, only markers

	window scan
	fresh  *scan // with no commit, the search from base, since older records do not wait

	idleAt    instant // the last time that nothing waited
	noticed   instant // the first time that something did; 0 while nothing does
	waitStart instant // 0 until the first waiting record's timestamp is known

	seen     bool
	anchored bool // base is set
	still    bool // the commit was the same a cycle ago
}

// learnCommit returns how far the commit has moved forward. lookedAt is when
// the group's commits were read before.
func (t *tracker) learnCommit(c Commit, lookedAt, now instant) (forward int64) {
	c.Offset = max(c.Offset, lag.NoCommit)
	t.still = t.seen && c.Offset == t.commit
	if !t.still {
		before := *t
		*t = tracker{seen: true, commit: c.Offset, advanced: now}
		// A commit that is merely seen for the first time is not a fresh one.
		if before.seen && c.Offset >= 0 {
			t.lastCommit, t.idleAt = now, lookedAt
			if before.commit >= 0 {
				forward = max(0, c.Offset-before.commit)
			}
		}
	}
	if c.Offset >= 0 && !c.Time.IsZero() {
		t.lastCommit = instantOf(c.Time)
	}
	if c.Offset >= 0 && !c.Advanced.IsZero() {
		t.advanced = min(t.advanced, instantOf(c.Advanced))
	}
	return forward
}

// learnLog sets where the searches for the first waiting record start.
func (t *tracker) learnLog(o lag.Offsets, h *habits) {
	switch {
	case !o.Committed() && (!t.anchored || o.End < t.base):
		t.base, t.harmless = o.End, o.End
	case !t.anchored:
		t.base, t.harmless = o.Commit, o.Commit
		if horizon := o.Horizon(h.isolation); horizon > o.Commit && horizon-o.Commit <= maxMarkerGap {
			t.harmless = horizon
		}
	}
	t.anchored = true

	t.window.narrow(t.asRead(o, h).Resume(), o.End)
	if !o.Committed() && !h.startsAtLatest {
		if t.fresh == nil {
			t.fresh = &scan{}
		}
		t.fresh.narrow(max(t.base, o.Start), o.End)
	}
}

// asRead puts a group that starts at the latest offset where it started.
func (t *tracker) asRead(o lag.Offsets, h *habits) lag.Offsets {
	if !o.Committed() && h.startsAtLatest {
		o.Commit = max(t.base, o.Start)
	}
	return o
}

func (t *tracker) forgetRecords() { t.window, t.fresh = scan{}, nil }

// overdue moves the clock on, once the scans know what they can.
func (t *tracker) overdue(start, horizon int64, began, now instant) time.Duration {
	work := &t.window
	if t.fresh != nil {
		work = t.fresh
	}
	// Offsets that were deleted unread stay suspect, whatever follows them.
	if start <= t.harmless {
		if t.harmless = max(t.harmless, work.clear); work.first != nil {
			t.harmless = work.first.Offset
		}
	}

	waits := work.clear < horizon && (work.first != nil || horizon > t.harmless)
	deletedWhileWaiting := t.noticed != 0 && start > t.harmless
	if !waits && !deletedWhileWaiting {
		t.idleAt, t.noticed, t.waitStart = began, 0, 0
		return 0
	}

	if t.noticed == 0 {
		t.noticed = now
	}
	if t.waitStart == 0 && work.exact() {
		// The producer's clock is trusted only as far as lagwatch's looks allow.
		t.waitStart = min(max(instantOf(work.first.Time), t.idleAt, 1), t.noticed)
	}
	if t.waitStart == 0 {
		return now.since(max(t.advanced, t.noticed))
	}
	return now.since(max(t.advanced, t.waitStart))
}

// confirmedLost leaves out the offsets that were, or may have been, only markers.
func (t *tracker) confirmedLost(o lag.Offsets) int64 {
	return min(o.Lost(), max(0, o.Start-t.harmless))
}
