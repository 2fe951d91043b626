package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// gauge is one metric family about a T. Its value is not ok where it is
// unknown, and the series is then absent. A name that ends in _total is a counter.
type gauge[T any] struct {
	name, help string
	value      func(*T) (value float64, ok bool)
}

const (
	groupPrefix = "kafka_consumergroup_"
	topicPrefix = "kafka_topic_"
)

var partitionGauges = []gauge[Partition]{
	{groupPrefix + "lag", "Offsets between the commit and the high watermark.",
		func(p *Partition) (float64, bool) { return float64(p.Lag), p.Measured }},
	{groupPrefix + "current_offset", "The committed offset.",
		func(p *Partition) (float64, bool) { return float64(p.Commit), p.Committed() }},
	{groupPrefix + "replay_window_records", "Offsets that a restart would be handed now.",
		func(p *Partition) (float64, bool) { return float64(p.Window), p.Measured }},
	{groupPrefix + "lag_seconds", "Age of the first record in the replay window; 0 when it is empty.",
		func(p *Partition) (float64, bool) { return p.Age.Seconds(), p.AgeKnown }},
	{groupPrefix + "last_commit_timestamp_seconds", "Time of the last decided commit.",
		func(p *Partition) (float64, bool) { return timestamp(p.LastCommit) }},
	{groupPrefix + "checkpoint_overdue_seconds", "How long work has waited without the checkpoint moving.",
		func(p *Partition) (float64, bool) { return p.Overdue.Seconds(), p.overdueKnown() }},
}

// essentialGauges are exported at every level of detail.
var essentialGauges = []gauge[GroupTopic]{
	{groupPrefix + "lag_sum", "Sum of lag over all partitions.",
		func(t *GroupTopic) (float64, bool) { return count(t.LagSum) }},
	{groupPrefix + "waiting_records", "Sum of the replay windows: 0 when drained.",
		func(t *GroupTopic) (float64, bool) { return count(t.Waiting) }},
	{groupPrefix + "committed_records_total", "How far the commits have moved forward. A rewind adds nothing.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Committed), true }},
	{groupPrefix + "max_lag", "Lag of the worst partition.",
		func(t *GroupTopic) (float64, bool) { return count(t.MaxLag) }},
	{groupPrefix + "max_lag_seconds", "Lag in seconds of the worst partition.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.MaxAge) }},
	{groupPrefix + "max_checkpoint_overdue_seconds", "Checkpoint overdue of the worst partition.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.MaxOverdue) }},
	{groupPrefix + "max_alert_level", "0 raises no alert, 1 warns at most, 2 may page.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Limits.Ceiling), true }},
	{groupPrefix + "newest_commit_timestamp_seconds", "Time of the latest commit on any partition.",
		func(t *GroupTopic) (float64, bool) { return timestamp(t.NewestCommit) }},
}

// exceptionGauges are mostly 0, and a healthy group then goes without them at the granularity Automatic.
var exceptionGauges = []gauge[GroupTopic]{
	{groupPrefix + "drain_seconds", "Time until the backlog is gone, at the pace at which it shrinks; 0 when nothing waits.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.Drain) }},
	{groupPrefix + "unmeasured_partitions", "Partitions whose offsets are unknown.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Unmeasured), true }},
	{groupPrefix + "estimated_partitions", "Partitions whose first waiting record was not read.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Estimated), true }},
	{groupPrefix + "unjudged_partitions", "Partitions where work may have waited for longer than checkpoint overdue shows.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Unjudged), t.Unjudged > 0 }},
	{groupPrefix + "lost_records", "Offsets deleted before they were checkpointed.",
		func(t *GroupTopic) (float64, bool) { return count(t.Lost) }},
	{groupPrefix + "confirmed_lost_records", "Lost offsets, without gaps that may be only transaction markers.",
		func(t *GroupTopic) (float64, bool) { return count(t.ConfirmedLost) }},
	{groupPrefix + "skipped_records_total", "Records that a live consumer was reset past, because they had been deleted.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Skipped), t.Lost != nil || t.Skipped > 0 }},
	{groupPrefix + "ahead_records", "Offsets by which commits lie past the end. The group will skip them.",
		func(t *GroupTopic) (float64, bool) { return count(t.Ahead) }},
}

// detailGauges are for whoever looks into one group.
var detailGauges = []gauge[GroupTopic]{
	{groupPrefix + "current_offset_sum", "Sum of the committed offsets.",
		func(t *GroupTopic) (float64, bool) { return count(t.CommitSum) }},
	{groupPrefix + "max_replay_window_records", "Replay window of the worst partition.",
		func(t *GroupTopic) (float64, bool) { return count(t.MaxWindow) }},
	{groupPrefix + "uncommitted_partitions", "Partitions with no commit.",
		func(t *GroupTopic) (float64, bool) { return float64(t.Uncommitted), true }},
	{groupPrefix + "event_time_fallback_partitions", "Partitions whose first waiting record has no usable event-time header.",
		func(t *GroupTopic) (float64, bool) { return count(t.EventTimeFallbacks) }},
	{groupPrefix + "retention_headroom_seconds", "Time until retention.ms may delete a waiting record.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.Headroom) }},
	{groupPrefix + "retention_headroom_threshold_seconds", "Headroom at or below it warns: a fifth of retention.ms.",
		func(t *GroupTopic) (float64, bool) {
			return t.Limits.Headroom.Seconds(), t.Limits.Headroom != alerts.Off
		}},
	{groupPrefix + "usual_wait_seconds", "The longest wait for a checkpoint that recurs.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.UsualWait) }},
	{groupPrefix + "delay_seconds", "How long the first waiting record has been in the log, by sampled end offsets.",
		func(t *GroupTopic) (float64, bool) { return seconds(t.Delay) }},
	{groupPrefix + "written_records_per_second", "The rate at which the topic is written.",
		func(t *GroupTopic) (float64, bool) { return count(t.WriteRate) }},
	{groupPrefix + "committed_records_per_second", "The rate at which the commits move forward.",
		func(t *GroupTopic) (float64, bool) { return count(t.CommitRate) }},
	{groupPrefix + "in_flight_records", "Offsets in a batch that was begun and not committed. A crash repeats them.",
		func(t *GroupTopic) (float64, bool) { return count(t.InFlight) }},
}

var thresholdLevels = []alerts.Level{alerts.Warn, alerts.Page}

var thresholdGauges = []struct {
	name, help string
	signal     alerts.Signal
	levels     func(*alerts.Limits) (warn, page float64)
}{
	{groupPrefix + "lag_threshold", "The threshold in force on lag.", alerts.Lag,
		func(l *alerts.Limits) (float64, float64) { return float64(l.Lag.Warn), float64(l.Lag.Page) }},
	{groupPrefix + "lag_threshold_seconds", "The threshold in force on lag in seconds.", alerts.LagSeconds,
		func(l *alerts.Limits) (float64, float64) {
			return l.LagSeconds.Warn.Seconds(), l.LagSeconds.Page.Seconds()
		}},
	{groupPrefix + "checkpoint_overdue_threshold_seconds", "The threshold in force on checkpoint overdue.", alerts.CheckpointOverdue,
		func(l *alerts.Limits) (float64, float64) {
			return l.Checkpoint.Warn.Seconds(), l.Checkpoint.Page.Seconds()
		}},
	{groupPrefix + "behind_threshold_seconds", "The threshold in force on the delay, while the backlog grows.", alerts.Behind,
		func(l *alerts.Limits) (float64, float64) { return l.Behind.Warn.Seconds(), l.Behind.Page.Seconds() }},
}

var groupGauges = []gauge[Group]{
	{groupPrefix + "members", "Live members.",
		func(g *Group) (float64, bool) { return float64(g.Members), g.Members >= 0 }},
	{groupPrefix + "offsets_expiry_timestamp_seconds", "The earliest that the broker may drop the commits of a group with no members.",
		func(g *Group) (float64, bool) { return timestamp(g.OffsetsExpire) }},
	{groupPrefix + "restore_records", "Changelog records that a Streams group has left to restore.",
		func(g *Group) (float64, bool) { return count(g.LeftToRestore) }},
	{groupPrefix + "rebalances_total", "Rebalances seen.",
		func(g *Group) (float64, bool) { return float64(g.Rebalances), g.Members >= 0 && g.detailed() }},
}

// The most series that a group, and a group on a topic, can have without those of partitions.
// Findings are left out too: room for all at once would leave half of the series cap unused.
var (
	mostPerGroup  = len(groupGauges) + 2 // info and present
	mostPerReader = len(essentialGauges) + len(exceptionGauges) + len(detailGauges) + len(thresholdGauges)*len(thresholdLevels) +
		2 // trend and labels_info
)

var topicGauges = []gauge[Topic]{
	{topicPrefix + "produced_records_total", "How far the high watermarks have grown.",
		func(t *Topic) (float64, bool) { return float64(t.Produced), true }},
	{topicPrefix + "open_transaction_seconds", "The longest that an open transaction has held a partition's stable offset still.",
		func(t *Topic) (float64, bool) { return t.OpenTransaction.Seconds(), true }},
}

var logGauges = []gauge[lag.LogPartition]{
	{topicPrefix + "partition_current_offset", "The high watermark.",
		func(p *lag.LogPartition) (float64, bool) { return float64(p.End), p.End >= 0 }},
	{topicPrefix + "partition_oldest_offset", "The log start offset.",
		func(p *lag.LogPartition) (float64, bool) { return float64(p.Start), p.Start >= 0 }},
	{topicPrefix + "partition_unstable_records", "Offsets held back by an open transaction.",
		func(p *lag.LogPartition) (float64, bool) {
			return float64(max(0, p.End-p.Stable)), p.End >= 0 && p.Stable >= 0
		}},
}

var healthGauges = []gauge[Snapshot]{
	{"lagwatch_up", "1 when the last cycle reached the cluster.",
		func(s *Snapshot) (float64, bool) { return oneIf(s.Err == nil), true }},
	{"lagwatch_last_success_timestamp_seconds", "When the cluster was last measured.",
		func(s *Snapshot) (float64, bool) { return timestamp(s.LastSuccess) }},
	{"lagwatch_collect_duration_seconds", "How long the last cycle took.",
		func(s *Snapshot) (float64, bool) { return s.Took.Seconds(), true }},
	{"lagwatch_collect_interval_seconds", "The time between cycles.",
		func(s *Snapshot) (float64, bool) { return s.Interval.Seconds(), true }},
	{"lagwatch_stale_after_seconds", "The age from which the last measurement counts as stale.",
		func(s *Snapshot) (float64, bool) { return s.StaleAfter().Seconds(), true }},
	{"lagwatch_over_detail_budget", "Groups on topics that go without detail, because the budget for it is spent.",
		func(s *Snapshot) (float64, bool) { return float64(s.overDetailBudget), s.granularity == Automatic }},
	{"lagwatch_group_listing_complete", "0 when some coordinator could not list its groups.",
		func(s *Snapshot) (float64, bool) { return oneIf(s.ListingError == nil), s.Err == nil }},
	{"lagwatch_shards", "How many shards share the cluster.",
		func(s *Snapshot) (float64, bool) { return float64(max(1, s.Shard.Count)), true }},
}

func count[T int | int64 | float64](n *T) (float64, bool) {
	if n == nil {
		return 0, false
	}
	return float64(*n), true
}

func seconds(d *time.Duration) (float64, bool) {
	if d == nil {
		return 0, false
	}
	return d.Seconds(), true
}

func timestamp(t time.Time) (float64, bool) { return float64(t.UnixMilli()) / 1000, !t.IsZero() }

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
