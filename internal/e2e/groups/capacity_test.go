package groups

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

// pace is the records that each member takes in a second.
const pace = 100

// metronome spaces work out by the clock, so that a loaded machine does not slow it.
type metronome struct{ next time.Time }

func (m *metronome) spend(ctx context.Context, d time.Duration) {
	if time.Since(m.next) > time.Second { // it was idle
		m.next = time.Now()
	}
	m.next = m.next.Add(d)
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(m.next)):
	}
}

// joinPaced adds members to the scene's group.
func (s *scene) joinPaced(members int) (clients []*kgo.Client) {
	for range members {
		client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Addr()), kgo.ConsumerGroup(s.name), kgo.ConsumeTopics(s.name),
			kgo.AutoCommitInterval(200*time.Millisecond), kgo.HeartbeatInterval(300*time.Millisecond), kgo.FetchMaxWait(200*time.Millisecond))
		s.must(err)
		s.t.Cleanup(client.Close)
		var m metronome
		s.repeat(func(ctx context.Context) {
			m.spend(ctx, time.Duration(client.PollRecords(ctx, 5).NumRecords())*time.Second/pace)
		})
		clients = append(clients, client)
	}
	return clients
}

// flow writes each partition at its rate, in records a second and a multiple of 5.
func (s *scene) flow(rates ...int) (stop func()) {
	var m metronome
	return s.repeat(func(ctx context.Context) {
		for partition, rate := range rates {
			for range rate / 5 {
				s.Kgo.Produce(context.WithoutCancel(ctx), &kgo.Record{Topic: s.name, Partition: int32(partition)}, nil)
			}
		}
		m.spend(ctx, time.Second/5)
	})
}

func TestCapacityOfPacedMembers(t *testing.T) {
	for _, members := range []int{1, 3} {
		t.Run(fmt.Sprint(members), func(t *testing.T) {
			if members > 1 {
				skipUnlessHeavy(t, "takes half a minute")
			}
			s := newScene(t, fmt.Sprint("paced-", members), 6)
			truth, state := float64(pace*members), "--state.file="+filepath.Join(t.TempDir(), "state")
			right := testbed.Between(0.85*truth, 1.15*truth, prefix+"capacity_records_per_second")
			l := s.serve(state)
			s.joinPaced(members)
			l.Await(is(float64(members), "members"), absent("capacity_records_per_second"), absent("members_needed"))

			stop := s.flow(slices.Repeat([]int{25 * members}, 6)...)
			first := l.Await(testbed.Present(prefix + "capacity_records_per_second"))
			stop()
			drained := l.Await(is(0, "waiting_records"), is(1, "members_needed"))
			t.Logf("the truth is %v; lagwatch first gave %.1f, and %.1f once drained",
				truth, first.Sum(prefix+"capacity_records_per_second"), drained.Sum(prefix+"capacity_records_per_second"))
			s.must(drained.Check(right))
			l.Stop()
			l = s.serve(state)
			l.Await(right)
			l.Stop()
			s.serve(state, "--collect.granularity=auto").Await(is(1, "members_needed"),
				absent("capacity_records_per_second"), absent("end_to_end_delay_seconds"), absent("output_topic_info"), absent("fresh"))
		})
	}
}

// watch returns a function that waits until the scene's group passes a check.
func (s *scene) watch() func(what string, holds func(*collector.Group, *collector.GroupTopic) bool) *collector.Group {
	c := collector.New(s.source(kafka.Options{}), collector.Settings{Interval: time.Second, Timeout: testbed.Patience, Policy: alerts.Learning()}, nil)
	s.repeat(func(ctx context.Context) { c.Run(ctx, func() {}) })
	return func(what string, holds func(*collector.Group, *collector.GroupTopic) bool) (g *collector.Group) {
		s.t.Helper()
		testbed.Eventually(s.t, func() error {
			snapshot := c.Snapshot()
			if snapshot == nil || len(snapshot.Groups) == 0 || len(snapshot.Groups[0].Topics) == 0 {
				return fmt.Errorf("no group in %+v", snapshot)
			}
			if g = &snapshot.Groups[0]; !holds(g, &g.Topics[0]) {
				return fmt.Errorf("want %s; %d wait, with %+v", what, g.Topics[0].Waiting, g.Topics[0].Capacity)
			}
			return nil
		})
		return g
	}
}

func TestScalingToMembersNeededDrainsInTime(t *testing.T) {
	skipUnlessHeavy(t, "takes over a minute")
	s := newScene(t, "scaled", 6)
	await := s.watch()
	s.joinPaced(1)
	s.flow(35, 35, 35, 35, 35, 35)
	g := await("advice", func(g *collector.Group, t *collector.GroupTopic) bool {
		return g.MembersNeeded() > 1 && t.Waiting > 4000
	})
	given := g.Topics[0].Capacity.Recovery[0]
	if g.MembersNeeded() != 3 || given.Members != 3 {
		t.Fatalf("210/s takes three members, but got %+v", g.Topics[0].Capacity)
	}
	s.joinPaced(given.Members - 1)
	began := time.Now()
	testbed.Eventually(t, func() error {
		lags, err := s.Admin.Lag(t.Context(), s.name)
		if left := lags[s.name].Lag.Total(); err == nil && left > 210 { // a second's writes
			err = fmt.Errorf("%d records wait", left)
		}
		return err
	})
	took := time.Since(began)
	if t.Logf("lagwatch gave %v, and it took %v", given.Drain, took); math.Abs(took.Seconds()/given.Drain.Seconds()-1) > 0.25 {
		t.Error("that is over a quarter off")
	}
}

func TestNoMembersAdvisedForOnePartition(t *testing.T) {
	skipUnlessHeavy(t, "takes a minute")
	for _, fault := range []string{"hot", "stuck"} {
		t.Run(fault, func(t *testing.T) {
			s := newScene(t, "unhelped-"+fault, 6)
			await := s.watch()
			members := s.joinPaced(2)
			stop := s.flow(50, 50, 50, 50, 50, 50)
			await("a capacity", func(g *collector.Group, _ *collector.GroupTopic) bool { return g.MembersNeeded() > 2 })
			stop()
			await("it drained", func(g *collector.Group, t *collector.GroupTopic) bool {
				return t.Waiting == 0 && g.MembersNeeded() == 1
			})

			if fault == "hot" {
				s.flow(300, 5, 5, 5, 5, 5)
			} else {
				for _, m := range members {
					m.PauseFetchPartitions(map[string][]int32{s.name: {0}})
				}
				s.flow(20, 20, 20, 20, 20, 20)
			}
			g := await("no advice", func(g *collector.Group, topic *collector.GroupTopic) bool {
				if g.MembersNeeded() > 2 {
					t.Fatalf("got %+v", topic.Capacity)
				}
				return topic.Delay > 15*time.Second && g.MembersNeeded() == lag.Unknown
			})
			if c := g.Topics[0].Capacity; c.Recovery != nil || math.Abs(c.Rate/(2*pace)-1) > 0.15 {
				t.Errorf("got %+v", c)
			}
		})
	}
}
