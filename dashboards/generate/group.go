package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const groupUID = "lagwatch-group"

func group() *classic {
	const (
		committed = "max by (topic) (rate(kafka_consumergroup_committed_records_total{" + selected + "}[$__rate_interval]))"
		produced  = "max by (topic) (rate(kafka_topic_produced_records_total{" + inCluster + ", " + onTopic + "}[$__rate_interval]))"
	)
	lagSum := worst("topic", "lag_sum")
	total := func(gauge string) string { return "sum(" + worst("topic", gauge) + ")" }

	b := board(groupUID, "Kafka consumer group", "One consumer group in detail.", false).
		WithPanel(figure("State", "The group's state at its coordinator. Flink and Beam jobs are always Empty.", "none",
			"topk(1, count by (state) (kafka_consumergroup_info{"+inGroup+"}))").
			DisplayName("${__field.labels.state}").TextMode(common.BigValueTextModeName)).
		WithPanel(figure("Members", "Live members. Consumers that assign their own partitions are not members.", count,
			"max(kafka_consumergroup_members{"+inGroup+"})")).
		WithPanel(alarm("Uncommitted partitions", "Partitions on which the group has no commit.", "orange", total("uncommitted_partitions"))).
		WithPanel(alarm("Unmeasured partitions", "Partitions whose offsets lagwatch cannot read. They are missing from every panel.", "red", total("unmeasured_partitions"))).
		WithPanel(alarm("Lost", "Records that were deleted before the group had checkpointed them.", "red", total("confirmed_lost_records"))).
		WithPanel(alarm("Past the end", "Offsets by which commits are beyond the end. The group may skip that many records.", "orange", total("ahead_records"))).
		WithRow(dashboard.NewRowBuilder("How far behind")).
		WithPanel(againstThresholds("Lag", "Records between the commit and the end of each partition.", count,
			byPartition("lag", "max_lag"), "lag_threshold")).
		WithPanel(againstThresholds("Lag in seconds", "The age of the first waiting record; 0 when none waits.", seconds,
			byPartition("lag_seconds", "max_lag_seconds"), "lag_threshold_seconds")).
		WithPanel(graph("Produce and commit rates", "Offsets written to each topic, and committed by the group. A rewind counts as nothing.", perSecond,
			line{"produced {{topic}}", produced + " and " + worst("topic", "max_alert_level")},
			line{"committed {{topic}}", committed}).Span(8)).
		WithPanel(graph("Time to catch up", "Total lag over the rate at which it shrinks; 0 when nothing waits. A gap means that the group is not gaining.", seconds,
			line{"{{topic}}", worst("topic", "max_replay_window_records") + " == 0 and " + lagSum + "\nor " + lagSum + " / (" + committed + " - " + produced + " > 0)"}).Span(8)).
		WithPanel(graph("Retention headroom", "Time until retention.ms may delete the first waiting record. retention.bytes can strike sooner. Empty when nothing waits.", seconds,
			line{"{{topic}}", "min by (topic) (kafka_consumergroup_retention_headroom_seconds{" + selected + "})"}).Span(8)).
		WithRow(dashboard.NewRowBuilder("Checkpoint")).
		WithPanel(againstThresholds("Checkpoint overdue", "How long records have waited without the checkpoint moving; 0 on an idle topic.", seconds,
			byPartition("checkpoint_overdue_seconds", "max_checkpoint_overdue_seconds"), "checkpoint_overdue_threshold_seconds")).
		WithPanel(graph("Checkpoint age", "Time since the last commit, whether or not it moved. It grows on an idle topic, which is no fault.", seconds,
			line{partitionLegend, "time() - (" + byPartition("last_commit_timestamp_seconds", "newest_commit_timestamp_seconds").expr + ")"})).
		WithPanel(graph("Replay window", "What a restart would be handed now. Unlike lag, it is 0 when only transaction markers are left.", count,
			byPartition("replay_window_records", "max_replay_window_records"))).
		WithPanel(graph("Re-delivery", "The part of the replay window that was already processed: position minus commit. It needs recording.yml and the consumer's own metrics.", count,
			line{partitionLegend, "max by (topic, partition) (consumergroup_partition:kafka_redelivery:records{" + selected + "})"}))
	return withHealth(b)
}

const partitionLegend = "{{topic}} {{partition}}"

// byPartition draws each partition, or at topic granularity the gauge that stands for them all.
func byPartition(partitionGauge, topicGauge string) line {
	return line{partitionLegend, worst("topic, partition", partitionGauge) + "\nor on (topic) " + worst("topic", topicGauge)}
}
