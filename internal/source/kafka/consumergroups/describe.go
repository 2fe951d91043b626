package consumergroups

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

// description is a group's members, as one describe gave them.
type description struct {
	*members.Set

	// digest is a hash of the reply's members. While it stays the same, the
	// description is used again and their assignments are not decoded.
	digest uint64

	// sourceTopics are the topics of a Streams topology, which the group reads whether or not it has members.
	sourceTopics []string
	assignor     string // of a classic group
}

var digestSeed = maphash.MakeSeed()

// describeBatch describes groups of one type on one broker.
type describeBatch struct {
	pool     *conn.Pool
	to       conn.Route
	names    []string
	queries  map[string]*groupQuery
	outcomes *members.Outcomes
	groupErr error // the first error that concerned only one group
}

// describers has a request for each type of group, because the classic one calls every other type dead.
var describers = []struct {
	groupType string
	describe  func(*describeBatch, context.Context) error
}{
	{typeClassic, (*describeBatch).classic},
	{typeConsumer, (*describeBatch).consumer},
	{typeStreams, (*describeBatch).streams},
}

// describeGroups adds state and members to the groups whose commits were read.
func (k *Kind) describeGroups(ctx context.Context, b *logs.Broker, groups []*groupQuery, outcomes *members.Outcomes) (err error) {
	byType := map[string][]*groupQuery{}
	for _, q := range groups {
		if q.State == stateEmpty && q.Err == nil {
			q.Members, q.MemberList = 0, []lag.Owner{}
		}
		exists := q.listed || q.hasCommits || q.known != nil
		if q.Err == nil && exists && (q.State != stateEmpty || q.Type == typeStreams) {
			byType[q.Type] = append(byType[q.Type], q)
		}
	}
	for _, d := range describers {
		for chunk := range slices.Chunk(byType[d.groupType], groupsPerRequest) {
			batch := &describeBatch{pool: k.Pool, to: b.Route(), outcomes: outcomes}
			batch.names, batch.queries = byName(chunk)
			err = cmp.Or(err, d.describe(batch, ctx), batch.groupErr)
		}
	}
	return err
}

// answered returns the query that a group of the reply answers, or nil if it has an error.
func (b *describeBatch) answered(group string, code int16) *groupQuery {
	if b.groupErr = cmp.Or(b.groupErr, b.outcomes.Note(group, code)); code != 0 {
		return nil
	}
	return b.queries[group]
}

func (b *describeBatch) classic(ctx context.Context) error {
	reply, err := conn.Call(ctx, b.pool, b.to, kmsg.DescribeGroups, func(_ *conn.Session, broker *sarama.Broker) (*sarama.DescribeGroupsResponse, error) {
		return broker.DescribeGroups(&sarama.DescribeGroupsRequest{Version: 5, Groups: b.names})
	})
	if err != nil {
		return err
	}
	for _, g := range reply.Groups {
		if q := b.queries[g.GroupId]; q != nil && g.Err == sarama.ErrNoError && g.State != stateDead {
			q.takeClassic(g)
		}
	}
	return nil
}

func (b *describeBatch) consumer(ctx context.Context) error {
	reply, err := conn.Call(ctx, b.pool, b.to, kmsg.ConsumerGroupDescribe, func(_ *conn.Session, broker *sarama.Broker) (*sarama.ConsumerGroupDescribeResponse, error) {
		return broker.ConsumerGroupDescribe(&sarama.ConsumerGroupDescribeRequest{Version: 1, GroupIDs: b.names})
	})
	if err != nil {
		return err
	}
	for i, g := range reply.Groups {
		if q := b.answered(g.GroupID, int16(g.ErrorCode)); q != nil {
			q.takeConsumer(&reply.Groups[i])
		}
	}
	return nil
}

// reuseDescription reports whether the last description still holds. If not, it starts an empty one.
func (q *groupQuery) reuseDescription(digest uint64) bool {
	if q.known != nil && q.known.described != nil && q.known.described.digest == digest {
		q.described = q.known.described
		return true
	}
	q.described = &description{Set: members.NewSet(q.Members), digest: digest}
	return false
}

func (q *groupQuery) takeClassic(g *sarama.GroupDescription) {
	q.State, q.Members = lag.Intern(g.State), len(g.Members)
	digest := maphash.String(digestSeed, g.ProtocolType)
	for id, m := range g.Members { // summed, since a map has no order
		digest += maphash.Comparable(digestSeed, struct {
			id, client, host     string
			metadata, assignment uint64
		}{id, m.ClientId, m.ClientHost, maphash.Bytes(digestSeed, m.MemberMetadata), maphash.Bytes(digestSeed, m.MemberAssignment)})
	}
	if q.reuseDescription(digest) {
		return
	}

	set := q.described.Set
	q.described.assignor = lag.Intern(g.Protocol)
	for id, member := range g.Members {
		owner := set.Add(id, member.ClientId, member.ClientHost)
		if g.ProtocolType != protocolConsumer {
			set.Subscribed = nil
			continue // Connect and others keep their own formats in these bytes
		}
		if metadata, err := member.GetMemberMetadata(); err == nil && metadata != nil {
			set.Subscribe(metadata.Topics...)
		} else {
			set.Subscribed = nil
		}
		if assignment, err := member.GetMemberAssignment(); err == nil && assignment != nil {
			for topic, partitions := range assignment.Topics {
				set.Assign(owner, topic, partitions)
			}
		}
	}
}

func (q *groupQuery) takeConsumer(g *sarama.ConsumerGroupDescription) {
	q.State, q.Members, q.Generation = lag.Intern(g.GroupState), len(g.Members), g.GroupEpoch
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	for _, m := range g.Members {
		maphash.WriteComparable(&digest, [...]string{m.MemberID, m.ClientID, m.ClientHost})
		for _, topic := range m.SubscribedTopicNames {
			maphash.WriteComparable(&digest, topic)
		}
		for _, t := range m.Assignment.TopicPartitions {
			maphash.WriteComparable(&digest, t.TopicName)
			for _, id := range t.Partitions {
				maphash.WriteComparable(&digest, id)
			}
		}
	}
	if q.reuseDescription(digest.Sum64()) {
		return
	}

	set := q.described.Set
	for _, member := range g.Members {
		owner := set.Add(member.MemberID, member.ClientID, member.ClientHost)
		set.Subscribe(member.SubscribedTopicNames...)
		for _, t := range member.Assignment.TopicPartitions {
			set.Assign(owner, t.TopicName, t.Partitions)
		}
	}
}
