package testbed

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// MemberOptions describe a group member. It starts from the oldest record and, by default, never commits.
type MemberOptions struct {
	Group  string
	Topics []string
	// NewProtocol joins by KIP-848, which needs Kafka 4.
	NewProtocol bool
	// Commit commits after each poll.
	Commit bool
	// CommitOnClose commits once, in Close.
	CommitOnClose bool
	// Pause is the time spent on each record. With it, a poll takes one record.
	Pause time.Duration
	// Idle holds the assignment, but takes no record.
	Idle bool
	// Kgo are further client options.
	Kgo []kgo.Opt
}

// Member is a live member of a consumer group.
type Member struct {
	Kgo *kgo.Client

	options  MemberOptions
	consumed atomic.Int64
	close    func()
}

// Join starts a member and waits for its first assignment, which may be empty. ctx bounds only the wait.
func (c *Client) Join(ctx context.Context, o MemberOptions) (*Member, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	if o.NewProtocol {
		o.Kgo = append([]kgo.Opt{kgo.ServerSideBalancer()}, o.Kgo...)
	}
	var assigned atomic.Bool
	client, err := c.with(append([]kgo.Opt{
		kgo.ConsumerGroup(o.Group),
		kgo.ConsumeTopics(o.Topics...),
		kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(300 * time.Millisecond),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { assigned.Store(true) }),
	}, o.Kgo...)...)
	if err != nil {
		stop()
		return nil, err
	}
	m := &Member{Kgo: client.Kgo, options: o}
	var running sync.WaitGroup
	m.close = sync.OnceFunc(func() {
		stop()
		running.Wait()
		if o.CommitOnClose {
			m.commit(context.WithoutCancel(ctx))
		}
		client.Close()
	})
	if !o.Idle {
		running.Go(func() { m.consume(life) })
	}
	err = Retry(ctx, func() error {
		if !assigned.Load() {
			return fmt.Errorf("group %s has given no assignment", o.Group)
		}
		return nil
	})
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Member) consume(ctx context.Context) {
	limit := 0 // none
	if m.options.Pause > 0 {
		limit = 1
	}
	for ctx.Err() == nil {
		n := m.Kgo.PollRecords(ctx, limit).NumRecords()
		select {
		case <-ctx.Done():
		case <-time.After(m.options.Pause):
		}
		if m.options.Commit {
			m.commit(ctx)
		}
		m.consumed.Add(int64(n))
	}
}

// commit may fail in a rebalance; the records then come again, as they would to any consumer.
func (m *Member) commit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_ = m.Kgo.CommitUncommittedOffsets(ctx)
}

// Consumed returns how many records the member has processed.
func (m *Member) Consumed() int { return int(m.consumed.Load()) }

// Close leaves the group. It may be called again.
func (m *Member) Close() { m.close() }
