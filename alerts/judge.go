package alerts

import (
	"cmp"
	"slices"
	"time"
)

// These bounds have no setting. rules/alerts.yml holds the same values.
const (
	expiryNotice         = 24 * time.Hour
	stoppedAfter         = time.Hour
	transactionStuckFrom = 20 * time.Minute // brokers abort after 15 minutes at most, by default
)

// Partition holds what was measured for one group on one partition. Leave an
// unknown value at zero: it then raises nothing.
type Partition struct {
	ID              int32
	Lag             int64
	Age             time.Duration // lag in seconds
	Overdue         time.Duration
	Lost            int64 // without gaps that may be only transaction markers
	Ahead           int64
	Headroom        *time.Duration // until retention may delete the first waiting record
	OpenTransaction time.Duration  // how long one has held the stable offset back
}

// Judge returns at most one finding for each signal, about the partition that
// is worst in it. The highest level comes first. expiresIn is the time until
// the broker may drop the group's commits, or nil.
func (l Limits) Judge(partitions []Partition, expiresIn *time.Duration) []Finding {
	if len(partitions) == 0 {
		return nil
	}
	var findings []Finding
	add := func(f Finding) {
		if f.Level = min(f.Level, l.Ceiling); f.Level != OK {
			findings = append(findings, f)
		}
	}

	overdue := judge(CheckpointOverdue, l.Checkpoint, partitions, func(p *Partition) time.Duration { return p.Overdue })
	add(judge(RecordsLost, Threshold[int64]{Page: 1}, partitions, func(p *Partition) int64 { return p.Lost }))
	add(overdue)
	add(judge(Lag, l.Lag, partitions, func(p *Partition) int64 { return p.Lag }))
	add(judge(LagSeconds, l.LagSeconds, partitions, func(p *Partition) time.Duration { return p.Age }))
	add(judgeHeadroom(partitions, l.Headroom))
	add(judge(CommitAhead, Threshold[int64]{Warn: 1}, partitions, func(p *Partition) int64 { return p.Ahead }))
	add(judge(TransactionOpen, Threshold[time.Duration]{Warn: transactionStuckFrom}, partitions,
		func(p *Partition) time.Duration { return p.OpenTransaction }))
	if expiresIn != nil && *expiresIn <= expiryNotice && overdue.value >= int64(stoppedAfter) {
		add(Finding{Signal: OffsetsExpiring, Level: Warn, Partition: overdue.Partition, value: int64(*expiresIn)})
	}

	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Level, a.Level) })
	return findings
}

func judge[T ~int64](signal Signal, t Threshold[T], partitions []Partition, value func(*Partition) T) Finding {
	worst := &partitions[0]
	for i := range partitions {
		if value(&partitions[i]) > value(worst) {
			worst = &partitions[i]
		}
	}
	f := Finding{Signal: signal, Level: t.Judge(value(worst)), Partition: worst.ID, value: int64(value(worst)), threshold: int64(t.Warn)}
	if f.Level == Page {
		f.threshold = int64(t.Page)
	}
	return f
}

func judgeHeadroom(partitions []Partition, threshold time.Duration) Finding {
	var f Finding
	for _, p := range partitions {
		if p.Headroom == nil || threshold == Off {
			continue
		}
		if left := int64(*p.Headroom); left <= int64(threshold) && (f.Level == OK || left < f.value) {
			f = Finding{Signal: RetentionNear, Level: Warn, Partition: p.ID, value: left}
		}
	}
	return f
}
