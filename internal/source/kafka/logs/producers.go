package logs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// maxDescribed is how many partitions one DescribeProducers names, since the reply lists every
// producer of the last day for each. The others wait for their turn in a later cycle.
const maxDescribed = 1000

// Write is evidence that a group has written to a topic: a producer that committed for it did.
type Write struct {
	Group, Topic string
	At           time.Time
}

// producerCache remembers which partitions were described, so that few need it again.
type producerCache struct {
	mu         sync.Mutex
	groupOf    map[int64]string // by producer id
	newestAt   time.Time        // when a producer last joined groupOf
	partitions map[partitionKey]*describedPartition
}

type describedPartition struct {
	topicID string
	at      time.Time // zero until it is described
	end     int64     // as of then

	heldAt   int64  // the stable offset of the last cycle, if a transaction held it back
	asked    bool   // about that transaction
	openedBy *int64 // the answer
}

// ReadProducers takes the group that each producer commits for, and returns where it finds
// them writing. It also sets Log.OpenedBy. It needs Read on a topic, and says nothing of one without.
// Each broker gets one request at most, and none unless there is something to find out.
func (r *Reader) ReadProducers(ctx context.Context, c *Cluster, groupOf map[int64]string) (writes []Write) {
	cache := &r.producers
	cache.begin(c, groupOf)
	c.EachBroker(ctx, stageProducers, func(ctx context.Context, b *Broker) error {
		due := cache.due(c, b, r.options.Exhaustive)
		if len(due) == 0 {
			return nil
		}
		reply, err := conn.Request[*kmsg.DescribeProducersResponse](ctx, r.pool, b.Route(), producersRequest(due), 0)
		if errors.Is(err, errors.ErrUnsupported) { // before Kafka 2.8, and on some services
			return nil
		} else if err != nil {
			return err
		}
		cache.mu.Lock()
		defer cache.mu.Unlock()
		for _, t := range reply.Topics {
			for i := range t.Partitions {
				writes = append(writes, cache.take(c, t.Topic, &t.Partitions[i])...)
			}
		}
		return nil
	})
	for key, p := range cache.partitions {
		if log := c.Logs[key.topic]; p.openedBy != nil && log.Partitions[key.id].Stable == p.heldAt {
			if log.OpenedBy == nil {
				log.OpenedBy = map[int32]int64{}
			}
			log.OpenedBy[key.id] = *p.openedBy
		}
	}
	return writes
}

func (cache *producerCache) begin(c *Cluster, groupOf map[int64]string) {
	for id := range groupOf {
		if _, known := cache.groupOf[id]; !known {
			cache.newestAt = time.Now()
		}
	}
	if cache.groupOf = groupOf; cache.partitions == nil {
		cache.partitions = map[partitionKey]*describedPartition{}
	}
	maps.DeleteFunc(cache.partitions, func(key partitionKey, p *describedPartition) bool {
		log := c.Logs[key.topic]
		if log == nil || log.ID != p.topicID || int(key.id) >= len(log.Partitions) {
			return true
		}
		return len(groupOf) == 0 && !isHeld(&log.Partitions[key.id])
	})
}

func isHeld(p *lag.LogPartition) bool { return p.Stable < p.End }

// due returns the broker's partitions to describe: first those that one transaction has held back
// since the last cycle, and then those that may have new writes, the longest overdue first.
func (cache *producerCache) due(c *Cluster, b *Broker, onlyCycle bool) []partitionKey {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	var held, written []partitionKey
	for name, log := range c.Logs {
		for i := range log.Partitions {
			now, key := &log.Partitions[i], partitionKey{name, int32(i)}
			if now.Leader != b.ID || name == OffsetsTopic || (len(cache.groupOf) == 0 && !isHeld(now)) {
				continue
			}
			p := cache.partitions[key]
			if p == nil {
				p = &describedPartition{topicID: log.ID, heldAt: lag.Unknown}
				cache.partitions[key] = p
			}
			stands := p.heldAt == now.Stable || onlyCycle
			if p.heldAt != now.Stable || !isHeld(now) {
				p.heldAt, p.asked, p.openedBy = lag.Unknown, false, nil
			}
			if isHeld(now) {
				p.heldAt = now.Stable
			}
			// A shard does not know the end of every topic.
			grown := now.End != p.end || now.End == lag.Unknown
			switch {
			case isHeld(now) && stands && !p.asked:
				held = append(held, key)
			case len(cache.groupOf) == 0 || now.End == 0:
			case p.at.Before(cache.newestAt), grown && (p.end == 0 || time.Since(p.at) >= refreshAfter):
				written = append(written, key)
			}
		}
	}
	slices.SortFunc(written, func(a, b partitionKey) int { return cache.partitions[a].at.Compare(cache.partitions[b].at) })
	due := slices.Concat(held, written)
	if onlyCycle {
		return due
	}
	return due[:min(len(due), maxDescribed)]
}

func producersRequest(partitions []partitionKey) *kmsg.DescribeProducersRequest {
	slices.SortFunc(partitions, func(a, b partitionKey) int { return cmp.Compare(a.topic, b.topic) })
	request := kmsg.NewPtrDescribeProducersRequest()
	for i, key := range partitions {
		if i == 0 || key.topic != partitions[i-1].topic {
			request.Topics = append(request.Topics, kmsg.DescribeProducersRequestTopic{Topic: key.topic})
		}
		last := &request.Topics[len(request.Topics)-1]
		last.Partitions = append(last.Partitions, key.id)
	}
	return request
}

func (cache *producerCache) take(c *Cluster, topic string, reply *kmsg.DescribeProducersResponseTopicPartition) (writes []Write) {
	p, now := cache.partitions[partitionKey{topic, reply.Partition}], time.Now()
	if code := sarama.KError(reply.ErrorCode); p == nil || code == sarama.ErrNotLeaderForPartition {
		return nil // the next cycle asks the new leader
	}
	p.at, p.end, p.asked = now, c.partition(topic, reply.Partition).End, true
	for _, producer := range reply.ActiveProducers {
		// The timestamp is the broker's once a marker is written. Until then it is the record's own, which may be any.
		at := time.UnixMilli(producer.LastTimestamp)
		if open := producer.CurrentTxnStartOffset; open >= 0 {
			if at = now; open <= p.heldAt {
				p.openedBy = new(producer.ProducerID)
			}
		}
		if group, commits := cache.groupOf[producer.ProducerID]; commits {
			writes = append(writes, Write{group, topic, at})
		}
	}
	return writes
}
