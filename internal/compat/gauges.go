package compat

import (
	"iter"
	"strconv"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

var replicaGauges = []struct {
	name, help string
	value      func(*lag.LogPartition) (value int, ok bool)
}{
	{"kafka_topic_partition_leader", "Id of the broker that leads the partition.",
		func(p *lag.LogPartition) (int, bool) { return int(p.Leader), p.Leader >= 0 }},
	{"kafka_topic_partition_replicas", "Replicas of the partition.",
		func(p *lag.LogPartition) (int, bool) { return len(p.Replicas), true }},
	{"kafka_topic_partition_in_sync_replica", "Replicas that are in sync.",
		func(p *lag.LogPartition) (int, bool) { return p.InSync, true }},
	{"kafka_topic_partition_leader_is_preferred", "1 when the first replica leads.",
		func(p *lag.LogPartition) (int, bool) { return asNumber[p.Leader == p.Replicas[0]], true }},
	{"kafka_topic_partition_under_replicated_partition", "1 when a replica is out of sync.",
		func(p *lag.LogPartition) (int, bool) { return asNumber[p.InSync < len(p.Replicas)], true }},
}

var asNumber = map[bool]int{true: 1}

// Gauges returns kafka_exporter's gauges about brokers and replicas, on the
// terms of collector.Gauges. Those about lag are among the collector's own.
func Gauges(topicsByPartition bool, snapshots ...*collector.Snapshot) iter.Seq[exposition.Family] {
	return func(yield func(exposition.Family) bool) {
		b := exposition.NewBuilder(yield)
		clusters := func(each func(*collector.Snapshot, exposition.Labels) bool) {
			for _, s := range snapshots {
				// A source with no brokers is not Kafka, or is out of reach.
				if s != nil && len(s.Brokers) > 0 && !each(s, exposition.Labels("").With("kafka_cluster", s.Cluster)) {
					return
				}
			}
		}

		for s, cluster := range clusters {
			if s.Shard.Index == 0 {
				b.Add(cluster, float64(len(s.Brokers)))
			}
		}
		b.Emit("kafka_brokers", "Brokers in the cluster.")

		for s, cluster := range clusters {
			for _, broker := range s.Brokers {
				if s.Shard.Index == 0 {
					b.Add(cluster.With("id", strconv.Itoa(int(broker.ID)), "address", broker.Address), 1)
				}
			}
		}
		b.Emit("kafka_broker_info", "A broker's id and address.")

		var partitions []*lag.LogPartition
		var partitionLabels []exposition.Labels
		for s, cluster := range clusters {
			for _, topic := range s.Topics {
				labels := cluster.With("topic", topic.Name)
				b.Add(labels, float64(len(topic.Partitions)))
				for i := range topic.Partitions {
					if p := &topic.Partitions[i]; topicsByPartition && len(p.Replicas) > 0 {
						partitions, partitionLabels = append(partitions, p), append(partitionLabels, labels.With("partition", strconv.Itoa(i)))
					}
				}
			}
		}
		b.Emit("kafka_topic_partitions", "Partitions of the topic.")

		for _, g := range replicaGauges {
			for i, p := range partitions {
				if value, ok := g.value(p); ok {
					b.Add(partitionLabels[i], float64(value))
				}
			}
			b.Emit(g.name, g.help)
		}
	}
}
