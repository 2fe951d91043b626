package alerts

import (
	"fmt"
	"time"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// Signal names what a finding is about.
type Signal string

// The signals. Each has an alert of the same meaning in the shipped rules.
const (
	Lag               Signal = "lag"
	LagSeconds        Signal = "lag_seconds"
	CheckpointOverdue Signal = "checkpoint_overdue"
	RecordsLost       Signal = "records_lost"
	OffsetsReset      Signal = "offsets_reset"
	RetentionNear     Signal = "retention_near"
	CommitAhead       Signal = "commit_ahead"
	TransactionOpen   Signal = "transaction_open"
	OffsetsExpiring   Signal = "offsets_expiring"
	Behind            Signal = "falling_behind"
	TopicSilent       Signal = "topic_silent"
	EndToEnd          Signal = "end_to_end"
	RebalanceStorm    Signal = "rebalance_storm"
	GroupMissing      Signal = "group_missing"
)

// BrokerFault is a partition that the group needs, and that is offline or has too few replicas in sync.
// It has no alert of its own: KafkaIncident speaks for it. Its value is the number of such partitions.
const BrokerFault Signal = "broker_fault"

// For is how long a finding must hold before its alert fires, unless the user sets that.
func (s Signal) For(level Level) time.Duration {
	switch {
	case s == Lag, s == LagSeconds, s == Behind, s == OffsetsExpiring, s == GroupMissing, s == RetentionNear && level == Warn:
		return longWait
	default:
		return shortWait
	}
}

// Finding is one reason for a warning or a page.
type Finding struct {
	Signal    Signal
	Level     Level
	Partition int32 // the worst one, or NoPartition

	Partitions int // how many partitions are at this level

	Measured, Bound int64 // a count or nanoseconds, as the signal has it
	Auto            bool  // the bound was fitted to the group, and not set by the user
	Held            bool  // it is below the bound again, but has not recovered; Measured is then its delay
	Readable        int64 // of the records that offsets_reset counts, those still in the log
	Skipped         bool  // records_lost is about a reset, and not about a commit below the log start
}

// NoPartition is the Partition of what concerns a whole topic or group.
const NoPartition = -1

// Value is what was measured: a count for lag, records_lost, offsets_reset, commit_ahead,
// rebalance_storm and group_missing, and seconds for the other signals.
func (f Finding) Value() float64 { return f.Signal.inUnit(f.Measured) }

// Threshold is the bound that Value has reached, in the same unit.
func (f Finding) Threshold() float64 { return f.Signal.inUnit(f.Bound) }

func (s Signal) inUnit(n int64) float64 {
	switch s {
	case Lag, RecordsLost, OffsetsReset, CommitAhead, RebalanceStorm, GroupMissing, BrokerFault:
		return float64(n)
	default:
		return time.Duration(n).Seconds()
	}
}

// ThresholdText is such as "pages at 30m". It is empty for a signal whose bound has no setting.
func (f Finding) ThresholdText() string {
	switch f.Signal {
	case Lag:
		return fmt.Sprintf("%ss at %s", f.Level, words.Count(f.Bound))
	case LagSeconds, CheckpointOverdue, Behind, TopicSilent, EndToEnd:
		return fmt.Sprintf("%ss at %s", f.Level, words.Duration(time.Duration(f.Bound)))
	default:
		return ""
	}
}

// String gives the reason in plain words.
func (f Finding) String() string {
	records, span := words.Count(f.Measured), words.Duration(time.Duration(f.Measured))
	limit := "(" + f.ThresholdText() + ")"
	switch {
	case f.Held && f.Measured == 0:
		return "it has not been seen to recover yet"
	case f.Held:
		return fmt.Sprintf("partition %d is still %s late, and pages until it is back at its usual", f.Partition, span)
	}
	switch f.Signal {
	case Lag:
		return fmt.Sprintf("partition %d is %s behind %s", f.Partition, words.Records(f.Measured), limit)
	case LagSeconds:
		return fmt.Sprintf("the first waiting record of partition %d is %s old %s", f.Partition, span, limit)
	case CheckpointOverdue:
		return fmt.Sprintf("work on partition %d has waited %s with no new checkpoint %s", f.Partition, span, limit)
	case RecordsLost:
		if f.Skipped {
			return fmt.Sprintf("retention deleted about %s before the consumer read them, last on partition %d", words.Records(f.Measured), f.Partition)
		}
		return fmt.Sprintf("retention deleted up to %s of partition %d ahead of the checkpoint", words.Records(f.Measured), f.Partition)
	case OffsetsReset:
		return fmt.Sprintf("a reset skipped %s, of which %s can still be read", words.Records(f.Measured), words.Count(f.Readable))
	case RetentionNear:
		if f.Level == Page {
			return fmt.Sprintf("at this pace, retention deletes unread records of partition %d %s", f.Partition, deadline(f.Measured))
		}
		return fmt.Sprintf("retention may delete unread records of partition %d %s", f.Partition, deadline(f.Measured))
	case CommitAhead:
		return fmt.Sprintf("the commit on partition %d is %s past the end, so records will be skipped", f.Partition, records)
	case TransactionOpen:
		return fmt.Sprintf("an open transaction has held partition %d back for %s", f.Partition, span)
	case OffsetsExpiring:
		return "the group has stopped with a backlog, and the broker may drop its commits " + deadline(f.Measured)
	case Behind:
		return fmt.Sprintf("partition %d has fallen %s behind %s", f.Partition, span, limit)
	case TopicSilent:
		return fmt.Sprintf("nothing has been written to the topic for %s %s", span, limit)
	case EndToEnd:
		return fmt.Sprintf("records are %s late from the first stage of the pipeline to this one %s", span, limit)
	case RebalanceStorm:
		return fmt.Sprintf("the group rebalanced %s times in %s while work was held up", records, words.Duration(lag.RebalanceWindow))
	case BrokerFault:
		if f.Partition == NoPartition {
			return "its partition of __consumer_offsets takes no commits"
		}
		return fmt.Sprintf("partition %d is offline or has too few replicas in sync", f.Partition)
	case GroupMissing:
		return "expected group is missing"
	}
	return string(f.Signal)
}

func deadline(left int64) string {
	if left <= 0 {
		return "at any moment"
	}
	return "in " + words.Duration(time.Duration(left))
}

// Missing is the finding about an expected group that does not exist.
func Missing() Finding {
	return Finding{Signal: GroupMissing, Level: Page, Partition: NoPartition, Measured: 1, Bound: 1}
}
