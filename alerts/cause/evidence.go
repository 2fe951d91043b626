// Package cause says why a group is not ok on a topic, and what to do first. It is a pure
// function of what was measured, and says unknown where the evidence does not single out a cause.
package cause

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Evidence is all that is known about one group on one topic.
type Evidence struct {
	Now          time.Time
	Group, Topic string
	Findings     []alerts.Finding // at least one, the highest level first

	// Server is a broker's address. It is empty unless kafka-consumer-groups can move the group's commits.
	Server string

	Members      int       // negative when unknown; 0 also for a kind that never has any
	HadMembers   bool      // since lagwatch first saw the group
	EmptySince   time.Time // when the last of them was seen to be gone
	Rebalances   int       // within alerts.RebalanceWindow, if they still keep coming
	CommitsShown bool      // the kind has commits, as a share group has not

	Trend                 alerts.Trend
	WriteRate, CommitRate float64 // offsets a second; 0 when unknown
	Drain, Headroom       *time.Duration

	Rewind          *Rewind // nil unless the commit keeps going back
	RestsOnLastRead bool
	LeftToRestore   int64
	Restoring       bool // LeftToRestore falls
	Connector       *Connector

	Partitions []Partition // those that were measured
}

// Partition is the evidence about one partition.
type Partition struct {
	ID           int32
	Committed    bool
	FirstWaiting int64
	Waiting      int64
	Overdue      time.Duration
	Standing     bool // work has waited far longer than usual
	Behind       bool // the delay is more than the usual wait explains
	WriteRate    float64

	Moved, LastCommit time.Time // zero when unknown

	HeldBack time.Duration // for how long the commit has rested at an open transaction
	Owner    *Member
}

// Member is a member of the group.
type Member struct {
	ClientID, Host, MemberID string
}

// Rewind is the range that a commit goes over again and again.
type Rewind struct {
	Partition int
	Low, High int64
	Times     int
}

// Connector is the state of the Kafka Connect connector that runs the group.
type Connector struct {
	Name, State           string
	Tasks, Failed, Paused int
}

func (e *Evidence) where(holds func(*Partition) bool) []*Partition {
	var found []*Partition
	for i := range e.Partitions {
		if holds(&e.Partitions[i]) {
			found = append(found, &e.Partitions[i])
		}
	}
	return found
}

func (e *Evidence) standing() []*Partition {
	return e.where(func(p *Partition) bool { return p.Standing })
}

// longestWait is the partition whose work has waited longest, or nil when none was measured.
func (e *Evidence) longestWait() *Partition {
	var worst *Partition
	for i := range e.Partitions {
		if p := &e.Partitions[i]; worst == nil || p.Overdue > worst.Overdue {
			worst = p
		}
	}
	return worst
}

// moving returns the partitions that made a checkpoint well after the standing ones stopped:
// when a consumer dies, its last commits all fall at about the same time. A partition of a live
// group also counts if it has finished its work since then, and has had no more.
func (e *Evidence) moving() []*Partition {
	wait := e.longestWait().Overdue
	return e.where(func(p *Partition) bool {
		if p.Standing || p.Moved.IsZero() {
			return false
		}
		ago := e.Now.Sub(p.Moved)
		return ago < wait/2 || (p.Waiting == 0 && e.Members > 0 && ago <= wait+time.Second)
	})
}

func (e *Evidence) othersMove() bool { return len(e.moving()) > 0 }

// allStand reports whether work waits and no partition moves.
func (e *Evidence) allStand() bool { return len(e.standing()) > 0 && !e.othersMove() }

// heldUp reports whether work waits for longer than it should.
func (e *Evidence) heldUp() bool { return len(e.standing()) > 0 || e.Trend == alerts.FallingBehind }

// commitsArrive reports whether the client commits a standing partition again, with the same offset.
func (e *Evidence) commitsArrive() bool {
	return len(e.where(func(p *Partition) bool {
		return p.Standing && !p.LastCommit.IsZero() && e.Now.Sub(p.LastCommit) < p.Overdue/2
	})) > 0
}
