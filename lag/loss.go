package lag

import (
	"time"
)

// lossRemembered is how long skipped records stay a finding. A consumer that was reset
// leaves no trace in its offsets, and the alert must last until somebody has seen it.
const lossRemembered = 15 * time.Minute

// Loss counts the records that a live consumer was reset past.
//
// When the log start passes a commit and the commit moves too, both between two looks, the
// records were either skipped, or read and then trimmed. Only the consumer's pace tells which.
type Loss struct {
	Total     int64
	Recent    int64
	At        Instant
	Partition int

	// At most one is set: the start last moved right behind the commit, or on its own.
	Trimmed   bool
	Retention bool
}

// observe takes a commit that moved forward at the given time, and returns how many records it skipped.
func (l *Loss) observe(id int, before *Clock, now Offsets, log *LogHistory, did *moves, at Instant) int64 {
	if did.trims || now.Start < 0 {
		return 0
	}
	moved := float64(now.Commit - before.Commit)
	expected := float64(before.Pace.Rate) * at.Since(before.Moved).Seconds()
	if before.Pace.Moves == 0 {
		expected = 0
	}

	// A trim never passes the commit. If the last look saw that, there is no doubt about the deletion.
	seenDeleted := before.Pace.Overtaken
	factor := 4.0
	if l.Retention || seenDeleted {
		factor = 2
	}
	jumped := now.Start > before.Commit+maxMarkerGap && now.Commit >= now.Start && moved > factor*expected+maxMarkerGap
	working := before.Pace.Moves > 0 && at.Since(before.Moved) < lossRemembered
	flatOut := before.Pace.Moves >= 2 && float64(before.Pace.Backlog) > expected && !l.Trimmed
	couldNotHaveRead := (seenDeleted && (did.live || working)) || flatOut
	if !jumped || !couldNotHaveRead {
		l.classify(before, now, log, did.elapsed)
		return 0
	}

	skipped := min(now.Start-before.Commit, int64(moved-expected))
	l.Recent = l.Lately(at) + skipped
	l.Total += skipped
	l.At, l.Partition, l.Trimmed, l.Retention = at, id, false, true
	return skipped
}

// classify notes who moves the log start. It sees a start that moved since the commit last did.
func (l *Loss) classify(before *Clock, now Offsets, log *LogHistory, cycle time.Duration) {
	if movedAt := log.Deletion.MovedAt; movedAt == 0 || movedAt < before.Moved || !before.MoveSeen {
		return
	}
	const trimWithin = 2 * time.Minute
	moved := float64(now.Commit - before.Commit)
	near := max(2*moved, float64(before.Pace.Rate)*(trimWithin+cycle).Seconds())
	switch behind := float64(now.Commit - now.Start); {
	case behind < 0 || behind > near:
		l.Trimmed, l.Retention = false, true
	case !l.Retention || float64(now.Lag()) <= moved:
		l.Trimmed, l.Retention = true, false
	}
}

// Lately is how many records were skipped, while that is recent enough to report.
func (l *Loss) Lately(now Instant) int64 {
	if now.Since(l.At) >= lossRemembered {
		return 0
	}
	return l.Recent
}
