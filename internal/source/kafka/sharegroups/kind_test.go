package sharegroups

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

type partitionReply = kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition

// answers is what a fake broker says about the share group g, on partition 0 of topic t.
type answers struct {
	unlisted     bool
	describeCode int16
	partition    partitionReply
}

func offsetsOf(p partitionReply) []kmsg.DescribeShareGroupOffsetsResponseGroup {
	return []kmsg.DescribeShareGroupOffsetsResponseGroup{{GroupID: "g", Topics: []kmsg.DescribeShareGroupOffsetsResponseGroupTopic{{Topic: "t", Partitions: []partitionReply{p}}}}}
}

// script returns a function that reads one cycle, with the given answers.
func script(t *testing.T, opts ...kfake.Opt) func(answers) []lag.GroupReading {
	fake, address := testbed.StartFake(t, append(opts, kfake.SeedTopics(1, "t"))...)
	var mu sync.Mutex
	var now answers
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		mu.Lock()
		defer mu.Unlock()
		reply := request.ResponseKind()
		switch r := reply.(type) {
		case *kmsg.ListGroupsResponse:
			if !now.unlisted {
				r.Groups = []kmsg.ListGroupsResponseGroup{{Group: "g", GroupType: "Share", ProtocolType: "share", GroupState: "Empty"}}
			}
		case *kmsg.DescribeShareGroupOffsetsResponse:
			r.Groups = offsetsOf(now.partition)
		case *kmsg.ShareGroupDescribeResponse:
			r.Groups = []kmsg.ShareGroupDescribeResponseGroup{{GroupID: "g", GroupState: "Empty", ErrorCode: now.describeCode}}
		default:
			return nil, nil, false
		}
		return reply, nil, true
	})
	source := kafka.New(kafka.Options{Servers: []string{address}}, kafka.Scope{}, nil)
	source.Add(New(source.Env()))
	t.Cleanup(source.Close)
	return func(a answers) []lag.GroupReading {
		mu.Lock()
		now = a
		mu.Unlock()
		r, err := source.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return r.Groups
	}
}

func TestOneGroupOverTime(t *testing.T) {
	const unknown = lag.Unknown
	read, behind := script(t), partitionReply{StartOffset: 5, Lag: 7}
	for _, step := range []struct {
		name string
		answers
		start, lag int64
	}{
		{"nothing is saved yet", answers{partition: partitionReply{StartOffset: -1, Lag: -1}}, lag.NoCommit, unknown},
		{"behind", answers{partition: behind}, 5, 7},
		{"its state cannot be read", answers{partition: partitionReply{StartOffset: -1, Lag: -1}}, unknown, unknown},
		{"the end cannot be found", answers{partition: partitionReply{ErrorCode: kerr.NotLeaderForPartition.Code}}, unknown, unknown},
		{"the start is past the end", answers{partition: partitionReply{StartOffset: 5, Lag: -3}}, 5, unknown},
		{"left out of the listing", answers{unlisted: true, partition: behind}, 5, 7},
	} {
		g := read(step.answers)
		if len(g) != 1 || g[0].Err != nil || g[0].Commits["t"][0].Offset != step.start || g[0].ReportedLag["t"][0] != step.lag {
			t.Errorf("%s: got %+v", step.name, g)
		}
	}
	if g := read(answers{unlisted: true, describeCode: kerr.GroupIDNotFound.Code}); len(g) > 0 {
		t.Errorf("deleted: got %+v", g)
	}
}

func TestOlderBrokersSayWhyThereIsNoLag(t *testing.T) {
	for _, version := range []int16{-1, 0} { // Kafka 4.0 lacks the request, and 4.1 has it without the lag
		versions := kversion.Stable()
		versions.SetMaxKeyVersion(kmsg.DescribeShareGroupOffsets.Int16(), version)
		g := script(t, kfake.MaxVersions(versions))(answers{})
		if len(g) != 1 || g[0].Type != "share" || !errors.Is(g[0].Err, errors.ErrUnsupported) || !strings.Contains(fmt.Sprint(g[0].Err), "Kafka 4.2") {
			t.Errorf("version %d: got %+v", version, g)
		}
	}
}

func FuzzReplies(f *testing.F) {
	member := kmsg.ShareGroupDescribeResponseGroupMember{MemberID: "m"}
	member.Assignment.TopicPartitions = []kmsg.ShareGroupDescribeResponseGroupMemberAssignmentTopicPartition{{Topic: "t", Partitions: []int32{0, 9, -1}}}
	description := kmsg.ShareGroupDescribeResponse{Version: describeVersion, Groups: []kmsg.ShareGroupDescribeResponseGroup{{Members: []kmsg.ShareGroupDescribeResponseGroupMember{member}}}}
	for _, p := range []partitionReply{{StartOffset: 5, Lag: 7}, {Partition: 2}, {Partition: -1}, {StartOffset: -9, Lag: -9}} {
		f.Add((&kmsg.DescribeShareGroupOffsetsResponse{Version: versionWithLag, Groups: offsetsOf(p)}).AppendTo(nil), description.AppendTo(nil))
	}
	c := &kafka.Cycle{Cluster: &logs.Cluster{Logs: map[string]*lag.Log{"t": {Partitions: make([]lag.LogPartition, 2)}}}}
	f.Fuzz(func(t *testing.T, rawOffsets, rawDescription []byte) {
		offsets, description := kmsg.DescribeShareGroupOffsetsResponse{Version: versionWithLag}, kmsg.ShareGroupDescribeResponse{Version: describeVersion}
		if offsets.ReadFrom(rawOffsets) != nil || description.ReadFrom(rawDescription) != nil || len(offsets.Groups) == 0 || len(description.Groups) == 0 {
			return
		}
		var q groupQuery
		_ = q.takeOffsets(&offsets.Groups[0], c)
		q.takeDescription(&description.Groups[0])
		q.addMembers(c)
		for topic, commits := range q.Commits {
			lags := q.ReportedLag[topic]
			if topic != "t" || len(commits) != 2 || len(lags) != 2 {
				t.Fatalf("got %+v", q.GroupReading)
			}
			for i, n := range lags {
				if (n < 0 && n != lag.Unknown) || (n >= 0 && commits[i].Offset < 0) {
					t.Errorf("a lag of %d with the start offset %d", n, commits[i].Offset)
				}
			}
		}
	})
}
