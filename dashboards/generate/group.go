package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

const groupUID = "lagwatch-group"

const (
	freshness = "The share of the last hour in which no record was later than fresh_within (60 s unless set), from the start of its pipeline. " +
		"Time that was not measured counts against it. It needs recording.yml."
	freshInTheHour = "consumergroup_topic:kafka_fresh:ratio1h{" + selected + "}"
)

func group() *classic {
	const (
		committed = "max by (topic) (rate(kafka_consumergroup_committed_records_total{" + selected + "}[$__rate_interval]))"
		produced  = "max by (topic) (rate(kafka_topic_produced_records_total{" + inCluster + ", " + onTopic + "}[$__rate_interval]))"
	)

	written := worst("topic", "written_records_per_second") + "\nor " + produced + " and " + worst("topic", "max_alert_level")
	capacity := worst("topic", "capacity_records_per_second")

	// At the granularity auto a count of 0 is left out. It is 0 wherever the gauge known is present.
	total := func(gauge, known string) string {
		return "sum(" + worst("topic", gauge) + " or 0 * " + worst("topic", known) + ")"
	}

	b := board(groupUID, "Kafka consumer group", "One consumer group in detail.", false).
		WithPanel(labelFigure("State", "The group's state at its coordinator. Flink and Beam jobs are always Empty.", "state",
			"topk(1, count by (state) (kafka_consumergroup_info{"+inGroup+"}))")).
		WithPanel(figure("Members", "Live members. Consumers that assign their own partitions are not members.", count,
			"max(kafka_consumergroup_members{"+inGroup+"})")).
		WithPanel(alarm("Uncommitted partitions", "Partitions on which the group has no commit.", "orange",
			total("uncommitted_partitions", "max_alert_level"))).
		WithPanel(alarm("Unmeasured partitions", "Partitions whose offsets lagwatch cannot read. They are missing from every panel.", "red",
			total("unmeasured_partitions", "max_alert_level"))).
		WithPanel(alarm("Lost", "Records that were deleted before the group had checkpointed them.", "red",
			total("confirmed_lost_records", "lag_sum"))).
		WithPanel(alarm("Past the end", "Offsets by which commits are beyond the end. The group may skip that many records.", "orange",
			total("ahead_records", "lag_sum"))).
		WithPanel(grid("Why it is not ok", "Each finding that holds now, with its cause, the evidence and the next step. Empty when there is none.",
			map[string]string{"topic": "Topic", "signal": "Signal", "level": "Level", "cause": "Cause", "threshold": "Threshold", "advice": "What to do", "Value": ""},
			"topk by (topic, signal) (1, group by (topic, signal, level, cause) (kafka_consumergroup_finding{"+selected+"}))\n"+
				"* on (topic, signal) group_left (threshold, advice) topk by (topic, signal) (1, kafka_consumergroup_cause_info{"+selected+"})").
			Unit("string").Height(5)).
		WithRow(dashboard.NewRowBuilder("How far behind")).
		WithPanel(againstThresholds("Lag", "Records between the commit and the end of each partition.", count,
			byPartition("lag", "max_lag"), "lag_threshold")).
		WithPanel(againstThresholds("Lag in seconds", "The age of the first waiting record; 0 when none waits.", seconds,
			byPartition("lag_seconds", "max_lag_seconds"), "lag_threshold_seconds")).
		WithPanel(againstThresholds("Delay", "How long the first waiting record has been in the log, by lagwatch's own clock. It alerts only while the backlog grows.", seconds,
			line{"{{topic}}", worst("topic", "delay_seconds")}, "behind_threshold_seconds")).
		WithPanel(graph("Trend", "Which way the backlog goes, from checkpoint to checkpoint. At the granularity auto, a steady group has no line.", "none",
			line{"{{topic}} {{trend}}", worst("topic, trend", "trend")}).FillOpacity(30).Max(1).AxisPlacement(common.AxisPlacementHidden)).
		WithPanel(graph("Produce and commit rates", "Offsets written to each topic, and committed by the group. A rewind counts as nothing.", perSecond,
			line{"produced {{topic}}", written},
			line{"committed {{topic}}", worst("topic", "committed_records_per_second") + "\nor " + committed}).Span(8)).
		WithPanel(graph("Time to catch up", "The drain time: the backlog over the pace at which it now shrinks; 0 when nothing waits. A gap means that it does not shrink.", seconds,
			line{"{{topic}}", worst("topic", "waiting_records") + " == 0 or " + worst("topic", "drain_seconds")}).Span(8)).
		WithPanel(graph("Retention headroom", "Time until retention.ms may delete the first waiting record. retention.bytes can strike sooner. Empty when nothing waits.", seconds,
			line{"{{topic}}", "min by (topic) (kafka_consumergroup_retention_headroom_seconds{" + selected + "})"}).Span(8)).
		WithRow(dashboard.NewRowBuilder("Checkpoint")).
		WithPanel(againstThresholds("Checkpoint overdue", "How long records have waited without the checkpoint moving; 0 on an idle topic.", seconds,
			byPartition("checkpoint_overdue_seconds", "max_checkpoint_overdue_seconds"), "checkpoint_overdue_threshold_seconds")).
		WithPanel(graph("Checkpoint age", "Time since the last commit, whether or not it moved. It grows on an idle topic, which is no fault. "+
			"The usual wait is the longest wait for a checkpoint that recurs.", seconds,
			line{partitionLegend, "time() - (" + byPartition("last_commit_timestamp_seconds", "newest_commit_timestamp_seconds").expr + ")"},
			line{"usual wait {{topic}}", worst("topic", "usual_wait_seconds")})).
		WithPanel(graph("Replay window", "What a restart would be handed now. Unlike lag, it is 0 when only transaction markers are left.", count,
			line{partitionLegend, byPartition("replay_window_records", "max_replay_window_records").expr + "\nor on (topic) " + worst("topic", "waiting_records")})).
		WithPanel(graph("Re-delivery", "The part of the replay window that was already processed: position minus commit. It needs recording.yml and the consumer's own metrics.", count,
			line{partitionLegend, "max by (topic, partition) (consumergroup_partition:kafka_redelivery:records{" + selected + "})"})).
		WithRow(dashboard.NewRowBuilder("Capacity")).
		WithPanel(figure("Headroom", "The share of its capacity that the group has to spare now, on the fullest topic. Below 0 it falls behind. "+
			"Unknown until it has had a backlog.", share, "min(1 - ("+written+") / ("+capacity+" > 0))").Span(6).Height(8)).
		WithPanel(figure("Members needed", "Members that would keep up, and drain the backlog within 30 minutes. Unknown where more would not help.", count,
			"max(kafka_consumergroup_members_needed{"+inGroup+"})").Span(6).Height(8)).
		WithPanel(graph("Capacity", "The pace that the group has sustained while it had a backlog, against the pace at which the topic is written.", perSecond,
			line{"capacity {{topic}}", capacity}, line{"produced {{topic}}", written})).
		WithRow(dashboard.NewRowBuilder("Pipeline")).
		WithPanel(chain()).
		WithPanel(graph("End-to-end delay", "The group's own delay, plus that of the stages before it. Empty unless a known stage writes its topic.", seconds,
			line{"{{topic}}", worst("topic", "end_to_end_delay_seconds")})).
		WithRow(dashboard.NewRowBuilder("Freshness")).
		WithPanel(figure("Fresh in this range", "The share of the dashboard's time range in which the worst topic was fresh. "+
			"Time that was not measured counts against it. It is red under 99.9%, and needs recording.yml.", share,
			"clamp_max(min(sum_over_time(consumergroup_topic:kafka_fresh:bool{"+selected+"}[$__range])) / ($__range_s / 60), 1)").
			Span(6).Height(8).Decimals(2).ColorMode(common.BigValueColorModeValue).
			Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
				Steps([]dashboard.Threshold{{Color: "red"}, {Value: new(0.999), Color: "green"}}))).
		WithPanel(graph("Freshness", freshness, share, line{"{{topic}}", "min by (topic) (" + freshInTheHour + ")"}).Span(18).Max(1))
	return withHealth(b)
}

// chain lists the group between the stages that feed it and those that it feeds.
func chain() *table.PanelBuilder {
	readers := func(gauge string) string {
		return "max by (consumergroup, topic) (kafka_consumergroup_" + gauge + "{" + inCluster + "})"
	}
	// At the granularity auto, a healthy first stage has only its lag in seconds.
	delays := strings.Join([]string{
		readers("end_to_end_delay_seconds"), readers("delay_seconds"), readers("max_lag_seconds"), blank(readers("max_alert_level")),
	}, " or ")
	stage := func(name, condition string) string {
		return fmt.Sprintf(`label_replace((%s) and %s, "stage", %q, "", "")`, delays, condition, name)
	}
	reads := "kafka_consumergroup_max_alert_level{" + selected + "}"
	expr := strings.Join([]string{
		stage("1. upstream", "on (consumergroup) ("+readers("output_topic_info")+" and on (topic) "+reads+")"),
		stage("2. this group", "on (consumergroup, topic) "+reads),
		stage("3. downstream", "on (topic) kafka_consumergroup_output_topic_info{"+inGroup+"}"),
	}, "\nor ")
	return grid("Chain", "The stages next to this group, each with the delay up to and including it. Click a group to follow the chain.",
		map[string]string{"stage": "Stage", "consumergroup": "Group", "topic": "Reads", "Value": "Delay"}, expr).
		Span(12).Height(8).Unit("string").SortBy(sortBy{ascending("Stage")}).
		OverrideByName("Delay", properties{{Id: "unit", Value: seconds}, {Id: "mappings", Value: blankAs("unknown")}}).
		OverrideByName("Group", groupLink("${cluster:percentencode}"))
}

const partitionLegend = "{{topic}} {{partition}}"

// byPartition draws each partition, or where they are not exported the gauge that stands for them all.
func byPartition(partitionGauge, topicGauge string) line {
	return line{partitionLegend, worst("topic, partition", partitionGauge) + "\nor on (topic) " + worst("topic", topicGauge)}
}
