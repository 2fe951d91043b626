package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// OffsetsTopic is where group coordinators keep commits.
const OffsetsTopic = "__consumer_offsets"

// Cluster is one cycle's view of brokers and topics.
type Cluster struct {
	ID      string    // empty where the brokers give none
	Brokers []*Broker // in order of id

	// Logs has the topics that pass the filter. Their offsets are Unknown until
	// ReadStarts and ReadEnds have run.
	Logs map[string]*lag.Log
	// FilteredOut has the names of the other topics.
	FilteredOut []string

	// OffsetsRetention is the broker's offsets.retention.minutes, as of ReadConfigs. It is 0 when unknown.
	OffsetsRetention time.Duration

	topics         map[string]*topic // those of Logs, and the offsets topic
	partitionCount int
	errors         *source.Errors
}

// Broker is one server of a Cluster.
type Broker struct {
	ID      int32
	Address string
	Err     error // why it is skipped for the rest of the cycle
}

// Route returns the broker's main connection.
func (b *Broker) Route() conn.Route { return conn.Route{Address: b.Address} }

type topic struct {
	*lag.Log
	epochs  []int32 // of each partition's leader
	tiering tiering
	skipped bool // this shard does not need its offsets
}

type tiering int

const (
	maybeTiered tiering = iota // its config could not be read
	notTiered
	tiered
)

// newCluster keeps the topics that pass the filter, and the offsets topic.
func newCluster(reply *sarama.MetadataResponse, filter source.Filter, before *Cluster) (*Cluster, error) {
	if len(reply.Brokers) == 0 {
		return nil, errors.New("the metadata names no broker yet")
	}
	c := &Cluster{topics: make(map[string]*topic, len(reply.Topics)), Logs: make(map[string]*lag.Log, len(reply.Topics))}
	if reply.ClusterID != nil {
		c.ID = *reply.ClusterID
	}
	for _, b := range reply.Brokers {
		c.Brokers = append(c.Brokers, &Broker{ID: b.ID(), Address: b.Addr()})
	}
	slices.SortFunc(c.Brokers, func(a, b *Broker) int { return cmp.Compare(a.ID, b.ID) })
	c.Brokers = slices.CompactFunc(c.Brokers, func(a, b *Broker) bool { return a.ID == b.ID })

	for _, meta := range reply.Topics {
		gone := meta.Err == sarama.ErrUnknownTopicOrPartition || meta.Err == sarama.ErrTopicAuthorizationFailed
		allowed := filter.Allows(meta.Name)
		if !gone && !allowed {
			c.FilteredOut = append(c.FilteredOut, meta.Name)
		}
		if gone || (!allowed && meta.Name != OffsetsTopic) {
			continue
		}
		size := len(meta.Partitions)
		if size == 0 && before != nil && before.topics[meta.Name] != nil {
			size = len(before.topics[meta.Name].Partitions) // the topic has an error, but was not deleted
		}
		t, err := c.newTopic(meta, size)
		if err != nil {
			return nil, err
		}
		c.partitionCount += size
		if c.topics[meta.Name] = t; allowed {
			c.Logs[meta.Name] = t.Log
		}
	}
	return c, nil
}

func (c *Cluster) newTopic(meta *sarama.TopicMetadata, size int) (*topic, error) {
	t := &topic{Log: &lag.Log{MayCompact: true, Partitions: make([]lag.LogPartition, size)}, epochs: make([]int32, size)}
	if meta.Uuid != (sarama.Uuid{}) {
		t.ID = meta.Uuid.String()
	}
	for i := range t.Partitions {
		t.Partitions[i] = lag.LogPartition{Start: lag.Unknown, Stable: lag.Unknown, End: lag.Unknown, Leader: -1}
	}
	for _, p := range meta.Partitions {
		if p.ID < 0 || int(p.ID) >= size {
			return nil, fmt.Errorf("the metadata gives topic %q %d partitions, one numbered %d", meta.Name, size, p.ID)
		}
		into := &t.Partitions[p.ID]
		into.Leader, into.Replicas, into.InSync, t.epochs[p.ID] = p.Leader, p.Replicas, len(p.Isr), p.LeaderEpoch
		for _, replica := range p.Replicas {
			// A partition with no leader may still count its last one as in sync.
			if !slices.Contains(p.Isr, replica) || slices.Contains(p.OfflineReplicas, replica) || c.Broker(replica) == nil {
				into.Missing = append(into.Missing, replica)
			}
		}
		slices.Sort(into.Missing)
	}
	return t, nil
}

// olderThan reports whether the view names leaders that have been replaced.
// A broker that has just woken from a pause gives such a view.
func (c *Cluster) olderThan(before *Cluster) bool {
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

// Broker returns nil for an id that the cluster does not have.
func (c *Cluster) Broker(id int32) *Broker {
	i, found := slices.BinarySearchFunc(c.Brokers, id, func(b *Broker, id int32) int { return cmp.Compare(b.ID, id) })
	if !found {
		return nil
	}
	return c.Brokers[i]
}

func (c *Cluster) hasAddress(address string) bool {
	return slices.ContainsFunc(c.Brokers, func(b *Broker) bool { return b.Address == address })
}

// DescribeBrokers returns the brokers as a Reading has them.
func (c *Cluster) DescribeBrokers() []lag.Broker {
	brokers := make([]lag.Broker, len(c.Brokers))
	for i, b := range c.Brokers {
		brokers[i] = lag.Broker{ID: b.ID, Address: b.Address}
	}
	return brokers
}

// OffsetsLog returns the offsets topic, whatever the filter, or nil where it is hidden.
func (c *Cluster) OffsetsLog() *lag.Log {
	if t := c.topics[OffsetsTopic]; t != nil {
		return t.Log
	}
	return nil
}

// OffsetsPartitions returns the partitions of OffsetsLog: none where it is hidden.
func (c *Cluster) OffsetsPartitions() []lag.LogPartition {
	if log := c.OffsetsLog(); log != nil {
		return log.Partitions
	}
	return nil
}

// NoCommits returns lag.NoCommit for each partition of a topic, to be filled in.
// It returns nil if the topic is deleted, hidden or filtered out.
func (c *Cluster) NoCommits(topic string) []lag.Commit {
	log := c.Logs[topic]
	if log == nil {
		return nil
	}
	return slices.Repeat([]lag.Commit{{Offset: lag.NoCommit}}, len(log.Partitions))
}

func (c *Cluster) partition(topic string, id int32) *lag.LogPartition {
	return &c.topics[topic].Partitions[id]
}
