package sharegroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// groupsPerRequest is small, because the broker asks the share coordinator and
	// the partitions' leaders about each group before it answers.
	groupsPerRequest = 250

	versionWithLag = 1 // of DescribeShareGroupOffsets
)

var (
	errNoLag   = lag.Unsupported(errors.New("brokers report the lag of share groups only from Kafka 4.2 on"))
	errLeftOut = errors.New("the broker left it out of its answer")
)

// topicKey tells a topic from an earlier one of the same name.
type topicKey struct {
	name string
	id   [16]byte
}

// readOffsets gives each group its start offsets and lag, or an error.
func (k *Kind) readOffsets(ctx context.Context, c *kafka.Cycle, b *logs.Broker, groups []*groupQuery) (failure error) {
	for batch := range slices.Chunk(groups, groupsPerRequest) {
		reply, err := k.requestOffsets(ctx, b, batch)
		for _, q := range batch {
			if err != nil {
				q.Err = err
			} else if i := slices.IndexFunc(reply.Groups, func(g kmsg.DescribeShareGroupOffsetsResponseGroup) bool { return g.GroupID == q.Name }); i >= 0 {
				failure = cmp.Or(failure, q.takeOffsets(&reply.Groups[i], c))
			}
			// A denied or unsupported group is reported under a reason of its own, and is no failure of the cycle.
			if q.listed && q.Err != nil && !errors.Is(q.Err, lag.ErrDenied) && !errors.Is(q.Err, errNoLag) {
				failure = cmp.Or(failure, fmt.Errorf("group %q: %w", q.Name, q.Err))
			}
		}
	}
	return failure
}

func (k *Kind) requestOffsets(ctx context.Context, b *logs.Broker, groups []*groupQuery) (*kmsg.DescribeShareGroupOffsetsResponse, error) {
	version, err := k.Pool.Version(ctx, b.Route(), kmsg.DescribeShareGroupOffsets, versionWithLag)
	switch {
	case errors.Is(err, errors.ErrUnsupported), err == nil && version < versionWithLag:
		return nil, errNoLag
	case err != nil:
		return nil, err
	}
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, q := range groups {
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: q.Name}) // no topics means all
	}
	return conn.Request[*kmsg.DescribeShareGroupOffsetsResponse](ctx, k.Pool, b.Route(), request, versionWithLag)
}

// takeOffsets returns the first error that concerns only one partition.
func (q *groupQuery) takeOffsets(g *kmsg.DescribeShareGroupOffsetsResponseGroup, c *kafka.Cycle) (partitionErr error) {
	if q.Err = members.GroupError(q.Name, g.ErrorCode); q.Err != nil {
		return nil
	}
	q.Commits, q.ReportedLag = map[string][]lag.Commit{}, map[string][]int64{}
	startedBefore := q.started
	q.started = map[topicKey][]bool{}
	for _, t := range g.Topics {
		if !q.addTopic(t.Topic, c) {
			continue
		}
		key, commits, lags := topicKey{t.Topic, t.TopicID}, q.Commits[t.Topic], q.ReportedLag[t.Topic]
		started := make([]bool, len(commits))
		copy(started, startedBefore[key])
		q.started[key] = started

		for _, p := range t.Partitions {
			id := p.Partition
			switch {
			case id < 0 || int(id) >= len(commits):
			case p.ErrorCode != 0:
				commits[id].Offset, lags[id] = lag.Unknown, lag.Unknown
				partitionErr = cmp.Or(partitionErr, fmt.Errorf("group %q, topic %q, partition %d: %w", q.Name, t.Topic, id, conn.CodeError(p.ErrorCode)))
			case p.StartOffset >= 0:
				commits[id].Offset, started[id] = p.StartOffset, true
				if p.Lag >= 0 {
					lags[id] = p.Lag
				}
			case started[id]:
				// A broker that fails to read the group's state gives no start offset and no
				// error. That must not pass for a new group, with nothing waiting.
				commits[id].Offset, lags[id] = lag.Unknown, lag.Unknown
			}
		}
	}
	return partitionErr
}

// addTopic starts reporting the group on a topic, with no start offsets and unknown
// lag. It reports false if the topic is deleted, hidden or filtered out.
func (q *groupQuery) addTopic(topic string, c *kafka.Cycle) bool {
	if c.Logs[topic] == nil {
		return false
	}
	if _, added := q.Commits[topic]; !added {
		q.Commits[topic] = c.NoCommits(topic)
		q.ReportedLag[topic] = slices.Repeat([]int64{lag.Unknown}, len(q.Commits[topic]))
	}
	return true
}
