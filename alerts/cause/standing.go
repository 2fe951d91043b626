package cause

import (
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the causes of partitions that do not move.

// rebalancesFrom is below the bound of a storm, since it only has to explain another alert.
const rebalancesFrom = 3

func neverCommitted(e *evidence) *alerts.Diagnosis {
	reads := e.members > 0 || e.rebalances >= rebalancesFrom // between two rounds of a crash loop it has no members
	if !reads || e.Group.ReportedLag != nil || e.longestWait() == nil || len(e.where(func(p *lag.Partition) bool { return p.Committed() })) > 0 {
		return nil
	}
	return diagnosis(alerts.CauseNeverCommitted,
		"Look in its log for a failure on the first record. If it keeps its place elsewhere, give it an override with max_level: off.",
		"Members read this topic, or try to, and have never committed on it; the consumer may keep its place elsewhere.")
}

func rebalancing(e *evidence) *alerts.Diagnosis {
	if e.rebalances < rebalancesFrom || !e.heldUp() {
		return nil
	}
	return diagnosis(alerts.CauseRebalancing,
		"Find the member that keeps leaving: look for restarts, or for work that takes longer than max.poll.interval.ms.",
		"The group rebalanced %d times in the last 10 minutes.", e.rebalances)
}

// stuckMember needs two partitions: with one, a bad record explains it as well.
func stuckMember(e *evidence) *alerts.Diagnosis {
	standing := e.standing()
	if len(standing) < 2 || standing[0].Owner == nil || !e.othersMove() {
		return nil
	}
	owner := standing[0].Owner
	its := func(p *lag.Partition) bool { return p.Owner != nil && *p.Owner == *owner }
	if slices.ContainsFunc(e.moving(), its) || slices.ContainsFunc(standing, func(p *lag.Partition) bool { return !its(p) }) {
		return nil
	}
	return diagnosis(alerts.CauseStuckMember, "Take a thread dump of that member, then restart it.",
		"All %d waiting partitions of %s have stood since %s, and no others have.", len(standing), member(owner), e.waitingSince())
}

func stuckPartition(e *evidence) *alerts.Diagnosis {
	standing := e.standing()
	if len(standing) == 0 || !e.othersMove() {
		return nil
	}
	p, verb := e.longestWait(), "stand"
	if len(standing) == 1 {
		verb = "stands"
	}
	d := diagnosis(alerts.CauseStuckPartition, "Look in the consumer's log for that offset.",
		"%d of %d partitions %s while others move: partition %d has waited at offset %d since %s.",
		len(standing), len(e.Partitions), verb, p.ID, p.FirstWaiting, e.waitingSince())
	if p.Owner != nil {
		d.NextStep = fmt.Sprintf("Look for that offset in the log of %s.", member(p.Owner))
	}
	e.offerSkip(d, p)
	return d
}

func stopped(e *evidence) *alerts.Diagnosis {
	if e.members != 0 || !e.allStand() || (!e.Seen.Membership.HadMembers && e.commitsArrive()) {
		return nil
	}
	const restart = "Start the consumer, and find out from its log why it stopped."
	if e.Seen.Membership.HadMembers && e.Seen.Membership.EmptySince != 0 {
		return diagnosis(alerts.CauseStopped, restart, "The group has had no members since %s.", e.since(e.Seen.Membership.EmptySince))
	}
	return diagnosis(alerts.CauseStopped, "Check that the job runs, and that its checkpoints succeed.",
		"The group has no members, and work has waited with no checkpoint since %s.", e.waitingSince())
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
		"%s, but no partition has moved since %s; a hang and failing commits look alike, unless re-delivery is known.", who, e.waitingSince())
	if e.commitsArrive() {
		d.Evidence = fmt.Sprintf("%s and commits still arrive, but no partition has moved since %s, as when processing hangs or retries a record.", who, e.waitingSince())
		d.NextStep = "Look in the consumer's log for a record that fails; if there is none, take a thread dump."
		if len(e.standing()) == 1 {
			e.offerSkip(d, e.longestWait())
		}
	}
	return d
}

func openTransaction(e *evidence) *alerts.Diagnosis {
	held := e.where(func(p *lag.Partition) bool { return p.Window == 0 && p.OpenTransaction > 0 })
	named := slices.IndexFunc(held, func(p *lag.Partition) bool {
		return slices.ContainsFunc(e.findings, func(f alerts.Finding) bool { return f.Partition == p.ID })
	})
	if named < 0 {
		return nil
	}
	return diagnosis(alerts.CauseOpenTransaction, "Find the producer with kafka-transactions.sh find-hanging, and restart it or abort its transaction.",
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
