package collector

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

// Gauges returns the metric families of the snapshots, each once and in a fixed
// order. Nil snapshots are skipped. The families share their memory, so each
// is valid only until the next is asked for: encode it, or clone its series.
func Gauges(snapshots ...*Snapshot) iter.Seq[exposition.Family] {
	return func(yield func(exposition.Family) bool) {
		var s subjects
		for _, snapshot := range snapshots {
			if snapshot != nil {
				s.add(snapshot)
			}
		}
		b := exposition.NewBuilder(yield)
		emit(b, healthGauges, s.health)
		s.emitHealthDetails(b)
		emit(b, topicGauges, s.topics)
		emit(b, logGauges, s.logs)
		emit(b, groupGauges, s.groups)
		s.emitGroupDetails(b)
		s.emitOutputs(b)
		emit(b, essentialGauges, s.readers)
		s.emitExceptions(b)
		emit(b, detailGauges, s.detailed)
		s.emitThresholds(b)
		s.emitJudgements(b)
		s.emitAlerts(b)
		emit(b, partitionGauges, s.partitions)
	}
}

// subject is something that has series, with the labels that they all share.
type subject[T any] struct {
	of     *T
	labels exposition.Labels
}

type subjects struct {
	health     []subject[Snapshot]
	clusters   []subject[Snapshot]
	topics     []subject[Topic]
	logs       []subject[lag.LogPartition]
	groups     []subject[Group]
	readers    []subject[GroupTopic]
	detailed   []subject[GroupTopic]
	partitions []subject[lag.Partition]
	owned      []subject[lag.Owner]
}

func (s *subjects) add(snapshot *Snapshot) {
	cluster := exposition.Labels("").With("kafka_cluster", snapshot.Cluster)
	s.clusters = append(s.clusters, subject[Snapshot]{snapshot, cluster})
	health := cluster
	if snapshot.Shard.Count > 1 {
		health = cluster.With("shard", strconv.Itoa(snapshot.Shard.Index))
	}
	s.health = append(s.health, subject[Snapshot]{snapshot, health})

	for i, group := range snapshot.unsupported {
		s.groups = append(s.groups, subject[Group]{&snapshot.unsupported[i], cluster.With("consumergroup", group.Name)})
	}
	detailedTopics := map[string]bool{}
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		labels := cluster.With("consumergroup", group.Name)
		s.groups = append(s.groups, subject[Group]{group, labels})
		for j := range group.Topics {
			reader := &group.Topics[j]
			if s.addReader(reader, labels.With("topic", reader.Topic), snapshot.owners); reader.detail == everySeries {
				detailedTopics[reader.Topic] = true
			}
		}
	}
	for i := range snapshot.Topics {
		topic := &snapshot.Topics[i]
		labels := cluster.With("topic", topic.Name)
		s.topics = append(s.topics, subject[Topic]{topic, labels})
		byPartition := snapshot.granularity == ByPartition || detailedTopics[topic.Name]
		for p := 0; byPartition && p < len(topic.Partitions); p++ {
			s.logs = append(s.logs, subject[lag.LogPartition]{&topic.Partitions[p], labels.With("partition", strconv.Itoa(p))})
		}
	}
}

func (s *subjects) addReader(reader *GroupTopic, labels exposition.Labels, owners bool) {
	s.readers = append(s.readers, subject[GroupTopic]{reader, labels})
	if reader.detail != fewSeries {
		s.detailed = append(s.detailed, subject[GroupTopic]{reader, labels})
	}
	if reader.detail != everySeries {
		return
	}
	partitions := reader.Unpacked()
	for p := range partitions {
		partition := subject[lag.Partition]{&partitions[p], labels.With("partition", strconv.Itoa(p))}
		s.partitions = append(s.partitions, partition)
		if owners && partition.of.Owner != nil {
			s.owned = append(s.owned, subject[lag.Owner]{partition.of.Owner, partition.labels})
		}
	}
}

func emit[T any](b *exposition.Builder, gauges []gauge[T], subjects []subject[T]) {
	for _, g := range gauges {
		for _, s := range subjects {
			if value := g.value(s.of); value != lag.Unknown {
				b.Add(s.labels, value)
			}
		}
		b.Emit(g.name, g.help)
	}
}

func (s *subjects) emitHealthDetails(b *exposition.Builder) {
	for _, c := range s.clusters {
		shard := c.of.Shard
		b.Add(c.labels.With("shard", strconv.Itoa(shard.Index), "shards", strconv.Itoa(max(1, shard.Count))), 1)
	}
	b.Emit("lagwatch_shard_info", "Which shard this is, counted from 0.")

	for _, h := range s.health {
		leftOut := map[string]float64{}
		for _, u := range h.of.Unmeasured {
			leftOut[u.Reason]++
		}
		for _, reason := range reasons {
			if h.of.Err == nil {
				b.Add(h.labels.With("reason", reason), leftOut[reason])
			}
		}
	}
	b.Emit("lagwatch_unmeasured_groups", "Groups that were left out.")

	for _, h := range s.health {
		for _, f := range h.of.Features {
			b.Add(h.labels.With("feature", f.Name), oneIf(f.Missing == ""))
		}
	}
	b.Emit("lagwatch_feature_available", "0 when an ACL, a setting or an API that the feature needs is missing.")
}

func (s *subjects) emitGroupDetails(b *exposition.Builder) {
	for _, g := range s.groups {
		b.Add(g.labels.With("state", g.of.State, "type", g.of.Type, "protocol_type", g.of.ProtocolType), 1)
	}
	b.Emit(groupPrefix+"info", "The group's state and kind.")

	for _, c := range s.clusters {
		for _, name := range slices.Sorted(maps.Keys(c.of.Present)) {
			b.Add(c.labels.With("consumergroup", name), oneIf(c.of.Present[name]))
		}
	}
	b.Emit(groupPrefix+"present", "Whether an expected group exists.")

	for _, o := range s.owned {
		b.Add(o.labels.With("client_id", o.of.ClientID, "host", o.of.Host), 1)
	}
	b.Emit(groupPrefix+"partition_owner_info", "The member that holds the partition.")
}

func (s *subjects) emitExceptions(b *exposition.Builder) {
	for _, g := range exceptionGauges {
		for _, r := range s.readers {
			if value := g.value(r.of); value != lag.Unknown && (value != 0 || r.of.detail != fewSeries) {
				b.Add(r.labels, value)
			}
		}
		b.Emit(g.name, g.help)
	}
}
