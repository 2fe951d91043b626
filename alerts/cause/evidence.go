// Package cause says why a group is not ok on a topic, and what to do first. It is a pure
// function of what was measured, and says unknown where the evidence does not single out a cause.
package cause

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// evidence is all that is known about one group on one topic.
type evidence struct {
	*signal.Subject
	findings []alerts.Finding // the highest level first; only replaying is asked where there are none
	brokers  []lag.Broker

	members    int // 0 also for a kind that never has any
	rebalances int // recent ones, if they still keep coming

	measured []*lag.Partition
	standing []*lag.Partition // the longest wait first
	moving   []*lag.Partition // since the standing ones stopped
	behind   []*lag.Partition // late, and not standing
	keepUp   []*lag.Partition // neither standing nor behind
	delay    time.Duration    // the worst
}

func (e *evidence) sortPartitions() {
	for i := range e.Partitions {
		if p := &e.Partitions[i]; p.Measured() {
			e.measured, e.delay = append(e.measured, p), max(e.delay, p.Delay)
		}
	}
	for _, p := range e.measured {
		switch {
		case e.stands(p):
			e.standing = append(e.standing, p)
		case e.Late(p) && p.Delay >= share(alerts.BehindShare, e.delay):
			e.behind = append(e.behind, p)
		default:
			e.keepUp = append(e.keepUp, p)
		}
	}
	slices.SortStableFunc(e.standing, func(a, b *lag.Partition) int { return cmp.Compare(e.Stood(b), e.Stood(a)) })
	if len(e.standing) > 0 {
		e.moving = where(e.measured, e.moves)
	}
}

// stands leaves out a partition that creeps: it was late long before this wait, which its pace explains.
func (e *evidence) stands(p *lag.Partition) bool {
	stood := e.Stood(p)
	if p.Window == 0 || stood < e.stallAfter() {
		return false
	}
	if p.CommitRate <= 0 || stood >= share(alerts.MovedWithin, p.Delay) || e.deserted() {
		return true
	}
	wasSlow := p.CommitRate < alerts.SlowerBelow*e.written(p)
	return stood.Seconds()*p.CommitRate >= alerts.CreepRecords && (!wasSlow || e.found(alerts.CheckpointOverdue))
}

// stallAfter is shorter than the wait that raises an alert, since it only has to explain one.
func (e *evidence) stallAfter() time.Duration {
	unusual := alerts.UnusualWaits * e.Usual.LastWait
	if e.inRuns() {
		unusual = e.LateAfter
	}
	return min(e.StallAfter, max(alerts.RestFrom, unusual))
}

// inRuns tells a group that works for a while and then rests, so that its pace at one moment says little.
func (e *evidence) inRuns() bool {
	u := &e.Usual
	return u.Job || (u.Kind != baseline.HeldBack && u.Wait >= alerts.RestFrom && u.LastWait < share(alerts.MovedWithin, u.Wait))
}

// moves also holds for a partition of a live group that has finished its work, and has had no more.
func (e *evidence) moves(p *lag.Partition) bool {
	wait, ago := e.Stood(e.standing[0]), e.Now.Since(movedAt(p))
	finished := p.Window == 0 && e.members > 0 && ago <= wait+time.Second
	return !e.stands(p) && movedAt(p) != 0 && (ago < share(alerts.MovedWithin, wait) || finished)
}

// outlasted returns the partitions that went on keeping up for long after p stood, even if they have stopped since.
func (e *evidence) outlasted(p *lag.Partition) []*lag.Partition {
	return where(e.measured, func(other *lag.Partition) bool {
		return other != p && movedAt(other).Since(e.waitStart(p)) >= e.stallAfter() && e.keptUp(other)
	})
}

// keptUp reports whether the partition's last commit left no backlog.
func (e *evidence) keptUp(p *lag.Partition) bool {
	delay := p.Delay
	if p.DelayAtLeast {
		delay = max(delay, p.Age)
	}
	return delay-e.Now.Since(movedAt(p)) <= max(e.LateAfter, e.stallAfter())
}

// movedAt allows for a single look, in which a commit's time is known without its offset's if it has moved on meanwhile.
func movedAt(p *lag.Partition) lag.Instant { return cmp.Or(p.Moved, p.LastCommit) }

func (e *evidence) waitStart(p *lag.Partition) lag.Instant { return e.Now.Add(-e.Stood(p)) }

// deserted reports whether the members that the group reads with have all gone.
func (e *evidence) deserted() bool { return e.members == 0 && e.Seen.Membership.Joins(e.Group) }

// allStand reports whether work waits and no partition moves.
func (e *evidence) allStand() bool { return len(e.standing) > 0 && len(e.moving) == 0 }

// commitsArrive reports whether the client commits a standing partition again, with the same offset.
func (e *evidence) commitsArrive() bool {
	return slices.ContainsFunc(e.standing, func(p *lag.Partition) bool {
		return p.LastCommit != 0 && e.Now.Since(p.LastCommit) < share(alerts.MovedWithin, e.Stood(p))
	})
}

func (e *evidence) found(signals ...alerts.Signal) bool {
	return slices.ContainsFunc(e.findings, func(f alerts.Finding) bool { return slices.Contains(signals, f.Signal) })
}

func where(partitions []*lag.Partition, holds func(*lag.Partition) bool) []*lag.Partition {
	return slices.DeleteFunc(slices.Clone(partitions), func(p *lag.Partition) bool { return !holds(p) })
}

func all(partitions []*lag.Partition, holds func(*lag.Partition) bool) bool {
	return !slices.ContainsFunc(partitions, func(p *lag.Partition) bool { return !holds(p) })
}

func heldBy(owner *lag.Owner) func(*lag.Partition) bool {
	return func(p *lag.Partition) bool { return owner != nil && p.Owner != nil && *p.Owner == *owner }
}

func share(part float64, whole time.Duration) time.Duration {
	return time.Duration(part * float64(whole))
}
