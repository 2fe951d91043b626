package alerts

import (
	"fmt"
	"time"

	"github.com/lagwatch/lagwatch/internal/words"
)

// Signal names what a finding is about.
type Signal string

// The signals. Each has an alert of the same meaning in the shipped rules.
const (
	Lag               Signal = "lag"
	LagSeconds        Signal = "lag_seconds"
	CheckpointOverdue Signal = "checkpoint_overdue"
	RecordsLost       Signal = "records_lost"
	RetentionNear     Signal = "retention_near"
	CommitAhead       Signal = "commit_ahead"
	TransactionOpen   Signal = "transaction_open"
	OffsetsExpiring   Signal = "offsets_expiring"
)

// Finding is one reason for a warning or a page.
type Finding struct {
	Signal    Signal
	Level     Level
	Partition int32 // the worst one

	value, threshold int64 // records or nanoseconds, as the signal has it
}

// String gives the reason in plain words.
func (f Finding) String() string {
	records, span := words.Count(f.value), words.Duration(time.Duration(f.value))
	timeLimit := fmt.Sprintf("(%ss at %s)", f.Level, words.Duration(time.Duration(f.threshold)))
	switch f.Signal {
	case Lag:
		return fmt.Sprintf("partition %d is %s behind (%ss at %s)", f.Partition, words.Records(f.value), f.Level, words.Count(f.threshold))
	case LagSeconds:
		return fmt.Sprintf("the first waiting record of partition %d is %s old %s", f.Partition, span, timeLimit)
	case CheckpointOverdue:
		return fmt.Sprintf("work on partition %d has waited %s with no new checkpoint %s", f.Partition, span, timeLimit)
	case RecordsLost:
		return fmt.Sprintf("retention deleted up to %s of partition %d ahead of the checkpoint", words.Records(f.value), f.Partition)
	case RetentionNear:
		return fmt.Sprintf("retention may delete unread records of partition %d %s", f.Partition, deadline(f.value))
	case CommitAhead:
		return fmt.Sprintf("the commit on partition %d is %s past the end, so records will be skipped", f.Partition, records)
	case TransactionOpen:
		return fmt.Sprintf("an open transaction has held partition %d back for %s", f.Partition, span)
	case OffsetsExpiring:
		return "the group has stopped with a backlog, and the broker may drop its commits " + deadline(f.value)
	}
	return string(f.Signal)
}

func deadline(left int64) string {
	if left <= 0 {
		return "at any moment"
	}
	return "in " + words.Duration(time.Duration(left))
}
