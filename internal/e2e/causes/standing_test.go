package causes

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func (s *scene) moving(group string) testbed.Want {
	return testbed.AtLeast(20, prefix+"committed_records_total", "consumergroup", group)
}

func TestFailingCommitsAndThenACrash(t *testing.T) {
	s := newScene(t, 2)
	s.produce(20, 20)
	s.consume(s.twin, habits{})
	sick := s.consume(s.group, habits{})
	l := s.serve(quickCheckpoint...)
	l.Await(s.moving(s.group))

	sick.commitsFail.Store(true)
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseNotCommitting), s.twinIsWell(),
		testbed.Present(prefix+"trend", "consumergroup", s.group, "trend", "stalled"))
	s.awaitTopic(l, alerts.CauseNotCommitting, "1 member.*has hung, or its commits are failing")

	sick.stop()
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseStopped), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseStopped, `no members since \d\d:\d\d UTC`)
}

func TestPrintedCommandFreesAStuckGroup(t *testing.T) {
	s := newScene(t, 3)
	s.group = "-" + s.topic + "-it's  \"$HOME\" `ü`;\t*"
	poison := habits{fails: func(r *kgo.Record) bool { return r.Partition == 1 && r.Offset == 17 }}
	s.produce(20, 20, 20)
	s.consume(s.twin, habits{})
	sick := s.consume(s.group, poison)
	l := s.serve(quickCheckpoint...)
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseStuckPartition), s.twinIsWell())
	command := s.awaitTopic(l, alerts.CauseStuckPartition, "1 of 3 partitions.*partition 1 .* offset 17 .*first stop every member").Command
	if got := testbed.Run(t, append([]string{"check"}, s.flags(quickCheckpoint...)...)...); got.Code != 2 || !strings.Contains(got.Stdout, command) {
		t.Errorf("check exited %d, and should print %s:\n%s", got.Code, command, got.Stdout)
	}

	sick.stop()
	l.Await(testbed.Is(0, prefix+"members", "consumergroup", s.group))
	if again := s.awaitTopic(l, alerts.CauseStuckPartition, "keep the group stopped").Command; again != command {
		t.Errorf("with the members gone, the command is %q", again)
	}
	before := s.commits()
	s.runTool("", command)
	s.wantCommits(before[0], 18, before[2])
	l.Await(testbed.Is(18, prefix+"current_offset", "consumergroup", s.group, "partition", "1"))
	s.consume(s.group, poison)
	l.Await(testbed.AtLeast(100, prefix+"current_offset", "consumergroup", s.group, "partition", "1"), testbed.Absent(prefix+"finding"))
}

func TestOneMemberHangs(t *testing.T) {
	s := newScene(t, 4)
	var hangs atomic.Bool
	s.produce(20, 20, 20, 20)
	s.consume(s.twin, habits{})
	s.consume(s.group, habits{})
	s.consume(s.group, habits{fails: func(*kgo.Record) bool { return hangs.Load() }, options: []kgo.Opt{kgo.ClientID("hung")}})
	l := s.serve(append(quickCheckpoint, "--collect.partition-owners")...)
	l.Await(s.moving(s.group), func(m testbed.Metrics) error {
		if owned := m.Select(prefix+"partition_owner_info", "client_id", "hung"); len(owned) != 2 {
			return fmt.Errorf("the second member holds %d partitions, want 2", len(owned))
		}
		return nil
	})

	hangs.Store(true)
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseStuckMember), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseStuckMember, `All 2 .*member "hung-.*client "hung" at 127.0.0.1`)
}

func TestRebalanceStorm(t *testing.T) {
	s := newScene(t, 2)
	s.produce(20, 20)
	s.consume(s.twin, habits{})
	sick := s.consume(s.group, habits{})
	l := s.serve(quickCheckpoint...)
	l.Await(s.moving(s.group))

	sick.commitsFail.Store(true)
	s.repeat(step, func(ctx context.Context, _ time.Duration) {
		if m, err := s.Client.Join(ctx, testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}, Idle: true}); err == nil {
			m.Close()
		}
	})
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseRebalancing), s.finding(alerts.RebalanceStorm, alerts.Warn, alerts.CauseRebalancing),
		s.twinIsWell(), testbed.Is(0, prefix+"rebalances_total", "consumergroup", s.twin))
	s.awaitTopic(l, alerts.CauseRebalancing, `rebalanced \d+ times in the last 10 minutes`)
}

// Each round of the loop is shorter than the threshold, so only a clock that runs through the gaps can page.
func TestCrashLoopThatNeverCommits(t *testing.T) {
	s := newScene(t, 1)
	s.produce(20)
	s.consume(s.twin, habits{})
	l := s.serve(quickCheckpoint...)
	members := func(n float64) testbed.Want { return testbed.Is(n, prefix+"members", "consumergroup", s.group) }
	join := func() *testbed.Member {
		m := s.Join(testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}})
		l.Await(members(1), testbed.AtLeast(0.001, prefix+"max_checkpoint_overdue_seconds", "consumergroup", s.group))
		return m
	}
	var overdue float64
	for overdue < 5 {
		join().Close()
		now, known := l.Await(members(0)).Value(prefix+"max_checkpoint_overdue_seconds", "consumergroup", s.group)
		if !known || now <= overdue {
			t.Fatalf("with no members, overdue went from %v to %v (known: %v)", overdue, now, known)
		}
		overdue = now
	}
	last := join()
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseNeverCommitted), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseNeverCommitted, "elsewhere.*max_level: off")

	last.Close()
	if _, err := s.Admin.DeleteGroup(t.Context(), s.group); err != nil { // as the broker would within minutes
		t.Fatal(err)
	}
	if err := l.AwaitCycleAfter(time.Now()).Check(testbed.Present(prefix+"finding", "consumergroup", s.group, "level", "page")); err != nil {
		t.Error("its death resolved the page:", err)
	}
}

func TestOpenTransactionHoldsTheGroupBack(t *testing.T) {
	s := newScene(t, 1)
	s.Write(s.topic, 0, 5)
	s.consume(s.group, habits{options: []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadCommitted())}})
	s.consume(s.twin, habits{})
	s.Begin().Write(s.topic, 0, 50)
	l := s.serve("--alert.lag.warn=10")
	l.Await(s.finding(alerts.Lag, alerts.Warn, alerts.CauseOpenTransaction), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseOpenTransaction, "back for [1-9]")
}

func TestClientThatCommitsTheLastOffsetRead(t *testing.T) {
	s := newScene(t, 1)
	s.consume(s.group, habits{offByOne: true})
	s.consume(s.twin, habits{})
	l := s.serve("--alert.checkpoint.warn=2s", "--alert.checkpoint.page=3s")
	for end := 5.0; end <= 15; end += 5 {
		s.Write(s.topic, 0, 5)
		l.Await(testbed.Is(end-1, prefix+"current_offset", "consumergroup", s.group), testbed.AtLeast(1, prefix+"checkpoint_overdue_seconds", "consumergroup", s.group))
	}
	l.Await(testbed.AtLeast(4, prefix+"checkpoint_overdue_seconds", "consumergroup", s.group),
		s.finding(alerts.CheckpointOverdue, alerts.Warn, alerts.CauseCommitsLastRead), s.twinIsWell())
}
