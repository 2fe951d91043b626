// Package cause says why a group is not ok on a topic, and what to do first. It is a pure
// function of what was measured, and says unknown where the evidence does not single out a cause.
package cause

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// evidence is all that is known about one group on one topic.
type evidence struct {
	*signal.Subject
	findings []alerts.Finding // at least one, the highest level first
	brokers  []lag.Broker

	members    int // 0 also for a kind that never has any
	rebalances int // recent ones, if they still keep coming
}

func (e *evidence) where(holds func(*lag.Partition) bool) []*lag.Partition {
	var found []*lag.Partition
	for i := range e.Partitions {
		if e.Partitions[i].Measured() && holds(&e.Partitions[i]) {
			found = append(found, &e.Partitions[i])
		}
	}
	return found
}

func (e *evidence) standing() []*lag.Partition {
	return e.where(e.Standing)
}

// longestWait is the partition whose work has waited longest, or nil when none was measured.
func (e *evidence) longestWait() *lag.Partition {
	var worst *lag.Partition
	for i := range e.Partitions {
		if p := &e.Partitions[i]; p.Measured() && (worst == nil || p.Overdue > worst.Overdue) {
			worst = p
		}
	}
	return worst
}

// moving returns the partitions that made a checkpoint well after the standing ones stopped:
// when a consumer dies, its last commits all fall at about the same time. A partition of a live
// group also counts if it has finished its work since then, and has had no more.
func (e *evidence) moving() []*lag.Partition {
	wait := e.longestWait().Overdue
	return e.where(func(p *lag.Partition) bool {
		if e.Standing(p) || p.Moved == 0 {
			return false
		}
		ago := e.Now.Since(p.Moved)
		return ago < wait/2 || (p.Window == 0 && e.members > 0 && ago <= wait+time.Second)
	})
}

func (e *evidence) othersMove() bool { return len(e.moving()) > 0 }

// allStand reports whether work waits and no partition moves.
func (e *evidence) allStand() bool { return len(e.standing()) > 0 && !e.othersMove() }

// heldUp reports whether work waits for longer than it should.
func (e *evidence) heldUp() bool { return len(e.standing()) > 0 || e.Trend == alerts.FallingBehind }

// commitsArrive reports whether the client commits a standing partition again, with the same offset.
func (e *evidence) commitsArrive() bool {
	return len(e.where(func(p *lag.Partition) bool {
		return e.Standing(p) && p.LastCommit != 0 && e.Now.Since(p.LastCommit) < p.Overdue/2
	})) > 0
}
