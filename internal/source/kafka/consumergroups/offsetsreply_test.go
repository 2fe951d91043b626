package consumergroups

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

// cycleWith returns a cycle in which each of the topics has two partitions.
func cycleWith(topics ...string) *kafka.Cycle {
	c := &kafka.Cycle{Cluster: &logs.Cluster{Logs: map[string]*lag.Log{}}}
	for _, topic := range topics {
		c.Logs[topic] = &lag.Log{Partitions: make([]lag.LogPartition, 2)}
	}
	return c
}

// FuzzOffsetsReply holds the reply's decoder to kmsg's.
func FuzzOffsetsReply(f *testing.F) {
	type partition = kmsg.OffsetFetchResponseGroupTopicPartition
	tagged := partition{Partition: 1, Offset: 9, Metadata: new("a note")}
	tagged.UnknownTags.Set(7, []byte("from a later release"))
	for _, partitions := range [][]partition{{{Offset: 4}, tagged}, {{Offset: -1}, {Partition: 1, ErrorCode: 3}}, {{Partition: 2}, {Partition: -1}}, nil} {
		topics := []kmsg.OffsetFetchResponseGroupTopic{{Topic: "hidden", Partitions: partitions}, {Topic: "t", Partitions: partitions}}
		reply := kmsg.OffsetFetchResponse{Version: batchedOffsetFetch, ThrottleMillis: 5, Groups: []kmsg.OffsetFetchResponseGroup{{Group: "other", ErrorCode: 30}, {Group: "g", Topics: topics}}}
		raw := reply.AppendTo(nil)
		f.Add(raw)
		f.Add(raw[:len(raw)-4])
	}
	c := cycleWith("t")
	f.Fuzz(func(t *testing.T, raw []byte) {
		ours, q := &offsetsReply{}, &groupQuery{}
		accepted := ours.ReadFrom(raw) == nil && ours.deliver(map[string]*groupQuery{"g": q}, c) == nil
		theirs := kmsg.OffsetFetchResponse{Version: batchedOffsetFetch}
		if valid := theirs.ReadFrom(raw) == nil; accepted && !valid {
			t.Fatal("accepted what kmsg refuses")
		} else if !accepted {
			if valid && slices.Equal(theirs.AppendTo(nil), raw) {
				t.Fatal("refused a valid reply")
			}
			return
		}

		want, fetched := []fetchedOffset{{offset: lag.NoCommit}, {offset: lag.NoCommit}}, false
		for _, g := range slices.DeleteFunc(theirs.Groups, func(g kmsg.OffsetFetchResponseGroup) bool { return g.Group != "g" }) {
			fetched = g.ErrorCode == 0
			for _, topic := range g.Topics {
				for _, p := range topic.Partitions {
					switch {
					case topic.Topic != "t" || p.Partition < 0 || p.Partition > 1:
					case p.ErrorCode != 0:
						want[p.Partition] = fetchedOffset{lag.Unknown, p.LeaderEpoch >= 0}
					case p.Offset >= 0:
						want[p.Partition] = fetchedOffset{p.Offset, p.LeaderEpoch >= 0}
					}
				}
			}
		}
		if got := q.offsetsOn("t", c); !slices.Equal(got, want) || len(q.offsets) != 1 || q.fetched != fetched || ours.ThrottleMillis != theirs.ThrottleMillis {
			t.Errorf("got %+v, want the offsets %v", q, want)
		}
	})
}
