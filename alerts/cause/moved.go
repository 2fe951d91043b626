package cause

import (
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the causes of commits that are not where reading would have put them.

// skippedAhead gives way to a worse finding once the group has run again, since that is a new fault.
func skippedAhead(e *evidence) *alerts.Diagnosis {
	leads := func(f alerts.Finding) bool {
		return f.Signal == alerts.OffsetsReset && (f.Level == e.findings[0].Level || e.awaitsStart())
	}
	if !slices.ContainsFunc(e.findings, leads) {
		return nil
	}
	how := map[lag.Mover]string{
		lag.ByOutsider:  "someone moved the commits while the group had no members",
		lag.ByAutoReset: "the consumer's next record had been deleted, and it jumped to the end, as auto.offset.reset=latest does",
		lag.ByUnknown:   "the commits jumped to the end, far faster than the group reads",
	}[e.Reset.By]
	skipped, readable := e.Reset.Skipped(e.Partitions)
	d := diagnosis(alerts.CauseSkippedRecords, "Find out whether that was meant.",
		"At %s, %s: %s skipped, of which %s can still be read. %s", e.clock(e.Reset.At), how, words.Records(skipped), words.Count(readable), e.offsetsBefore())
	if e.deserted() {
		d.NextStep = "The group has no members. Before you start it, find out whether that was meant."
	} else if e.Reset.By == lag.ByAutoReset {
		d.NextStep = `Look for "out of range" in the consumer's log, which gives the offset that it went on from.`
	}
	if readable > 0 {
		e.offerRestore(d, "To go back for them, which also repeats what was read since")
	}
	return d
}

// awaitsStart reports whether the group has been down since its reset, which is the best time to undo one.
func (e *evidence) awaitsStart() bool {
	return e.Reset.Recent(e.Now) && e.deserted() && e.Seen.Membership.Last <= e.Reset.At
}

// mentionReset keeps the offsets from before in view under another cause.
func (e *evidence) mentionReset(d *alerts.Diagnosis) {
	if e.Reset.Recent(e.Now) && !slices.Contains([]alerts.Cause{alerts.CauseSkippedRecords, alerts.CauseReplaying, alerts.CauseRewinding}, d.Cause) {
		d.Evidence += fmt.Sprintf(" Its commits were reset at %s. %s", e.clock(e.Reset.At), e.offsetsBefore())
	}
}

func deletedUnread(e *evidence) *alerts.Diagnosis {
	if !e.found(alerts.RecordsLost) {
		return nil
	}
	return diagnosis(alerts.CauseSkippedRecords, "Raise the topic's retention, and recover the records from their source.",
		"Records were deleted before the group had checkpointed them, so it goes on without them.")
}

// replaying allows for a consumer that takes its partitions in turn: some may stand while it is busy with others.
func replaying(e *evidence) *alerts.Diagnosis {
	repeated, left := e.Reset.Repeated(e.Partitions)
	busy := e.awaitsStart() || slices.ContainsFunc(e.moving, func(p *lag.Partition) bool { return e.Reset.Replays(p) || e.Late(p) })
	if left == 0 || (len(e.standing) > 0 && !busy) || (e.found(alerts.RecordsLost) && !e.Reset.Recent(e.Now)) {
		return nil
	}
	progress, next := "when it will be done is not known yet", "If that was meant, let it run."
	switch {
	case e.deserted():
		progress, next = "the group has no members", "If that was meant, start the consumer."
	case e.CommitRate > 0:
		progress = fmt.Sprintf("at %s that takes %s", words.Rate(e.CommitRate), words.Duration(lag.Seconds(float64(left)/e.CommitRate)))
	}
	d := diagnosis(alerts.CauseReplaying, next, "At %s the commits were moved back, so %s will be processed again: %s to go, and %s. %s",
		e.clock(e.Reset.At), words.Records(repeated), words.Count(left), progress, e.offsetsBefore())
	e.offerRestore(d, "To put them back where they were")
	return d
}

func (e *evidence) offsetsBefore() string {
	return "Before, partition " + listed(e.Reset.Moves, func(m lag.Move) string { return fmt.Sprintf("%d was at %d", m.Partition, m.From) }) + "."
}

func rewinding(e *evidence) *alerts.Diagnosis {
	r := &e.Reader.Flow.Rewinds
	byHand := e.Reset != nil && e.Reset.By == lag.ByOutsider && e.Reset.At >= r.At
	if !r.Repeated(alerts.RewindsFrom, e.Now) || byHand || e.Trend == alerts.Stalled {
		return nil
	}
	return diagnosis(alerts.CauseRewinding, "Look for a retry loop that seeks back, or for two applications that share this group id.",
		"The commit on partition %d has gone back %s, between offsets %d and %d.", r.Partition, times(r.Count), r.Low, r.High)
}

func commitPastEnd(e *evidence) *alerts.Diagnosis {
	if e.findings[0].Signal != alerts.CommitAhead {
		return nil
	}
	p := &e.Partitions[e.findings[0].Partition]
	return diagnosis(alerts.CauseCommitPastEnd, "Stop the group, and reset it to where it should resume.",
		"The commit on partition %d is %d and the log ends at %d: the log was truncated or restored, or the offsets are another cluster's. "+
			"A consumer that starts now goes by auto.offset.reset; one that starts once the log has passed %d skips the next %s.",
		p.ID, p.Commit, p.End, p.Commit, words.Records(p.Ahead()))
}
