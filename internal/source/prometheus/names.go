package prometheus

import "slices"

// figure is what a series measures.
type figure uint8

const (
	// Of a group on a partition.
	commit figure = iota
	lagBehindEnd

	// Of a partition.
	end
	start

	// Of a group.
	members
	state // the value is in the label "state"

	// Of a group on a topic.
	commitSum
	committedTotal // a counter, which starts at 0 with the exporter
	waiting
	overdue // seconds that work has stood on the worst partition

	// Of a topic.
	writtenTotal
)

func (f figure) hasGroup() bool     { return f != end && f != start && f != writtenTotal }
func (f figure) hasTopic() bool     { return f != members && f != state }
func (f figure) hasPartition() bool { return f <= start }

// isOffset reports whether every exporter of a cluster gives the figure the same value.
func (f figure) isOffset() bool { return f == commit || f == end || f == commitSum }

// metric is the name under which an exporter has a figure.
type metric struct {
	figure figure
	name   string
}

// exporter is how one monitor names its series and their labels.
type exporter struct {
	cluster                 []string // the first that a series has names its cluster
	group, topic, partition string
	details                 map[figure][]string // the exporter's other labels, which say nothing of the target

	// partitions needs two of commit, lagBehindEnd and end, since they give the third.
	partitions []metric
	// lagIsSpare saves reading the lag where the ends are there.
	lagIsSpare bool
	// sums stand in for partitions. The first of each list tells whether it is in use.
	sums, counters []metric
	// extras help to judge, and teach no habit.
	extras []metric
}

var exporters = []*exporter{
	{ // kafka_exporter; lagwatch; and AWS's collector for MSK, which has no ends
		cluster: []string{"kafka_cluster", "clusterArn"}, group: "consumergroup", topic: "topic", partition: "partition",
		details: map[figure][]string{state: {"state", "type", "protocol_type"}},
		partitions: []metric{
			{commit, "kafka_consumergroup_current_offset"},
			{end, "kafka_topic_partition_current_offset"},
			{lagBehindEnd, "kafka_consumergroup_lag"},
		},
		lagIsSpare: true,
		sums:       []metric{{commitSum, "kafka_consumergroup_current_offset_sum"}, {waiting, "kafka_consumergroup_lag_sum"}},
		counters: []metric{ // all that lagwatch has of a healthy group at the granularity auto
			{committedTotal, "kafka_consumergroup_committed_records_total"},
			{waiting, "kafka_consumergroup_waiting_records"},
			{overdue, "kafka_consumergroup_max_checkpoint_overdue_seconds"},
			{writtenTotal, "kafka_topic_produced_records_total"},
		},
		extras: []metric{{start, "kafka_topic_partition_oldest_offset"}, {members, "kafka_consumergroup_members"}, {state, "kafka_consumergroup_info"}},
	},
	{ // KMinion
		cluster: []string{"kafka_cluster"}, group: "group_id", topic: "topic_name", partition: "partition_id",
		details: map[figure][]string{state: {"state", "protocol", "protocol_type", "coordinator_id", "member_count"}},
		partitions: []metric{
			{lagBehindEnd, "kminion_kafka_consumer_group_topic_partition_lag"},
			{end, "kminion_kafka_topic_partition_high_water_mark"},
		},
		sums: []metric{{commitSum, "kminion_kafka_consumer_group_topic_offset_sum"}, {waiting, "kminion_kafka_consumer_group_topic_lag"}},
		extras: []metric{
			{start, "kminion_kafka_topic_partition_low_water_mark"},
			{members, "kminion_kafka_consumer_group_members"},
			{state, "kminion_kafka_consumer_group_info"},
		},
	},
	{ // Burrow, which shows a commit only once it has seen a whole window of them
		cluster: []string{"kafka_cluster", "cluster"}, group: "consumer_group", topic: "topic", partition: "partition",
		partitions: []metric{
			{lagBehindEnd, "burrow_kafka_consumer_partition_lag"},
			{commit, "burrow_kafka_consumer_current_offset"},
			{end, "burrow_kafka_topic_partition_offset"},
		},
	},
	{ // kafka-lag-exporter
		cluster: []string{"kafka_cluster", "cluster_name"}, group: "group", topic: "topic", partition: "partition",
		details: map[figure][]string{commit: {"member_host", "consumer_id", "client_id"}, lagBehindEnd: {"member_host", "consumer_id", "client_id"}},
		partitions: []metric{
			{commit, "kafka_consumergroup_group_offset"},
			{end, "kafka_partition_latest_offset"},
			{lagBehindEnd, "kafka_consumergroup_group_lag"},
		},
		lagIsSpare: true,
		extras:     []metric{{start, "kafka_partition_earliest_offset"}},
	},
}

func (e *exporter) metrics() []metric {
	return slices.Concat(e.partitions, e.sums, e.counters, e.extras)
}

// spares are read only if some group has them alone, as where relabelling drops the rest for one cluster.
func (e *exporter) spares() (spares []metric) {
	if len(e.sums) > 0 {
		spares = append(spares, e.sums[0])
	}
	if e.lagIsSpare {
		spares = append(spares, e.partitions[2])
	}
	return spares
}

// alone is the name in a census for the series of a spare that have no partitions[0] beside them.
func alone(spare metric) string { return spare.name + " alone" }

// census is how much there is of each metric, by name.
type census map[string]float64

func (c census) total(metrics []metric) (sum float64) {
	for _, m := range metrics {
		sum += c[m.name]
	}
	return sum
}

// inUse returns the list, unless its first metric is absent.
func (c census) inUse(metrics []metric) []metric {
	if len(metrics) == 0 || c[metrics[0].name] == 0 {
		return nil
	}
	return metrics
}

// finest returns the metrics that tell the most.
func (e *exporter) finest(c census) []metric {
	present := slices.DeleteFunc(slices.Clone(e.partitions), func(m metric) bool { return c[m.name] == 0 })
	if counters := c.inUse(e.counters); counters != nil || len(e.sums) == 0 || (len(present) >= 2 && c[alone(e.sums[0])] == 0) {
		return slices.Concat(e.partitions, counters)
	}
	return slices.Concat(e.partitions, c.inUse(e.sums))
}

// fewest returns the metrics that have the fewest series.
func (e *exporter) fewest(c census) []metric {
	sums, counters := c.inUse(e.sums), c.inUse(e.counters)
	if sums != nil && counters != nil && c[sums[0].name] <= c[counters[0].name] && c[sums[1].name] <= c[counters[1].name] {
		sums = nil // lagwatch has both
	}
	if sums == nil && counters == nil {
		return e.partitions
	}
	return slices.Concat(sums, counters)
}
