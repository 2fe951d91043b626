package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/collector"
)

const (
	followerTimeout = 30 * time.Second // for one Fetch
	followerLimit   = 1 << 20          // bytes of one partition in one Fetch

	untilCurrentEnd = -1 // a goal that the next reply sets
)

// follower reads the offsets topic in the background, up to goals that each
// cycle sets. It reads uncommitted and holds transactions back itself, so that
// one left open stalls nothing else.
type follower struct {
	pool   *pool
	failed func(stage, error)
	born   time.Time
	life   context.Context
	stop   context.CancelFunc
	active sync.WaitGroup

	mu       sync.Mutex
	ledger   *ledger
	topicID  string
	cursors  map[int32]*cursor
	goalsSet int            // counts the times that goals were set
	reading  map[string]int // for each address that has a goroutine, goalsSet as of its request
	progress chan struct{}  // closed and replaced whenever a cursor may have moved
	hidden   bool
	tried    bool
	denied   bool
}

// cursor is how far one partition of the offsets topic has been read.
type cursor struct {
	leader   string // empty when it cannot be read in this cycle
	position int64
	goal     int64

	// The partition's end after this cycle's commits were read, and the last
	// cycle's. Negative when unknown.
	end, endBefore int64
}

func (c *cursor) behind() bool {
	return c.leader != "" && (c.goal == untilCurrentEnd || c.position < c.goal)
}

func newFollower(p *pool, groups, topics Filter, failed func(stage, error)) *follower {
	f := &follower{
		pool: p, failed: failed, born: time.Now(), ledger: newLedger(groups, topics),
		cursors: map[int32]*cursor{}, reading: map[string]int{}, progress: make(chan struct{}),
	}
	f.life, f.stop = context.WithCancel(context.Background())
	return f
}

func (f *follower) close() {
	f.stop()
	f.active.Wait()
}

// readAhead starts on what was committed since the last cycle, while this one
// is busy with other things.
func (f *follower) readAhead(c *cluster, shard collector.Shard) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := c.topics[offsetsTopic]
	if f.hidden = t == nil; f.hidden || t.ID != f.topicID {
		for id := range f.cursors {
			f.restart(id)
		}
	}
	if f.hidden {
		return
	}
	f.topicID = t.ID
	for i, p := range t.Partitions {
		id := int32(i)
		if f.cursors[id] == nil && p.Start >= 0 && shard.HasPartition(i) {
			f.cursors[id] = &cursor{position: p.Start, end: collector.Unknown}
		}
		if at := f.cursors[id]; at != nil {
			at.leader, at.goal, at.endBefore, at.end = "", untilCurrentEnd, at.end, collector.Unknown
			if b := c.broker(p.Leader); b != nil && b.err == nil {
				at.leader = b.address
			}
		}
	}
	f.dispatch()
}

// catchUp reads on to the ends, which lie past every commit of this cycle.
func (f *follower) catchUp(c *cluster) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, p := range c.offsets() {
		if at := f.cursors[int32(i)]; at != nil && p.End >= 0 {
			at.end, at.goal = p.End, max(at.goal, p.End)
		}
	}
	f.dispatch()
}

func (f *follower) restart(partition int32) {
	delete(f.cursors, partition)
	f.ledger.forget(partition)
}

func (f *follower) dispatch() {
	f.goalsSet++
	for _, at := range f.cursors {
		if address := at.leader; at.behind() && f.reading[address] == 0 {
			f.reading[address] = f.goalsSet
			f.active.Go(func() { f.read(address) })
		}
	}
}

// read goes on until the broker's partitions have reached their goals or failed.
func (f *follower) read(address string) {
	for slots := f.advance(address, nil, nil); len(slots) > 0; {
		ctx, cancel := context.WithTimeout(f.life, followerTimeout)
		_, err := f.pool.fetch(ctx, route{address, followerLane}, sarama.ReadUncommitted, slots)
		cancel()
		if err != nil && f.life.Err() == nil {
			f.failed(stageCommitTimes, err)
		}
		slots = f.advance(address, slots, err)
	}
}

// advance takes in a reply and returns what to ask next.
func (f *follower) advance(address string, answered []slot, err error) (next []slot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved := false
	for i := range answered {
		moved = f.take(&answered[i]) || moved
	}
	// A reply that moved nothing would be the same again, unless the goals are newer than it.
	stuck := err != nil || (len(answered) > 0 && !moved && f.reading[address] == f.goalsSet)
	f.reading[address] = f.goalsSet
	for id, at := range f.cursors {
		switch {
		case at.leader != address || !at.behind():
		case stuck:
			at.leader = ""
		default:
			next = append(next, slot{topic: offsetsTopic, partition: id, offset: at.position, limit: followerLimit})
		}
	}
	if len(next) == 0 {
		delete(f.reading, address)
	}
	close(f.progress)
	f.progress = make(chan struct{})
	return next
}

// take reports whether the slot's answer leaves a reason to ask again.
func (f *follower) take(s *slot) bool {
	at := f.cursors[s.partition]
	switch {
	case at == nil || at.position != s.offset:
		return true // another leader's reader got here first
	case errors.Is(s.err, sarama.ErrOffsetOutOfRange):
		f.restart(s.partition)
		return false
	case errors.Is(s.err, sarama.ErrTopicAuthorizationFailed):
		f.tried, f.denied, at.leader = true, true, ""
		return false
	case s.err != nil:
		f.failed(stageCommitTimes, fmt.Errorf("partition %d: %w", s.partition, s.err))
		at.leader = ""
		return false
	case s.block == nil:
		return false
	}

	f.tried, f.denied = true, false
	for r := range records(s.block) {
		if r.offset < at.position {
			continue
		}
		if err := f.ledger.apply(s.partition, r); err != nil {
			f.failed(stageOffsetsRecord, fmt.Errorf("partition %d offset %d: %w", s.partition, r.offset, err))
		}
	}
	at.position = max(at.position, nextOffset(s.block))
	if at.goal == untilCurrentEnd {
		at.goal = max(0, s.block.HighWaterMarkOffset)
	}
	return at.position > s.offset
}
