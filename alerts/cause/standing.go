package cause

import (
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the causes of partitions that do not move.

func neverCommitted(e *evidence) *alerts.Diagnosis {
	reads := e.members > 0 || e.rebalances >= alerts.RebalancesFrom // between two rounds of a crash loop it has no members
	if !reads || e.Group.ReportedLag != nil || len(e.measured) == 0 || slices.ContainsFunc(e.measured, (*lag.Partition).Committed) {
		return nil
	}
	return diagnosis(alerts.CauseNeverCommitted,
		"Look in its log for a failure on the first record. If it keeps its place elsewhere, give it an override with max_level: off.",
		"Members read this topic, or try to, and have never committed on it; the consumer may keep its place elsewhere.")
}

// crashLoop needs a commit that stands through it all: either no member survives, again
// and again, or one partition stands alone while members come and go.
func crashLoop(e *evidence) *alerts.Diagnosis {
	if len(e.standing) == 0 {
		return nil
	}
	p, m := e.standing[0], &e.Seen.Membership
	before := func(at lag.Instant) bool { return at < e.waitStart(p) }
	restarts := len(m.Turnovers) == lag.KeptTurnovers && !slices.ContainsFunc(m.Turnovers, before) &&
		e.Now.Since(m.Turnovers[lag.KeptTurnovers-1]) <= lag.RebalanceWindow
	alone := len(e.standing) == 1 && len(e.moving) > 0
	if churns := alone && e.rebalances >= alerts.RebalancesFrom && !before(m.Recent[e.rebalances-alerts.RebalancesFrom]); !restarts && !churns {
		return nil
	}
	d := diagnosis(alerts.CauseCrashLoop, "Read the consumer's log from before a restart, for a record that fails or outlasts max.poll.interval.ms.",
		"Members keep leaving and starting again, and none gets past offset %d of partition %d, which has waited since %s.", e.waitsAt(p), p.ID, e.waitingSince())
	if len(e.measured) == 1 || e.singledOut() {
		e.offerSkip(d, p)
	} else if len(e.standing) > 1 {
		d.Evidence += fmt.Sprintf(" The record at fault may also be on %s.", partitionsNamed(e.standing[1:]))
	}
	return d
}

// singledOut reports whether the consumer got on with every partition but the one that has stood longest.
func (e *evidence) singledOut() bool {
	outlasted := e.outlasted(e.standing[0])
	passed := func(p *lag.Partition) bool { return slices.Contains(outlasted, p) }
	return all(e.standing[1:], passed) && all(e.moving, e.keptUp)
}

func rebalancing(e *evidence) *alerts.Diagnosis {
	if e.rebalances < alerts.RebalancesFrom || (len(e.standing) == 0 && e.Trend != alerts.FallingBehind) {
		return nil
	}
	return diagnosis(alerts.CauseRebalancing,
		"Find the member that keeps leaving: look for restarts, or for work that takes longer than max.poll.interval.ms.",
		"The group rebalanced %d times in the last 10 minutes.", e.rebalances)
}

// stuckMember needs two partitions: with one, a bad record explains it as well.
func stuckMember(e *evidence) *alerts.Diagnosis {
	if len(e.standing) < 2 || len(e.moving) == 0 {
		return nil
	}
	owner := e.standing[0].Owner
	if !all(e.standing, heldBy(owner)) || slices.ContainsFunc(e.moving, heldBy(owner)) {
		return nil
	}
	return diagnosis(alerts.CauseStuckMember, "Take a thread dump of that member, then restart it.",
		"All %d waiting partitions of %s have stood since %s, and no others have.", len(e.standing), member(owner), e.waitingSince())
}

// stuckPartition holds on once the members are gone, since the operator stops them to skip the record.
func stuckPartition(e *evidence) *alerts.Diagnosis {
	if len(e.standing) == 0 {
		return nil
	}
	p, verb, others := e.standing[0], "stands while others move", len(e.moving) > 0
	stuck := len(e.standing)
	if e.deserted() {
		stuck -= len(where(e.outlasted(p), e.stands))
		verb, others = "stood while others moved, and now the group has no members", len(e.outlasted(p)) > 0 || (others && stuck == 1)
	} else if stuck > 1 {
		verb = "stand while others move"
	}
	if !others {
		return nil
	}
	d := diagnosis(alerts.CauseStuckPartition, "Look in the consumer's log for that offset.",
		"%d of %d partitions %s: partition %d has waited at offset %d since %s.", stuck, len(e.Partitions), verb, p.ID, e.waitsAt(p), e.waitingSince())
	if p.Owner != nil {
		d.NextStep = fmt.Sprintf("Look for that offset in the log of %s.", member(p.Owner))
	}
	mayHang := p.Owner != nil && !slices.ContainsFunc(e.moving, heldBy(p.Owner)) && e.Seen.Membership.Last <= e.waitStart(p)
	switch {
	case mayHang:
		d.NextStep += " It reads no other partition, so it may simply hang: take a thread dump, and restart it."
	case e.singledOut():
		e.offerSkip(d, p)
	}
	return d
}

func stopped(e *evidence) *alerts.Diagnosis {
	m := &e.Seen.Membership
	if e.members != 0 || len(e.standing) == 0 || (!e.deserted() && (len(e.moving) > 0 || e.commitsArrive())) {
		return nil
	}
	d := diagnosis(alerts.CauseStopped, "Check that the job runs, and that its checkpoints succeed.",
		"The group has no members, and work has waited with no checkpoint since %s.", e.waitingSince())
	if m.HadMembers && m.EmptySince != 0 {
		d = diagnosis(alerts.CauseStopped, "Start the consumer, and find out from its log why it stopped.", "The group has had no members since %s.", e.since(m.EmptySince))
	}
	if overtaken := where(e.measured, isOvertaken); len(overtaken) > 0 {
		d.NextStep = "Retention has passed its commit on " + partitionsNamed(overtaken) +
			", so auto.offset.reset=latest would also skip all that is left. Find out why it stopped, and reset it before you start it."
		e.offerStart(d, overtaken...)
	}
	return d
}

func notCommitting(e *evidence) *alerts.Diagnosis {
	if !e.allStand() || (e.members <= 0 && !e.commitsArrive()) {
		return nil
	}
	who := "The client is there"
	if e.members > 0 {
		who = "The group has " + words.Counted(e.members, "member")
	}
	d := diagnosis(alerts.CauseNotCommitting, "Look in the consumer's log for failed commits; if there are none, take a thread dump.",
		"%s, but no partition has moved since %s: the consumer has hung, or its commits are failing.", who, e.waitingSince())
	if e.commitsArrive() {
		d.Evidence = fmt.Sprintf("%s and commits still arrive, but no partition has moved since %s, as when processing hangs or retries a record.", who, e.waitingSince())
		d.NextStep = "Look in the consumer's log for a record that fails; if there is none, take a thread dump."
	}
	e.offerStart(d, where(e.standing, isOvertaken)...)
	return d
}

func openTransaction(e *evidence) *alerts.Diagnosis {
	held := where(e.measured, func(p *lag.Partition) bool { return p.Window == 0 && p.OpenTransaction > 0 })
	named := slices.IndexFunc(held, func(p *lag.Partition) bool {
		return slices.ContainsFunc(e.findings, func(f alerts.Finding) bool { return f.Partition == p.ID })
	})
	if named < 0 {
		return nil
	}
	return diagnosis(alerts.CauseOpenTransaction, "Restart its producer. Abort the transaction only if kafka-transactions.sh find-hanging lists it.",
		"The commit on partition %d rests at the last stable offset, which an open transaction has held back for %s.",
		held[named].ID, words.Duration(held[named].OpenTransaction))
}

func commitsLastRead(e *evidence) *alerts.Diagnosis {
	if !e.RestsOnLastRead {
		return nil
	}
	return diagnosis(alerts.CauseCommitsLastRead, "Make the client commit that offset plus one; until then each restart repeats a record.",
		"Each idle partition rests exactly one record behind, and moves when more arrive: the client commits the last offset read.")
}
