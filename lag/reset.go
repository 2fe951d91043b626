package lag

import (
	"slices"
	"time"
)

const (
	// ResetNotice is how long a reset is news. Another one within that time adds to it.
	ResetNotice = time.Hour
	// resetKept is how long the offsets from before are kept: Kafka's default retention.
	resetKept = 7 * 24 * time.Hour
)

// Reset says how a group's commits on a topic were moved other than by reading.
// Once made it is never changed, so snapshots share it.
type Reset struct {
	At    Instant
	By    Mover
	Moves []Move // by partition; only those that moved
}

// Mover is who moved the commits.
type Mover string

// The movers.
const (
	ByOutsider  Mover = "outsider"          // not a member, as with kafka-consumer-groups
	ByAutoReset Mover = "auto.offset.reset" // the consumer, whose next record had been deleted
	ByUnknown   Mover = "unknown"
)

// Move is one partition of a Reset.
type Move struct {
	Partition int32
	From, To  int64 // committing From undoes it
	Skipped   int64 // offsets that were never read; 0 for a move back
}

// Skipped is how many offsets were never read, and how many of those are still in the log.
func (r *Reset) Skipped(partitions []Partition) (skipped, readable int64) {
	for _, m := range r.moves() {
		skipped = Sum(skipped, m.Skipped)
		if int(m.Partition) < len(partitions) {
			readable = Sum(readable, m.readable(partitions[m.Partition].Start))
		}
	}
	return skipped, readable
}

// Repeated is how many offsets are processed again, and how many of those are still to come.
func (r *Reset) Repeated(partitions []Partition) (repeated, left int64) {
	for _, m := range r.moves() {
		repeated = Sum(repeated, distance(m.To, m.From))
		if int(m.Partition) < len(partitions) && r.Replays(&partitions[m.Partition]) {
			left = Sum(left, distance(partitions[m.Partition].Resume(), m.From))
		}
	}
	return repeated, left
}

// Replays reports whether the partition has yet to get back to where it was.
func (r *Reset) Replays(p *Partition) bool {
	m, found := r.moveOf(p.ID)
	return found && m.To < m.From && p.Measured() && p.Resume() < min(m.From, p.End)
}

// Recent reports whether the reset is still news. Like the methods above, it takes nil for no reset.
func (r *Reset) Recent(now Instant) bool { return r != nil && now.Since(r.At) < ResetNotice }

func (r *Reset) moves() []Move {
	if r == nil {
		return nil
	}
	return r.Moves
}

func (r *Reset) moveOf(partition int32) (Move, bool) {
	i, found := slices.BinarySearchFunc(r.moves(), partition, func(m Move, id int32) int { return int(m.Partition - id) })
	if !found {
		return Move{}, false
	}
	return r.Moves[i], true
}

func (m Move) readable(start int64) int64 { return min(m.Skipped, distance(start, m.To)) }

// extend adds a jump to the partition's last move, so that a second reset keeps the
// offsets from before the first, and a reset back to them undoes it.
func (r *Reset) extend(s *step, by Mover, now Instant) (_ Move, remains bool) {
	m, found := r.moveOf(s.partition)
	switch returns := s.Commit < m.To; {
	case found && m.Skipped > 0 && (returns || r.Recent(now)):
	case found && s.from < m.From: // it is still replaying
	case s.from > s.End: // the log was truncated, so there is nothing to go back to
		return Move{}, false
	default:
		m = Move{Partition: s.partition, From: s.from}
	}

	switch {
	case s.Commit > s.from:
		m.Skipped = Sum(m.Skipped, distance(max(s.firstWaiting, m.From), min(s.Commit, s.End)))
	case by != ByOutsider && s.Commit < m.From+(m.To-m.From)/2:
		m.Skipped = 0 // it was put back, and has read on since
	default:
		m.Skipped = min(m.Skipped, distance(m.From, s.Commit))
	}
	m.To = s.Commit
	return m, m.To < m.From || m.readable(s.Start) > 0
}
