package consumergroups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// groupsPerRequest keeps a reply far below sarama's limit of 100 MiB.
	groupsPerRequest = 2500

	// singleFetchLanes is how many connections share the work on brokers
	// before 3.0, which take one group for each request.
	singleFetchLanes = 8

	batchedOffsetFetch = 8 // the version that takes many groups
)

// topicOffsets is a group's committed offsets on one topic, by partition.
type topicOffsets struct {
	topic   string
	offsets []fetchedOffset
}

type fetchedOffset struct {
	offset   int64
	hasEpoch bool
}

// readCommits gives each group its offsets or an error.
func (k *Kind) readCommits(ctx context.Context, c *kafka.Cycle, b *logs.Broker, all []*groupQuery) error {
	groups := slices.DeleteFunc(slices.Clone(all), func(q *groupQuery) bool { return q.Err != nil })
	err := k.fetchCommits(ctx, c, b, groups)
	for _, q := range groups {
		if q.Err == nil && !q.fetched {
			if q.Err = err; err == nil {
				q.Err = errors.New("the broker left it out of its answer")
			}
		}
	}
	// A denied group is reported under a reason of its own, and is no failure of the cycle.
	failed := func(q *groupQuery) bool { return q.listed && q.Err != nil && !errors.Is(q.Err, lag.ErrDenied) }
	if i := slices.IndexFunc(groups, failed); err == nil && i >= 0 {
		k.Errors.Count(stageOffsetFetch, fmt.Errorf("group %q: %w", groups[i].Name, groups[i].Err))
	}
	return err
}

func (k *Kind) fetchCommits(ctx context.Context, c *kafka.Cycle, b *logs.Broker, groups []*groupQuery) error {
	version, err := k.Pool.Version(ctx, b.Route(), kmsg.OffsetFetch, batchedOffsetFetch)
	if err != nil {
		return err
	}
	if version == batchedOffsetFetch {
		var buffer conn.Buffer
		for batch := range slices.Chunk(groups, groupsPerRequest) {
			if err := k.fetchBatch(ctx, c, b.Route(), batch, &buffer); err != nil {
				return err
			}
		}
		return nil
	}

	var lanes errgroup.Group
	for lane := range min(singleFetchLanes, len(groups)) {
		lanes.Go(func() error {
			for i := lane; i < len(groups); i += singleFetchLanes {
				if err := k.fetchOne(ctx, c, conn.Route{Address: b.Address, Lane: lane}, groups[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return lanes.Wait()
}

// fetchBatch leaves RequireStable off, as fetchOne does, so a pending transactional
// commit gives the last decided offset and no error.
func (k *Kind) fetchBatch(ctx context.Context, c *kafka.Cycle, to conn.Route, groups []*groupQuery, buffer *conn.Buffer) error {
	names, queries := byName(groups)
	request := &offsetsRequest{kmsg.OffsetFetchRequest{Groups: make([]kmsg.OffsetFetchRequestGroup, len(names))}}
	for i, name := range names {
		request.Groups[i].Group = name // no topics means all
	}
	reply, err := conn.RequestInto[*offsetsReply](ctx, k.Pool, to, request, batchedOffsetFetch, buffer)
	if err != nil {
		return err
	}
	if err = reply.deliver(queries, c); err != nil {
		for _, q := range groups {
			q.Err, q.hasCommits = err, false
		}
	}
	return err
}

func (k *Kind) fetchOne(ctx context.Context, c *kafka.Cycle, to conn.Route, q *groupQuery) error {
	reply, err := conn.Call(ctx, k.Pool, to, kmsg.OffsetFetch, func(_ *conn.Session, broker *sarama.Broker) (*sarama.OffsetFetchResponse, error) {
		return broker.FetchOffset(&sarama.OffsetFetchRequest{Version: batchedOffsetFetch, Groups: []sarama.OffsetFetchRequestGroup{{GroupId: q.Name}}})
	})
	if err != nil {
		return err
	}
	for name, partitions := range reply.Blocks {
		topic := topicReply{query: q, cycle: c, name: name}
		for id, block := range partitions {
			topic.take(id, block.Offset, block.LeaderEpoch, block.Err)
		}
	}
	q.endOffsets(reply.Err)
	return nil
}

// topicReply takes in what an OffsetFetch says about one group on one topic.
type topicReply struct {
	query   *groupQuery
	cycle   *kafka.Cycle
	name    string
	offsets []fetchedOffset // nil until a partition has a commit
}

func (t *topicReply) take(partition int32, offset int64, leaderEpoch int32, code sarama.KError) {
	if code != sarama.ErrNoError {
		offset = lag.Unknown
	} else if offset < 0 {
		return
	}
	if t.query.hasCommits = true; t.offsets == nil {
		t.offsets = t.query.offsetsOn(t.name, t.cycle)
	}
	if partition >= 0 && int(partition) < len(t.offsets) {
		t.offsets[partition] = fetchedOffset{offset, leaderEpoch >= 0}
	}
}

// endOffsets takes the group's own error code, which follows its topics.
func (q *groupQuery) endOffsets(code sarama.KError) {
	q.Err = members.GroupError(q.Name, code)
	q.fetched = q.Err == nil
}

// offsetsOn starts reporting the group on a topic, and returns its offsets there.
// It returns nil if the topic is deleted, hidden or filtered out.
func (q *groupQuery) offsetsOn(topic string, c *kafka.Cycle) []fetchedOffset {
	i, found := slices.BinarySearchFunc(q.offsets, topic, func(t topicOffsets, topic string) int { return strings.Compare(t.topic, topic) })
	if !found {
		log := c.Logs[topic]
		if log == nil {
			return nil
		}
		q.offsets = slices.Insert(q.offsets, i, topicOffsets{topic, slices.Repeat([]fetchedOffset{{offset: lag.NoCommit}}, len(log.Partitions))})
	}
	return q.offsets[i].offsets
}
