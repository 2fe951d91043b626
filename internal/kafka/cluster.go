package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/collector"
)

const offsetsTopic = "__consumer_offsets"

// cluster is one cycle's view of brokers and topics.
type cluster struct {
	id      string
	brokers []*broker // by id
	topics  map[string]*topic
}

type broker struct {
	id      int32
	address string
	err     error // why it is left out of the rest of the cycle
}

func (b *broker) route() route { return route{address: b.address} }

type topic struct {
	*collector.Log
	epochs []int32 // of each partition's leader
}

// newCluster keeps the topics that pass the filter, and the offsets topic.
func newCluster(reply *sarama.MetadataResponse, filter Filter, before *cluster) (*cluster, error) {
	if len(reply.Brokers) == 0 {
		return nil, errors.New("the metadata names no broker yet")
	}
	c := &cluster{topics: make(map[string]*topic, len(reply.Topics))}
	if reply.ClusterID != nil {
		c.id = *reply.ClusterID
	}
	for _, b := range reply.Brokers {
		c.brokers = append(c.brokers, &broker{id: b.ID(), address: b.Addr()})
	}
	slices.SortFunc(c.brokers, func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
	c.brokers = slices.CompactFunc(c.brokers, func(a, b *broker) bool { return a.id == b.id })

	for _, meta := range reply.Topics {
		gone := meta.Err == sarama.ErrUnknownTopicOrPartition || meta.Err == sarama.ErrTopicAuthorizationFailed
		if gone || (meta.Name != offsetsTopic && !filter.Allows(meta.Name)) {
			continue
		}
		size := len(meta.Partitions)
		if size == 0 && before != nil && before.topics[meta.Name] != nil {
			size = len(before.topics[meta.Name].Partitions) // in trouble, not deleted
		}
		t, err := newTopic(meta, size)
		if err != nil {
			return nil, err
		}
		c.topics[meta.Name] = t
	}
	return c, nil
}

func newTopic(meta *sarama.TopicMetadata, size int) (*topic, error) {
	t := &topic{Log: &collector.Log{MayCompact: true, Partitions: make([]collector.LogPartition, size)}, epochs: make([]int32, size)}
	if meta.Uuid != (sarama.Uuid{}) {
		t.ID = meta.Uuid.String()
	}
	for i := range t.Partitions {
		t.Partitions[i] = collector.LogPartition{Start: collector.Unknown, Stable: collector.Unknown, End: collector.Unknown, Leader: -1}
	}
	for _, p := range meta.Partitions {
		if p.ID < 0 || int(p.ID) >= size {
			return nil, fmt.Errorf("the metadata gives topic %q %d partitions, one numbered %d", meta.Name, size, p.ID)
		}
		into := &t.Partitions[p.ID]
		into.Leader, into.Replicas, into.InSync, t.epochs[p.ID] = p.Leader, p.Replicas, len(p.Isr), p.LeaderEpoch
	}
	return t, nil
}

// olderThan reports whether the view names leaders that were already deposed,
// as that of a broker that has just woken from a pause does.
func (c *cluster) olderThan(before *cluster) bool {
	for name, t := range c.topics {
		was := before.topics[name]
		if was == nil || t.ID == "" || t.ID != was.ID {
			continue
		}
		for i := range min(len(t.epochs), len(was.epochs)) {
			if t.Partitions[i].Leader >= 0 && t.epochs[i] < was.epochs[i] {
				return true
			}
		}
	}
	return false
}

// broker returns nil for an id that the cluster does not have.
func (c *cluster) broker(id int32) *broker {
	i, found := slices.BinarySearchFunc(c.brokers, id, func(b *broker, id int32) int { return cmp.Compare(b.id, id) })
	if !found {
		return nil
	}
	return c.brokers[i]
}

func (c *cluster) hasAddress(address string) bool {
	return slices.ContainsFunc(c.brokers, func(b *broker) bool { return b.address == address })
}

func (c *cluster) describeBrokers() []collector.Broker {
	brokers := make([]collector.Broker, len(c.brokers))
	for i, b := range c.brokers {
		brokers[i] = collector.Broker{ID: b.id, Address: b.address}
	}
	return brokers
}

func (c *cluster) logs(filter Filter) map[string]*collector.Log {
	logs := make(map[string]*collector.Log, len(c.topics))
	for name, t := range c.topics {
		if name != offsetsTopic || filter.Allows(name) {
			logs[name] = t.Log
		}
	}
	return logs
}

// offsets returns the partitions of the offsets topic: none where it is hidden.
func (c *cluster) offsets() []collector.LogPartition {
	if t := c.topics[offsetsTopic]; t != nil {
		return t.Partitions
	}
	return nil
}
