// Package lag says what is true of consumers. A Source gives a Reading; a Meter takes a run of
// them, and measures lag, replay windows, waits, rates and loss. The package does no I/O and
// takes the time as an argument, so weeks replay in seconds.
//
// Every count is a distance in offsets, which is at least the number of
// records: compaction, aborted transactions and their markers leave gaps.
package lag

// NoCommit is the Commit of a partition that the group has never committed.
// Any negative commit means the same.
const NoCommit = -1

// Offsets is one group's place in one partition.
type Offsets struct {
	Start  int64 // the oldest offset that retention has kept
	Stable int64 // the end of what transactions have decided
	End    int64 // the high watermark
	Commit int64 // the next offset that the group reads after a restart
}

// Committed reports whether the group has a commit here.
func (o Offsets) Committed() bool { return o.Commit >= 0 }

// Lag is End − Commit and never negative. With no commit, every record that
// still exists is unread.
func (o Offsets) Lag() int64 {
	if !o.Committed() {
		return distance(o.Start, o.End)
	}
	return distance(o.Commit, o.End)
}

// Lost is how many offsets were deleted before the group checkpointed them.
func (o Offsets) Lost() int64 {
	if !o.Committed() {
		return 0
	}
	return distance(o.Commit, o.Start)
}

// Ahead is how far the commit lies past the end. The group will skip as many.
func (o Offsets) Ahead() int64 { return distance(o.End, o.Commit) }

// Resume is the first offset that a restart can be handed.
func (o Offsets) Resume() int64 { return max(o.Commit, o.Start, 0) }

// Horizon is the offset at which a consumer of the given isolation stops.
func (o Offsets) Horizon(isolation Isolation) int64 {
	if isolation == ReadUncommitted {
		return o.End
	}
	return min(o.Stable, o.End)
}

// Window is the replay window: the offsets from the first deliverable record
// up to the horizon. Where that record is unknown, pass Resume for an upper bound.
func (o Offsets) Window(firstDeliverable int64, isolation Isolation) int64 {
	return distance(max(firstDeliverable, o.Resume()), o.Horizon(isolation))
}

// Isolation is a consumer's isolation.level.
type Isolation uint8

// ReadCommitted consumers skip aborted records and stop at an open
// transaction. ReadUncommitted consumers are handed both.
const (
	ReadCommitted Isolation = iota
	ReadUncommitted
)

func distance(from, to int64) int64 {
	from = max(from, 0)
	if to <= from {
		return 0
	}
	return to - from
}
