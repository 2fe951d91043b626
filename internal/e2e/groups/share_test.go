package groups

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

// joinShareGroup starts a member that reads the scene's topic, and any more, from the oldest record.
func (s *scene) joinShareGroup(group string, more ...string) *kgo.Client {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}
	reply, err := request.RequestWith(s.t.Context(), s.Kgo)
	s.must(err)
	s.must(kerr.ErrorForCode(reply.Resources[0].ErrorCode))
	return testbed.NewStage(s.t, s.kafka.Addr(), kgo.ShareGroup(group), kgo.ConsumeTopics(append(more, s.name)...),
		kgo.ShareMaxRecords(10), kgo.ShareMaxRecordsStrict(), kgo.FetchMaxWait(200*time.Millisecond)).Kgo
}

// accept takes and acknowledges n records, a multiple of ten.
func (s *scene) accept(member *kgo.Client, n int) {
	for n > 0 {
		for _, r := range s.take(member) {
			r.Ack(kgo.AckAccept)
			n--
		}
		s.must(member.FlushAcks(s.t.Context()))
	}
}

func (s *scene) take(member *kgo.Client) (records []*kgo.Record) {
	testbed.Eventually(s.t, func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), time.Second)
		defer cancel()
		if records = member.PollRecords(ctx, 10).Records(); len(records) == 0 {
			return fmt.Errorf("group %s was handed no record", s.name)
		}
		return nil
	})
	return records
}

func (s *scene) agreesWithShareGroupTool() {
	s.t.Helper()
	tool := s.tool("consumer.group.ShareGroupCommand", nil, "TOPIC", "PARTITION", "START-OFFSET", "LAG")
	s.awaitReading(func(g *lag.GroupReading) error {
		var ours []string
		for topic, commits := range g.Commits {
			for i, c := range commits {
				ours = append(ours, fmt.Sprint(topic, " ", i, " ", cell(c.Offset), " ", cell(g.ReportedLag[topic][i])))
			}
		}
		return sameRows(tool, ours)
	})
}

func TestShareGroupBehindAndThenIdle(t *testing.T) {
	s := newScene(t, "share-behind", 1)
	s.Write(s.name, 0, 100)
	member := s.joinShareGroup(s.name)
	s.accept(member, 30)
	l := s.serve(append(impatient, "--collect.partition-owners")...)
	l.Await(is(70, "lag"), is(70, "waiting_records"), is(1, "members"), is(1, "info", "type", "share", "state", "Stable"),
		is(1, "partition_owner_info"), absent("current_offset"), absent("last_commit_timestamp_seconds"))
	s.agreesWithShareGroupTool()
	l.Await(testbed.AtLeast(2, prefix+"max_checkpoint_overdue_seconds"))

	// Its start offset may now rest below the end, and yet nothing waits.
	s.accept(member, 70)
	quiet := []testbed.Want{is(0, "lag"), is(0, "waiting_records"), is(0, "max_checkpoint_overdue_seconds"), is(0, "max_lag_seconds"), absent("finding")}
	l.Await(quiet...)
	s.agreesWithShareGroupTool()
	s.must(l.AwaitCycleAfter(time.Now().Add(3 * time.Second)).Check(quiet...))
	s.must(s.check(0, "", impatient...))
}

func TestShareGroupThatNeverAcknowledges(t *testing.T) {
	s := newScene(t, "share-never", 1)
	s.Write(s.name, 0, 100)
	s.take(s.joinShareGroup(s.name))
	s.agreesWithShareGroupTool()
	l := s.serve(impatient...)
	l.Await(is(1, "members"))
	s.Write(s.name, 0, 10)
	l.Await(testbed.Present(prefix+"finding", "level", "page"))
}

// One record is held and never acknowledged, while those after it are.
func TestShareGroupStuckOnOneRecord(t *testing.T) {
	s := newScene(t, "share-stuck", 1)
	s.Write(s.name, 0, 10)
	member := s.joinShareGroup(s.name)
	for _, r := range s.take(member) {
		if r.Offset != 3 {
			r.Ack(kgo.AckAccept)
		}
	}
	s.must(member.FlushAcks(t.Context()))
	s.agreesWithShareGroupTool()
	s.serve(impatient...).Await(is(1, "lag"), testbed.Present(prefix+"finding", "level", "page"))
}

func TestSharedPartitionHasNoOwner(t *testing.T) {
	s := newScene(t, "share-owners", 1)
	s.joinShareGroup(s.name)
	second := s.joinShareGroup(s.name)
	hasMembers := func(n int) func(*lag.GroupReading) error {
		return func(g *lag.GroupReading) error {
			if c := g.Commits[s.name]; g.Members != n || len(g.MemberList) != n || g.Generation == 0 || len(c) != 1 || (c[0].Owner != nil) != (n == 1) {
				return fmt.Errorf("got %+v", g)
			}
			return nil
		}
	}
	s.awaitReading(hasMembers(2))
	second.Close()
	s.awaitReading(hasMembers(1))
}
