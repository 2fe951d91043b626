package alerts

import "time"

// Trend is which way a backlog goes, from checkpoint to checkpoint.
type Trend string

// The trends. The empty Trend is not known yet.
const (
	Steady        Trend = "steady"
	FallingBehind Trend = "falling_behind"
	CatchingUp    Trend = "catching_up"
	Stalled       Trend = "stalled"
)

// Cause names why a group is not ok on a topic.
type Cause string

// The causes. Each has a section in the runbook.
const (
	CauseUnknown         Cause = "unknown"
	CauseReplaced        Cause = "replaced"
	CauseStopped         Cause = "stopped"
	CauseNotCommitting   Cause = "not_committing"
	CauseStuckPartition  Cause = "stuck_partition"
	CauseStuckMember     Cause = "stuck_member"
	CauseRebalancing     Cause = "rebalancing"
	CauseCrashLoop       Cause = "crash_loop"
	CauseReplaying       Cause = "replaying"
	CauseSkippedRecords  Cause = "skipped_records"
	CauseCommitPastEnd   Cause = "commit_past_end"
	CauseRewinding       Cause = "rewinding"
	CauseHotPartition    Cause = "hot_partition"
	CauseSlowPartition   Cause = "slow_partition"
	CauseSlowMember      Cause = "slow_member"
	CauseTooSlow         Cause = "too_slow"
	CauseCatchingUp      Cause = "catching_up"
	CauseOpenTransaction Cause = "open_transaction"
	CauseNeverCommitted  Cause = "never_committed"
	CauseCommitsLastRead Cause = "commits_last_read"
	CauseUpstream        Cause = "upstream"
	CauseRestoring       Cause = "restoring"
	CauseTaskFailed      Cause = "task_failed"
	CauseTaskPaused      Cause = "task_paused"
)

// The causes that several groups can share, beside CauseOpenTransaction. Each has a section in the runbook.
const (
	CauseUnderMinISR      Cause = "under_min_isr"
	CausePartitionOffline Cause = "partition_offline"
	CauseCommitsRefused   Cause = "commits_refused"
	CauseSlowBroker       Cause = "slow_broker"
	CauseTrafficSurge     Cause = "traffic_surge"
	CauseStalledTogether  Cause = "stalled_together"
)

// Diagnosis tells whoever is on call why a group is not ok, and what to do first.
// Its sentences hold names from Kafka, which stay users' text.
type Diagnosis struct {
	Cause    Cause
	Evidence string    // one sentence
	NextStep string    // one sentence
	Command  string    // a shell command that NextStep speaks of, safely quoted; may be empty
	Since    time.Time // when work began to stand; zero while it moves
}
