package consumergroups

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

// streamsDescribeVersion has all that lagwatch reads. Version 1 adds only a drawing of the topology.
const streamsDescribeVersion = 0

// streams describes groups on the Streams protocol (KIP-1071). They commit as any consumer group does.
func (b *describeBatch) streams(ctx context.Context) error {
	reply, err := conn.Request[*kmsg.StreamsGroupDescribeResponse](ctx, b.pool, b.to, &kmsg.StreamsGroupDescribeRequest{Groups: b.names}, streamsDescribeVersion)
	if err != nil {
		return err
	}
	for i, g := range reply.Groups {
		if q := b.answered(g.Group, g.ErrorCode); q != nil {
			q.takeStreams(&reply.Groups[i])
		}
	}
	return nil
}

// takeStreams turns tasks into partitions: task p of a subtopology reads partition p of each of its source topics.
func (q *groupQuery) takeStreams(g *kmsg.StreamsGroupDescribeResponseGroup) {
	q.State, q.Members, q.Generation = g.State, len(g.Members), g.Epoch
	d := &description{Set: members.NewSet(len(g.Members))}
	q.described = d

	sources := map[string][]string{} // by subtopology
	if g.Topology != nil {
		for _, sub := range g.Topology.Subtopologies {
			topics := slices.Clone(sub.SourceTopics)
			for _, repartition := range sub.RepartitionSourceTopics {
				topics = append(topics, repartition.Topic)
			}
			sources[sub.SubtopologyID], d.sourceTopics = topics, append(d.sourceTopics, topics...)
		}
	}
	if d.Subscribe(d.sourceTopics...); len(d.sourceTopics) == 0 {
		d.Subscribed = nil // the group is not ready, and its topology is not known yet
	}

	for i := range g.Members {
		member := &g.Members[i]
		owner := d.Add(member.MemberID, member.ClientID, member.ClientHost)
		for _, tasks := range member.Assignment.ActiveTasks {
			for _, topic := range sources[tasks.SubtopologyID] {
				d.Assign(owner, topic, tasks.Partitions)
			}
		}
		q.addLeftToRestore(member)
	}
}

// addLeftToRestore counts the changelog records that a member's active tasks have
// yet to read. Standby and warm-up tasks are left out, since they hold up no input.
func (q *groupQuery) addLeftToRestore(member *kmsg.StreamsGroupDescribeResponseGroupMember) {
	type task struct {
		subtopology string
		partition   int32
	}
	restored := make(map[task]int64, len(member.TaskOffsets))
	for _, t := range member.TaskOffsets {
		restored[task{t.SubtopologyID, t.Partition}] = t.Offset
	}
	for _, end := range member.TaskEndOffsets {
		offset, reported := restored[task{end.SubtopologyID, end.Partition}]
		active := slices.ContainsFunc(member.Assignment.ActiveTasks, func(t kmsg.TaskIDs) bool {
			return t.SubtopologyID == end.SubtopologyID && slices.Contains(t.Partitions, end.Partition)
		})
		// A client sends the largest number for an end that it does not know yet.
		if !active || !reported || offset < 0 || end.Offset < 0 || end.Offset == math.MaxInt64 {
			continue
		}
		if q.LeftToRestore == nil {
			q.LeftToRestore = new(int64)
		}
		*q.LeftToRestore += min(max(0, end.Offset-offset), math.MaxInt64-*q.LeftToRestore)
	}
}

// linkRepartitionTopics notes that a Streams application writes the repartition topics that it reads.
// Streams names them APPLICATION-NAME-repartition. Where the ids of two readers fit, the longer one owns it.
func (k knownGroups) linkRepartitionTopics(groups []lag.GroupReading) {
	owners := map[string]*lag.GroupReading{}
	for i := range groups {
		g := &groups[i]
		if g.Type != typeStreams && !k[g.Name].runsStreams {
			continue
		}
		for topic := range g.Commits {
			fits := strings.HasPrefix(topic, g.Name+"-") && strings.HasSuffix(topic, "-repartition")
			if rival := owners[topic]; fits && (rival == nil || len(g.Name) > len(rival.Name)) {
				owners[topic] = g
			}
		}
	}
	for topic, g := range owners {
		g.WritesTo = append(g.WritesTo, lag.Output{Topic: topic})
	}
}
