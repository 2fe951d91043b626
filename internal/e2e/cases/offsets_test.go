package cases

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestPlain(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(10, 4)
		s.firstCycle(is(6, "lag"), is(6, "lag_sum"), is(6, "max_lag"), is(4, "current_offset"), is(6, "replay_window_records"),
			is(0, "estimated_partitions"), is(10_000, "lag_threshold", "level", "warn"), absent("lag_threshold_seconds", "level", "page"),
			testbed.Is(10, "kafka_topic_partition_current_offset"), testbed.Is(0, "kafka_topic_partition_oldest_offset"))
		s.check(0, s.name, "--alert.lag.warn=7")
		s.check(1, "partition 0 is 6 records behind", "--alert.lag.warn=6")
		s.check(2, "pages at 6", "--alert.lag.warn=6", "--alert.lag.page=6")
	})
}

func TestNoCommitOnOnePartition(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 2)
		s.Write(s.name, 0, 100)
		s.Write(s.name, 1, 100)
		s.commit(90)
		s.DeleteBelow(s.name, 1, 60)
		s.firstCycle(is(10, "lag", "partition", "0"), is(40, "lag", "partition", "1"), is(50, "lag_sum"),
			is(1, "uncommitted_partitions"), absent("current_offset", "partition", "1"), is(0, "lost_records"))
	})
}

func TestNeverCommitted(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.join(testbed.MemberOptions{Kgo: []kgo.Opt{kgo.ClientID("worker <1>")}})
		s.Write(s.name, 0, 100)
		s.serve("--collect.partition-owners").Await(is(100, "lag"), is(1, "members"), absent("last_commit_timestamp_seconds"),
			is(1, "partition_owner_info", "client_id", "worker <1>", "host", "127.0.0.1"),
			is(1, "info", "state", "Stable", "type", "classic", "protocol_type", "consumer"))
	})
}

func TestCheckDoesNotPassAMemberStuckOnItsFirstRecord(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.Write(s.name, 0, 100, testbed.At(time.Now().Add(-50*time.Minute)))
		s.join(testbed.MemberOptions{Idle: true})
		s.check(3, "no_first_commit", "--output=json")
		s.check(0, s.name, s.override("offset_reset: latest"))
	})
}

func TestStartsAtTheEnd(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.Write(s.name, 0, 100)
		s.join(testbed.MemberOptions{Idle: true})
		l := s.serve(s.override("offset_reset: latest"))
		l.Await(is(0, "lag"), is(0, "lag_seconds"), is(1, "uncommitted_partitions"))
		s.Write(s.name, 0, 5)
		l.Await(is(5, "lag"), is(5, "replay_window_records"), is(1, "uncommitted_partitions"), absent("current_offset"))
	})
}

func TestCommitPastTheEnd(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(10, 500)
		s.firstCycle(is(0, "lag"), is(490, "ahead_records"), is(0, "replay_window_records"))
	})
}

func TestFastConsumerIsNeverAhead(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(1, 1)
		ctx, stop := context.WithCancel(s.t.Context())
		var racing sync.WaitGroup
		defer racing.Wait()
		defer stop()
		racing.Go(func() {
			for end := int64(2); s.Client.Write(ctx, s.name, 0, 1) == nil && s.Client.Commit(ctx, s.name, s.name, 0, end) == nil; {
				end++
			}
		})

		watcher := s.inProcess()
		commits := map[int64]bool{}
		for cycles := 0; cycles < 200 || len(commits) < 20; cycles++ {
			topic := watcher.Collect(ctx).Groups[0].Topics[0]
			if commits[topic.CommitSum] = true; topic.Ahead != 0 || cycles > 100_000 {
				s.t.Fatalf("ahead by %d in cycle %d, after %d commits", topic.Ahead, cycles, len(commits))
			}
		}
	})
}

func TestLostToRetention(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.backlog(100, 20)
		s.DeleteBelow(s.name, 0, 60)
		l := s.serve()
		l.Await(is(80, "lag"), is(40, "replay_window_records"), is(40, "lost_records"), is(40, "confirmed_lost_records"))
		s.DeleteBelow(s.name, 0, 100)
		l.Await(is(80, "lag"), is(0, "replay_window_records"), is(80, "lost_records"))
	})
}

func TestConsumerDied(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.Write(s.name, 0, 10)
		member := s.join(testbed.MemberOptions{Commit: true})
		l := s.serve()
		l.Await(is(0, "lag"), is(1, "members"), absent("offsets_expiry_timestamp_seconds"))
		stopping := time.Now()
		member.Close()
		s.Write(s.name, 0, 500)
		s.must(l.AwaitCycleAfter(time.Now()).Check(is(500, "lag"), is(0, "members")))

		const week = 7 * 24 * 3600
		l.Await(testbed.Between(seconds(stopping)+week, seconds(time.Now())+week, prefix+"offsets_expiry_timestamp_seconds"))
	})
}

func TestAbortedCommit(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.Write(s.name, 0, 10)
		first := committedDuring(func() { s.Begin().SendOffset(s.name, s.name, 0, 4).Commit() })
		l := s.serve()
		second := s.Begin().SendOffset(s.name, s.name, 0, 9)
		l.AwaitCycleAfter(time.Now())
		l.Await(is(4, "current_offset"), is(6, "lag"), first)
		second.Abort()
		l.AwaitCycleAfter(time.Now())
		l.Await(is(4, "current_offset"), is(6, "lag"), first)
		s.serve().Await(is(4, "current_offset"), first)
	})
}

func TestDeleted(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		ctx, doomed, left := s.t.Context(), s.name+"-doomed", s.name+"-left"
		s.backlog(10, 4)
		for _, topic := range []string{doomed, left} {
			s.CreateTopic(topic, 1)
			s.Commit(s.name, topic, 0, 0)
		}
		s.Commit(doomed, s.name, 0, 1)
		l := s.serve()
		l.Await(is(9, "lag", "consumergroup", doomed), is(0, "lag", "topic", doomed), is(0, "lag", "topic", left))

		_, err := s.Admin.DeleteTopic(ctx, doomed)
		s.must(err)
		l.Await(testbed.Absent("kafka_topic_partitions", "topic", doomed), absent("lag", "topic", doomed))
		_, err = s.Admin.DeleteGroup(ctx, doomed)
		s.must(err)
		_, err = s.Admin.DeleteOffsets(ctx, s.name, kadm.TopicsSet{left: {0: {}}})
		s.must(err)
		s.must(l.AwaitCycleAfter(time.Now()).Check(is(6, "lag"), is(6, "lag_sum"), is(0, "members"),
			testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "error")))
	})
}

func TestTransactionalCopier(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.CreateTopic(s.name+"-copy", 1)
		s.Write(s.name, 0, 10)
		copier, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(s.kafka.Addr()), kgo.TransactionalID(s.name),
			kgo.ConsumerGroup(s.name), kgo.ConsumeTopics(s.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
		s.must(err)
		defer copier.Close()
		copyRecords := func(n int) {
			ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
			defer cancel()
			s.must(copier.Begin())
			for n > 0 {
				for _, r := range copier.PollRecords(ctx, n).Records() {
					s.must(copier.ProduceSync(ctx, &kgo.Record{Topic: s.name + "-copy", Value: r.Value}).FirstErr())
					n--
				}
				s.must(ctx.Err())
			}
			if committed, err := copier.End(ctx, kgo.TryCommit); !committed {
				s.t.Fatalf("the transaction did not commit: %v", err)
			}
		}

		l := s.serve()
		copyRecords(4)
		l.Await(is(6, "lag_sum"))
		s.Write(s.name, 0, 5)
		l.Await(is(11, "lag_sum"))
		copyRecords(11)
		l.Await(is(0, "lag_sum"))
	})
}
