// Package demo runs a few scripted consumers, healthy and sick, on any cluster.
package demo

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

type topic struct {
	name       string
	partitions int32
	backlog    int // records in each partition at the start
	perSecond  int // records added to each partition
	flood      int // more of those, from floodAfter on
}

// floodAfter lets lagwatch first see what is usual.
const floodAfter = 20 * time.Second

var (
	orders   = topic{name: "orders", partitions: 3, perSecond: 2}
	images   = topic{name: "images", partitions: 1, perSecond: 20}
	payments = topic{name: "payments", partitions: 1, perSecond: 2, backlog: 12_000}
	emails   = topic{name: "emails", partitions: 1, perSecond: 5, backlog: 1_600}
	clicks   = topic{name: "clicks", partitions: 1, perSecond: 2, flood: 58}
	topics   = []topic{orders, images, payments, emails, clicks}
)

// Consumer is one scripted group.
type Consumer struct {
	Group string
	Story string

	topic  topic
	member testbed.MemberOptions
}

// Consumers are the groups that Start runs.
var Consumers = []Consumer{
	{"healthy", "keeps up and commits as it goes", orders, testbed.MemberOptions{Commit: true}},
	{"slow", "falls behind: it commits, but takes half of what arrives", images, tenASecond},
	{"catching-up", "starts with a backlog, and works it off", emails, testbed.MemberOptions{Commit: true, Pause: 40 * time.Millisecond}},
	{"stuck", "is still a member, but takes nothing", payments, testbed.MemberOptions{Idle: true}},
	{"commits-at-close", "keeps up, but saves its place only when it closes", orders, testbed.MemberOptions{CommitOnClose: true}},
	{"ads", "keeps up, until a producer floods its topic", clicks, tenASecond},
	{"search", "reads the same topic", clicks, tenASecond},
	{"stats", "does too, so the three share one incident", clicks, tenASecond},
}

var tenASecond = testbed.MemberOptions{Commit: true, Pause: 100 * time.Millisecond}

// Thresholds returns lagwatch's flags for the demo's scale: commits-at-close pages after pageAfter,
// and warns halfway. slow pages once it is twice that far behind.
func Thresholds(pageAfter time.Duration) []string {
	return []string{
		"--alert.lag.warn=400",
		"--alert.lag.page=10000",
		fmt.Sprint("--alert.checkpoint.warn=", (pageAfter / 2).Round(time.Second)),
		fmt.Sprint("--alert.checkpoint.page=", pageAfter.Round(time.Second)),
		fmt.Sprint("--alert.behind.warn=", pageAfter.Round(time.Second)),
		fmt.Sprint("--alert.behind.page=", (2 * pageAfter).Round(time.Second)),
	}
}

// Scene is the running producer and consumers.
type Scene struct {
	client    *testbed.Client
	members   []*testbed.Member
	producing sync.WaitGroup
	stop      context.CancelFunc
}

// Start creates the topics on the cluster at addr and starts the traffic, which lasts until Close.
func Start(ctx context.Context, addr string) (*Scene, error) {
	client, err := testbed.Connect(addr)
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Scene{client: client, stop: stop}
	if err := s.stage(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("staging the demo: %w", err)
	}
	s.producing.Go(func() { s.produce(life) })
	return s, nil
}

func (s *Scene) stage(ctx context.Context) error {
	for _, t := range topics {
		if err := s.client.CreateTopic(ctx, t.name, t.partitions); err != nil {
			return err
		}
		for p := range t.partitions {
			if err := s.client.Write(ctx, t.name, p, t.backlog); err != nil {
				return err
			}
		}
	}
	for _, c := range Consumers {
		for p := range c.topic.partitions { // where an earlier run left off
			if err := s.client.Commit(ctx, c.Group, c.topic.name, p, 0); err != nil {
				return err
			}
		}
		c.member.Group, c.member.Topics = c.Group, []string{c.topic.name}
		member, err := s.client.Join(ctx, c.member)
		if err != nil {
			return err
		}
		s.members = append(s.members, member)
	}
	return nil
}

func (s *Scene) produce(ctx context.Context) {
	began, ticks := time.Now(), time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for _, t := range topics {
			if time.Since(began) >= floodAfter {
				t.perSecond += t.flood
			}
			for p := range t.partitions {
				if err := s.client.Write(ctx, t.name, p, t.perSecond); err != nil && ctx.Err() == nil {
					slog.Warn("Could not write the demo's records", "topic", t.name, "err", err)
				}
			}
		}
	}
}

// Close stops the traffic, and the consumers leave their groups. Call it before the cluster stops.
func (s *Scene) Close() {
	s.stop()
	s.client.Close()
	s.producing.Wait()
	for _, member := range s.members {
		member.Close()
	}
}
