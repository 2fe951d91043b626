package sharegroups

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

const describeVersion = 1

// describe adds state and members. It also learns whether an unlisted group was
// deleted, which the request for offsets does not say.
func (k *Kind) describe(ctx context.Context, b *logs.Broker, groups []*groupQuery, outcomes *members.Outcomes) (groupErr error) {
	groups = slices.DeleteFunc(groups, func(q *groupQuery) bool { return q.Err != nil && (q.listed || errors.Is(q.Err, lag.ErrDenied)) })
	for batch := range slices.Chunk(groups, groupsPerRequest) {
		request := kmsg.NewPtrShareGroupDescribeRequest()
		for _, q := range batch {
			request.GroupIDs = append(request.GroupIDs, q.Name)
		}
		reply, err := conn.Request[*kmsg.ShareGroupDescribeResponse](ctx, k.Pool, b.Route(), request, describeVersion)
		if err != nil {
			return err
		}
		for i, g := range reply.Groups {
			if at := slices.Index(request.GroupIDs, g.GroupID); at >= 0 {
				groupErr = cmp.Or(groupErr, outcomes.Note(g.GroupID, g.ErrorCode))
				batch[at].takeDescription(&reply.Groups[i])
			}
		}
	}
	return groupErr
}

func (q *groupQuery) takeDescription(g *kmsg.ShareGroupDescribeResponseGroup) {
	if err := conn.CodeError(g.ErrorCode); err != nil {
		if errors.Is(err, sarama.ErrGroupIDNotFound) && !q.listed {
			q.Err = err
		}
		return
	}
	q.State, q.Members, q.Generation, q.members = g.GroupState, len(g.Members), g.GroupEpoch, members.NewSet(len(g.Members))
	for _, member := range g.Members {
		owner := q.members.Add(member.MemberID, member.ClientID, member.ClientHost)
		q.members.Subscribe(member.SubscribedTopicNames...)
		for _, t := range member.Assignment.TopicPartitions {
			q.members.Assign(owner, t.Topic, t.Partitions)
		}
	}
}

// addMembers adds the members, and the topics that they hold but that have no offsets yet.
func (q *groupQuery) addMembers(c *kafka.Cycle) {
	if q.Err != nil || q.members == nil {
		return
	}
	if q.MemberList = q.members.List; q.Members > 0 {
		q.Subscribed = q.members.Subscribed
	}
	for a := range q.members.Assignments() {
		q.addTopic(a.Topic, c)
	}
	q.members.SetOwners(q.Commits)
}
