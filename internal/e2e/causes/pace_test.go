package causes

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestHalfSpeedPages(t *testing.T) {
	s := newScene(t, 3)
	s.consume(s.twin, habits{})
	s.consume(s.group, habits{perSecond: 50})
	l := s.serve(quickBehind...)
	s.produce(100, 100, 100)
	l.Await(s.finding(alerts.Behind, alerts.Page, alerts.CauseTooSlow), s.twinIsWell(),
		testbed.Between(240, 360, prefix+"written_records_per_second", "consumergroup", s.group),
		testbed.Between(120, 180, prefix+"committed_records_per_second", "consumergroup", s.group))
	s.awaitTopic(l, alerts.CauseTooSlow, `written at \d+/s and checkpointed at \d+/s.*[23] would keep up`)
}

func TestTwoHotKeys(t *testing.T) {
	s := newScene(t, 6)
	s.consume(s.twin, habits{})
	s.consume(s.group, habits{perSecond: 50})
	l := s.serve(quickBehind...)
	s.produce(15, 15, 150, 15, 150, 15)
	l.Await(s.finding(alerts.Behind, alerts.Page, alerts.CauseHotPartition), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseHotPartition, `partitions 2 and 4, .* (9|10)\.\d times as fast.*more members will not help`)
}

func TestOneMemberIsSlow(t *testing.T) {
	s := newScene(t, 4)
	s.consume(s.group, habits{})
	s.consume(s.group, habits{perSecond: 20, options: []kgo.Opt{kgo.ClientID("slow")}})
	l := s.serve(quickBehind...)
	s.produce(60, 60, 60, 60)
	l.Await(s.finding(alerts.Behind, alerts.Page, alerts.CauseSlowMember))
	s.awaitTopic(l, alerts.CauseSlowMember, `Only member "slow-.* on partitions \d and \d`)
}

func TestCommitGoesRoundInCircles(t *testing.T) {
	s := newScene(t, 1)
	s.consume(s.twin, habits{})
	l := s.serve(quickBehind...)
	s.produce(50)
	sick := s.Join(testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}, Idle: true})
	s.repeat(step, func(ctx context.Context, _ time.Duration) {
		// A retry loop that seeks back to offset 10 whenever it gets to 30.
		for _, r := range sick.Kgo.PollRecords(ctx, 1).Records() {
			_ = sick.Kgo.CommitRecords(ctx, r)
			if r.Offset >= 29 {
				sick.Kgo.SetOffsets(map[string]map[int32]kgo.EpochOffset{s.topic: {0: {Epoch: -1, Offset: 10}}})
			}
		}
	})
	l.Await(s.finding(alerts.Behind, alerts.Page, alerts.CauseRewinding), s.twinIsWell())
	s.awaitTopic(l, alerts.CauseRewinding, `between offsets 1\d and (2\d|30)`)
}

// The truth is the moment at which the consumer itself has processed the backlog and all that came since.
func TestDrainingBacklogDoesNotPage(t *testing.T) {
	const backlog, written, pace = 200_000, 500, 10_000
	s := newScene(t, 1)
	s.Write(s.topic, 0, backlog)
	s.produce(written)
	began := time.Now()
	sick := s.consume(s.group, habits{perSecond: pace})
	var drainedAt atomic.Pointer[time.Time]
	s.repeat(step, func(context.Context, time.Duration) {
		if float64(sick.processed.Load()) >= backlog+written*(time.Since(began).Seconds()-1) {
			drainedAt.CompareAndSwap(nil, new(time.Now()))
		}
	})

	l := s.serve(append(quickBehind, "--alert.lag.warn=50000", "--collect.interval=1s", "--collect.timeout=20s")...)
	predicted := map[float64]float64{} // drain time, by the time of its cycle
	var named, overDefault bool
	l.Await(func(m testbed.Metrics) error {
		at, _ := m.Value("lagwatch_last_success_timestamp_seconds")
		if drain, _ := m.Value(prefix + "drain_seconds"); drain > 0 {
			predicted[at], overDefault = drain, overDefault || m.Sum(prefix+"lag") > 100_000
			named = named || s.finding(alerts.Lag, alerts.Warn, alerts.CauseCatchingUp)(m) == nil
			if pages := m.Select(prefix+"finding", "level", "page"); len(pages) > 0 {
				t.Errorf("it pages while it drains: %v", pages)
			}
		}
		if drainedAt.Load() == nil {
			return errors.New("it has not drained")
		}
		return nil
	})

	var misses []float64
	for at, drain := range predicted {
		if truth := float64(drainedAt.Load().UnixMilli())/1000 - at; truth > 3 {
			misses = append(misses, math.Abs(drain-truth)/truth)
		}
	}
	if slices.Sort(misses); len(misses) < 3 || misses[len(misses)/2] > 0.2 || !named {
		t.Fatalf("the drain time missed by %.2f; catching_up was named: %v", misses, named)
	}
	t.Logf("the drain time missed by %.3f; it was seen above the default threshold: %v", misses, overDefault)
}

func TestLiveConsumerIsResetPastDeletedRecords(t *testing.T) {
	const records, deleted = 50_000, 45_000
	s := newScene(t, 1)
	small := testbed.NewStage(t, s.kafka.Addr(), kgo.ProducerBatchMaxBytes(2000), kgo.ProducerBatchCompression(kgo.NoCompression()))
	small.Write(s.topic, 0, records)
	sick := s.consume(s.group, habits{perSecond: 100, options: []kgo.Opt{kgo.FetchMaxPartitionBytes(2000)}})
	s.consume(s.twin, habits{})
	l := s.serve()
	l.Await(testbed.AtLeast(300, prefix+"committed_records_total", "consumergroup", s.group), testbed.Is(0, prefix+"lag", "consumergroup", s.twin))

	s.DeleteBelow(s.topic, 0, deleted)
	m := l.Await(testbed.AtLeast(deleted, prefix+"current_offset", "consumergroup", s.group))
	lost := m.Sum(prefix+"current_offset", "consumergroup", s.group) - float64(sick.processed.Load())
	err := m.Check(testbed.Between(0.97*lost, 1.03*lost, prefix+"skipped_records_total", "consumergroup", s.group),
		testbed.Present(prefix+"finding", "consumergroup", s.group, "signal", "records_lost", "level", "page"),
		testbed.Is(0, prefix+"skipped_records_total", "consumergroup", s.twin))
	if err != nil {
		t.Error(err)
	}
	t.Logf("%.0f counted, %.0f lost", m.Sum(prefix+"skipped_records_total"), lost)
}
