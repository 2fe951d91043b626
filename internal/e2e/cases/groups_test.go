package cases

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestNoMembersIsNoFault(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(100, 10)
		s.serve().Await(is(90, "lag"), is(0, "members"), is(2, "max_alert_level"), testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "error"))
	})
}

// rebalance holds the group in a rebalance: a member joins, and never syncs.
func (s *scene) rebalance(topic string) {
	metadata := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.InstanceID = s.name, "consumer", new("stalls")
	join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = 300_000, 300_000
	for _, name := range []string{"cooperative-sticky", "range"} {
		join.Protocols = append(join.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: metadata.AppendTo(nil)})
	}
	reply, err := join.RequestWith(s.t.Context(), s.producer().Kgo)
	s.must(err)
	s.must(kerr.ErrorForCode(reply.ErrorCode))
}

func TestMidRebalance(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(100, 10)
		s.rebalance(s.name)
		s.firstCycle(is(90, "lag"), is(1, "info", "state", "CompletingRebalance"), is(2, "max_alert_level"))
	})
}

func TestMovedOn(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		current := s.name + "-b"
		s.backlog(100, 10)
		s.CreateTopic(current, 1)
		member := s.Join(testbed.MemberOptions{Group: s.name, Topics: []string{current}})
		movedOn := []testbed.Want{
			is(90, "lag", "topic", s.name), is(10_000, "lag_threshold", "topic", s.name), is(1, "max_alert_level", "topic", s.name),
			is(1800, "checkpoint_overdue_threshold_seconds", "topic", current, "level", "page"),
		}
		l := s.serve()
		l.Await(movedOn...)
		s.check(1, "90 records behind", "--alert.lag.warn=10", "--alert.lag.page=20")

		member.Close()
		s.must(l.AwaitCycleAfter(time.Now()).Check(is(0, "members"), is(1, "max_alert_level", "topic", s.name)))
		member = s.Join(testbed.MemberOptions{Group: s.name, Topics: []string{current}})
		l.Await(append(movedOn, is(1, "info", "state", "Stable"))...)

		s.rebalance(current)
		member.Close()
		s.must(l.AwaitCycleAfter(time.Now()).Check(append(movedOn, absent("info", "state", "Stable"))...))
	})
}

func TestNewProtocol(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.CreateTopic(s.name, 3)
		s.Write(s.name, 0, 10)
		s.Write(s.name, 2, 5)
		s.commit(4)
		for range 3 {
			s.join(testbed.MemberOptions{NewProtocol: true, Idle: true})
		}
		s.serve("--collect.partition-owners").Await(is(3, "members"), is(1, "info", "state", "Stable", "type", "consumer"),
			is(11, "lag_sum"), is(1, "partition_owner_info", "partition", "2"), is(2, "max_alert_level"))
	})
}

func TestConnectWorkers(t *testing.T) {
	on(t, newest, func(s *scene) {
		properties := filepath.Join(s.t.TempDir(), "connect.properties")
		settings := fmt.Appendf(nil, "bootstrap.servers=%s\ngroup.id=%s\nlisteners=http://%s\nplugin.discovery=service_load\n", s.kafka.Addr(), s.name, testbed.FreeAddr())
		for _, part := range []string{"key", "value"} {
			settings = fmt.Appendf(settings, "%s.converter=org.apache.kafka.connect.storage.StringConverter\n", part)
		}
		for _, store := range []string{"config", "offset", "status"} {
			settings = fmt.Appendf(settings, "%[1]s.storage.topic=connect-%[1]s\n%[1]s.storage.replication.factor=1\n", store)
		}
		s.must(os.WriteFile(properties, settings, 0o600))
		s.kafka.StartJava(s.t, "org.apache.kafka.connect.cli.ConnectDistributed", properties)
		s.serve().Await(is(1, "members"), is(1, "info", "state", "Stable", "protocol_type", "connect"), absent("lag"),
			testbed.Is(0, "lagwatch_errors_total", "stage", "describe_groups"))
	})
}

func TestShareGroup(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.kafka.StartJava(s.t, "org.apache.kafka.tools.consumer.ConsoleShareConsumer", "--bootstrap-server", s.kafka.Addr(), "--topic", s.name, "--group", s.name)
		s.serve().Await(is(1, "info", "type", "share"), is(1, "members"), absent("current_offset"),
			testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "unsupported"), testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "error"))
		s.check(0, "")
	})
}

func TestStreamsGroup(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.backlog(10, 4)
		join := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		join.Group, join.MemberID, join.RebalanceTimeoutMillis, join.ProcessID = s.name, "member", 60_000, new("process")
		join.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
			Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{s.name}}},
		}
		join.ActiveTasks, join.StandbyTasks, join.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
		ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
		defer cancel()
		reply, err := join.RequestWith(ctx, s.Kgo.Broker(1))
		s.must(err)
		s.must(kerr.ErrorForCode(reply.ErrorCode))
		s.serve().Await(is(1, "info", "type", "streams"), is(6, "lag"), is(1, "members"), testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "error"))
	})
}
