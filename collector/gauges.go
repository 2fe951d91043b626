package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// gauge is one metric family about a T. Where its value is lag.Unknown,
// the series is absent. A name that ends in _total is a counter.
type gauge[T any] struct {
	name, help string
	value      func(*T) float64
}

const (
	groupPrefix = "kafka_consumergroup_"
	topicPrefix = "kafka_topic_"
)

var partitionGauges = []gauge[lag.Partition]{
	{groupPrefix + "lag", "Offsets between the commit and the high watermark.",
		func(p *lag.Partition) float64 { return float64(p.Lag) }},
	{groupPrefix + "current_offset", "The committed offset.",
		func(p *lag.Partition) float64 { return when(p.Committed(), float64(p.Commit)) }},
	{groupPrefix + "replay_window_records", "Offsets that a restart would be handed now.",
		func(p *lag.Partition) float64 { return float64(p.Window) }},
	{groupPrefix + "lag_seconds", "Age of the first record in the replay window; 0 when it is empty.",
		func(p *lag.Partition) float64 { return seconds(p.Age) }},
	{groupPrefix + "last_commit_timestamp_seconds", "Time of the last decided commit.",
		func(p *lag.Partition) float64 { return timestamp(p.LastCommit) }},
	{groupPrefix + "checkpoint_overdue_seconds", "How long work has waited without the checkpoint moving.",
		func(p *lag.Partition) float64 { return seconds(p.KnownOverdue()) }},
}

// essentialGauges are exported at every level of detail.
var essentialGauges = []gauge[GroupTopic]{
	{groupPrefix + "lag_sum", "Sum of lag over all partitions.",
		func(t *GroupTopic) float64 { return float64(t.LagSum) }},
	{groupPrefix + "waiting_records", "Sum of the replay windows: 0 when drained.",
		func(t *GroupTopic) float64 { return float64(t.Waiting) }},
	{groupPrefix + "committed_records_total", "How far the commits have moved forward. A rewind adds nothing.",
		func(t *GroupTopic) float64 { return float64(t.Committed) }},
	{groupPrefix + "max_lag", "Lag of the worst partition.",
		func(t *GroupTopic) float64 { return float64(t.MaxLag) }},
	{groupPrefix + "max_lag_seconds", "Lag in seconds of the worst partition.",
		func(t *GroupTopic) float64 { return seconds(t.MaxAge) }},
	{groupPrefix + "max_checkpoint_overdue_seconds", "Checkpoint overdue of the worst partition.",
		func(t *GroupTopic) float64 { return seconds(t.MaxOverdue) }},
	{groupPrefix + "end_to_end_delay_seconds", "Its own delay, plus the worst among the stages that write the topic.",
		func(t *GroupTopic) float64 {
			if t.EndToEnd == nil {
				return lag.Unknown
			}
			return seconds(*t.EndToEnd)
		}},
	{groupPrefix + "max_alert_level", "0 raises no alert, 1 warns at most, 2 may page.",
		func(t *GroupTopic) float64 { return float64(t.Limits.Ceiling) }},
	{groupPrefix + "fresh", "1 while no record is later than fresh_within. Absent where the default bound on max_lag_seconds tells the same.", fresh},
	{groupPrefix + "newest_commit_timestamp_seconds", "Time of the latest commit on any partition.",
		func(t *GroupTopic) float64 { return timestamp(t.NewestCommit) }},
}

// exceptionGauges are mostly 0, and a healthy group then goes without them at the granularity Automatic.
var exceptionGauges = []gauge[GroupTopic]{
	{groupPrefix + "drain_seconds", "Time until the backlog is gone, at the pace at which it shrinks; 0 when nothing waits.",
		func(t *GroupTopic) float64 { return seconds(t.Drain) }},
	{groupPrefix + "capacity_records_per_second", "The pace that it has sustained with a backlog, at its present number of members.",
		func(t *GroupTopic) float64 {
			if t.Capacity == nil || (t.detail == fewSeries && !t.Capacity.Busy) {
				return lag.Unknown
			}
			return t.Capacity.Rate
		}},
	{groupPrefix + "unmeasured_partitions", "Partitions whose offsets are unknown.",
		func(t *GroupTopic) float64 { return float64(t.Unmeasured) }},
	{groupPrefix + "estimated_partitions", "Partitions whose first waiting record was not read.",
		func(t *GroupTopic) float64 { return float64(t.Estimated) }},
	{groupPrefix + "unjudged_partitions", "Partitions where work may have waited for longer than checkpoint overdue shows.",
		func(t *GroupTopic) float64 { return when(t.Unjudged > 0, float64(t.Unjudged)) }},
	{groupPrefix + "lost_records", "Offsets deleted before they were checkpointed.",
		func(t *GroupTopic) float64 { return float64(t.Lost) }},
	{groupPrefix + "confirmed_lost_records", "Lost offsets, without gaps that may be only transaction markers.",
		func(t *GroupTopic) float64 { return float64(t.ConfirmedLost) }},
	{groupPrefix + "skipped_records_total", "Records that a live consumer was reset past, because they had been deleted.",
		func(t *GroupTopic) float64 { return when(t.Lost != lag.Unknown || t.Skipped > 0, float64(t.Skipped)) }},
	{groupPrefix + "ahead_records", "Offsets by which commits lie past the end. The group will skip them.",
		func(t *GroupTopic) float64 { return float64(t.Ahead) }},
}

// detailGauges are for whoever looks into one group.
var detailGauges = []gauge[GroupTopic]{
	{groupPrefix + "current_offset_sum", "Sum of the committed offsets.",
		func(t *GroupTopic) float64 { return float64(t.CommitSum) }},
	{groupPrefix + "max_replay_window_records", "Replay window of the worst partition.",
		func(t *GroupTopic) float64 { return float64(t.MaxWindow) }},
	{groupPrefix + "uncommitted_partitions", "Partitions with no commit.",
		func(t *GroupTopic) float64 { return float64(t.Uncommitted) }},
	{groupPrefix + "event_time_fallback_partitions", "Partitions whose first waiting record has no usable event-time header.",
		func(t *GroupTopic) float64 { return float64(t.EventTimeFallbacks) }},
	{groupPrefix + "retention_headroom_seconds", "Time until retention.ms may delete a waiting record.",
		func(t *GroupTopic) float64 { return seconds(t.Headroom) }},
	{groupPrefix + "retention_headroom_threshold_seconds", "Headroom at or below it warns: a fifth of retention.ms.",
		func(t *GroupTopic) float64 {
			return when(t.Limits.Headroom != alerts.Off, t.Limits.Headroom.Seconds())
		}},
	{groupPrefix + "usual_wait_seconds", "The longest wait for a checkpoint that recurs.",
		func(t *GroupTopic) float64 { return seconds(t.UsualWait) }},
	{groupPrefix + "delay_seconds", "How long the first waiting record has been in the log, by sampled end offsets.",
		func(t *GroupTopic) float64 { return seconds(t.Delay) }},
	{groupPrefix + "written_records_per_second", "The rate at which the topic is written.",
		func(t *GroupTopic) float64 { return float64(t.WriteRate) }},
	{groupPrefix + "committed_records_per_second", "The rate at which the commits move forward.",
		func(t *GroupTopic) float64 { return float64(t.CommitRate) }},
	{groupPrefix + "in_flight_records", "Offsets in a batch that was begun and not committed. A crash repeats them.",
		func(t *GroupTopic) float64 { return float64(t.InFlight) }},
}

var thresholdLevels = []alerts.Level{alerts.Warn, alerts.Page}

var thresholdGauges = []struct {
	name, help string
	signal     alerts.Signal
	levels     func(*signal.Limits) (warn, page float64)
}{
	{groupPrefix + "lag_threshold", "The threshold in force on lag.", alerts.Lag,
		func(l *signal.Limits) (float64, float64) { return float64(l.Lag.Warn), float64(l.Lag.Page) }},
	{groupPrefix + "lag_threshold_seconds", "The threshold in force on lag in seconds.", alerts.LagSeconds,
		func(l *signal.Limits) (float64, float64) {
			return l.LagSeconds.Warn.Seconds(), l.LagSeconds.Page.Seconds()
		}},
	{groupPrefix + "checkpoint_overdue_threshold_seconds", "The threshold in force on checkpoint overdue.", alerts.CheckpointOverdue,
		func(l *signal.Limits) (float64, float64) {
			return l.Checkpoint.Warn.Seconds(), l.Checkpoint.Page.Seconds()
		}},
	{groupPrefix + "behind_threshold_seconds", "The threshold in force on the delay, while the backlog grows.", alerts.Behind,
		func(l *signal.Limits) (float64, float64) { return l.Behind.Warn.Seconds(), l.Behind.Page.Seconds() }},
}

var groupGauges = []gauge[Group]{
	{groupPrefix + "members", "Live members.",
		func(g *Group) float64 { return float64(g.Members) }},
	{groupPrefix + "members_needed", "Members that would keep up, and drain the backlog within 30 minutes.",
		func(g *Group) float64 { return float64(g.MembersNeeded()) }},
	{groupPrefix + "offsets_expiry_timestamp_seconds", "The earliest that the broker may drop the commits of a group with no members.",
		func(g *Group) float64 { return timestamp(lag.At(g.OffsetsExpire)) }},
	{groupPrefix + "restore_records", "Changelog records that a Streams group has left to restore.",
		func(g *Group) float64 { return float64(g.LeftToRestore) }},
	{groupPrefix + "rebalances_total", "Rebalances seen.",
		func(g *Group) float64 { return when(g.Members >= 0 && g.detailed(), float64(g.Rebalances)) }},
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
		func(t *Topic) float64 { return float64(t.Produced) }},
	{topicPrefix + "open_transaction_seconds", "The longest that an open transaction has held a partition's stable offset still.",
		func(t *Topic) float64 { return t.OpenTransaction.Seconds() }},
}

var logGauges = []gauge[lag.LogPartition]{
	{topicPrefix + "partition_current_offset", "The high watermark.",
		func(p *lag.LogPartition) float64 { return when(p.End >= 0, float64(p.End)) }},
	{topicPrefix + "partition_oldest_offset", "The log start offset.",
		func(p *lag.LogPartition) float64 { return when(p.Start >= 0, float64(p.Start)) }},
	{topicPrefix + "partition_unstable_records", "Offsets held back by an open transaction.",
		func(p *lag.LogPartition) float64 {
			return when(p.End >= 0 && p.Stable >= 0, float64(max(0, p.End-p.Stable)))
		}},
}

var healthGauges = []gauge[Snapshot]{
	{"lagwatch_up", "1 when the last cycle reached the cluster.",
		func(s *Snapshot) float64 { return oneIf(s.Err == nil) }},
	{"lagwatch_last_success_timestamp_seconds", "When the cluster was last measured.",
		func(s *Snapshot) float64 { return timestamp(lag.At(s.LastSuccess)) }},
	{"lagwatch_collect_duration_seconds", "How long the last cycle took.",
		func(s *Snapshot) float64 { return s.Took.Seconds() }},
	{"lagwatch_collect_interval_seconds", "The time between cycles.",
		func(s *Snapshot) float64 { return s.Interval.Seconds() }},
	{"lagwatch_stale_after_seconds", "The age from which the last measurement counts as stale.",
		func(s *Snapshot) float64 { return s.StaleAfter().Seconds() }},
	{"lagwatch_over_detail_budget", "Groups on topics that go without detail, because the budget for it is spent.",
		func(s *Snapshot) float64 { return when(s.granularity == Automatic, float64(s.overDetailBudget)) }},
	{"lagwatch_group_listing_complete", "0 when some coordinator could not list its groups.",
		func(s *Snapshot) float64 { return when(s.Err == nil, oneIf(s.ListingError == nil)) }},
	{"lagwatch_watched_seconds", "For how long this replica has watched the cluster, rounded down, and 15 days at most.",
		func(s *Snapshot) float64 { return seniority(s.Watched).Seconds() }},
	{"lagwatch_shards", "How many shards share the cluster.",
		func(s *Snapshot) float64 { return float64(max(1, s.Shard.Count)) }},
}

func fresh(t *GroupTopic) float64 {
	if t.EndToEnd != nil { // never absent, or the rules would go by the group's own lag
		return oneIf(*t.EndToEnd != lag.Unknown && *t.EndToEnd <= t.Rules.FreshWithin)
	}
	if t.Rules == nil || t.Rules.FreshWithin == alerts.DefaultFreshWithin || t.MaxAge == lag.Unknown || t.Unmeasured > 0 {
		return lag.Unknown
	}
	return oneIf(t.MaxAge <= t.Rules.FreshWithin)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func when(known bool, value float64) float64 {
	if !known {
		return lag.Unknown
	}
	return value
}

func seconds(d time.Duration) float64 { return when(d != lag.Unknown, d.Seconds()) }

func timestamp(t lag.Instant) float64 { return when(t != 0, float64(t)/1000) }
