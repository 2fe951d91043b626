package consumergroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	fetchTimeout = 30 * time.Second // for one Fetch
	fetchLimit   = 1 << 20          // bytes of one partition in one Fetch

	// maxTimesAge is how long the last cycle's ends stay good enough to give times by.
	maxTimesAge = 90 * time.Second

	untilCurrentEnd = -1 // a goal that the next reply sets
)

// commitReader reads the offsets topic in the background, up to goals that each
// cycle sets. It reads with read_uncommitted and holds back open transactions
// itself, so that one which is left open does not hide other groups' commits.
type commitReader struct {
	pool   *conn.Pool
	failed func(stage string, err error)
	life   context.Context
	stop   context.CancelFunc
	active sync.WaitGroup

	mu       sync.Mutex
	index    *commitIndex
	topicID  string
	cursors  map[int32]*cursor
	goalsSet int            // counts the times that goals were set
	reading  map[string]int // for each address that has a goroutine, goalsSet as of its request
	progress chan struct{}  // closed and replaced whenever a cursor may have moved

	hidden   bool // the metadata does not show the offsets topic
	answered bool // some Fetch has been served or denied
	denied   bool

	unlocated   bool      // some partition has no cursor in this cycle, since its start is unknown
	endsRead    time.Time // when the cursors' ends were last set
	behindSince time.Time // zero while every partition gives times
	lastErr     error     // of a read since then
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

// current reports whether every commit of this cycle has been read.
func (c *cursor) current() bool { return c.end >= 0 && c.position >= c.end }

// givesTimes also accepts a cursor that has read the last cycle's commits. On a
// busy cluster, reading one interval's commits takes longer than a cycle waits.
func (c *cursor) givesTimes() bool {
	return c.current() || (c.endBefore >= 0 && c.position >= c.endBefore)
}

func (c *cursor) hasWork() bool {
	return c.leader != "" && (c.goal == untilCurrentEnd || c.position < c.goal)
}

func newCommitReader(p *conn.Pool, groups, topics source.Filter, failed func(stage string, err error)) *commitReader {
	f := &commitReader{
		pool: p, failed: failed, index: newCommitIndex(groups, topics),
		cursors: map[int32]*cursor{}, reading: map[string]int{}, progress: make(chan struct{}),
	}
	f.life, f.stop = context.WithCancel(context.Background())
	return f
}

func (f *commitReader) close() {
	f.stop()
	f.active.Wait()
}

// readAhead starts on what was committed since the last cycle, while this one
// is busy with other things.
func (f *commitReader) readAhead(c *kafka.Cycle, shard lag.Shard) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := c.OffsetsLog()
	if f.hidden = t == nil; f.hidden || t.ID != f.topicID {
		for id := range f.cursors {
			f.restart(id)
		}
	}
	if f.hidden {
		return
	}
	f.topicID, f.unlocated = t.ID, false
	outdated := time.Since(f.endsRead) > maxTimesAge
	for i, p := range t.Partitions {
		id := int32(i)
		if f.cursors[id] == nil && shard.HasPartition(i) {
			if p.Start < 0 {
				f.unlocated = true
				continue
			}
			f.cursors[id] = &cursor{position: p.Start, end: lag.Unknown}
		}
		if at := f.cursors[id]; at != nil {
			if outdated {
				at.end = lag.Unknown
			}
			at.leader, at.goal, at.endBefore, at.end = "", untilCurrentEnd, at.end, lag.Unknown
			if b := c.Broker(p.Leader); b != nil && b.Err == nil {
				at.leader = b.Address
			}
		}
	}
	f.dispatch()
}

// catchUp reads on to the ends, which lie past every commit of this cycle.
func (f *commitReader) catchUp(c *kafka.Cycle) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endsRead = time.Now()
	for i, p := range c.OffsetsPartitions() {
		if at := f.cursors[int32(i)]; at != nil && p.End >= 0 {
			at.end, at.goal = p.End, max(at.goal, p.End)
		}
	}
	f.dispatch()
}

// restart has the next cycle read a partition from its start.
func (f *commitReader) restart(partition int32) {
	f.unlocated = true
	delete(f.cursors, partition)
	f.index.forget(partition)
}

// dispatch starts a goroutine for each broker that has work and none yet.
func (f *commitReader) dispatch() {
	f.goalsSet++
	for _, at := range f.cursors {
		if address := at.leader; at.hasWork() && f.reading[address] == 0 {
			f.reading[address] = f.goalsSet
			f.active.Go(func() { f.read(address) })
		}
	}
}

// read goes on until the broker's partitions have reached their goals or failed.
func (f *commitReader) read(address string) {
	fetch := records.Fetch{To: conn.Route{Address: address, Lane: conn.CommitTimesLane}, Isolation: lag.ReadUncommitted}
	for slots := f.advance(address, nil, nil); len(slots) > 0; {
		ctx, cancel := context.WithTimeout(f.life, fetchTimeout)
		_, err := fetch.Do(ctx, f.pool, slots)
		timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
		cancel()
		if err != nil && f.life.Err() == nil {
			f.failed(stageCommitTimes, err)
			if timedOut { // as under a long throttle: the partitions are no nearer their goals, so ask again
				slots, err = nil, nil
			}
		}
		slots = f.advance(address, slots, err)
	}
}

// advance takes in a reply and returns what to ask next.
func (f *commitReader) advance(address string, answered []records.Slot, err error) (next []records.Slot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved := false
	f.lastErr = cmp.Or(err, f.lastErr)
	for i := range answered {
		moved = f.take(&answered[i]) || moved
	}
	// Asking again after a reply that moved nothing would get the same reply, so wait
	// for the next cycle. The exception is a goal that was set after the request went out.
	stuck := err != nil || (len(answered) > 0 && !moved && f.reading[address] == f.goalsSet)
	f.reading[address] = f.goalsSet
	for id, at := range f.cursors {
		switch {
		case at.leader != address || !at.hasWork():
		case stuck:
			at.leader = ""
		default:
			next = append(next, records.Slot{Topic: logs.OffsetsTopic, Partition: id, Offset: at.position, Limit: fetchLimit})
		}
	}
	if len(next) == 0 {
		delete(f.reading, address)
	}
	close(f.progress)
	f.progress = make(chan struct{})
	return next
}

// giveUp leaves a partition until the next cycle.
func (f *commitReader) giveUp(partition int32, err error) {
	f.cursors[partition].leader, f.lastErr = "", fmt.Errorf("partition %d: %w", partition, err)
	f.failed(stageCommitTimes, f.lastErr)
}

// take applies one partition's answer, and reports whether there is a reason to ask again.
func (f *commitReader) take(s *records.Slot) bool {
	at := f.cursors[s.Partition]
	switch {
	case at == nil || at.position != s.Offset:
		return true // the leader changed, and the new leader's goroutine has read this already
	case errors.Is(s.Err, sarama.ErrOffsetOutOfRange):
		f.restart(s.Partition)
		return false
	case errors.Is(s.Err, sarama.ErrTopicAuthorizationFailed):
		f.answered, f.denied, at.leader = true, true, ""
		return false
	case s.Err != nil:
		f.giveUp(s.Partition, s.Err)
		return false
	case s.Reply == nil:
		return false
	}

	f.answered, f.denied = true, false
	for r, err := range s.Reply.All() {
		if err != nil { // commits may be missing, so this partition gives no times
			f.giveUp(s.Partition, err)
			return false
		}
		if r.Offset < at.position {
			continue
		}
		if err := f.index.apply(s.Partition, r); err != nil {
			f.failed(stageOffsetsRecord, fmt.Errorf("partition %d offset %d: %w", s.Partition, r.Offset, err))
		}
	}
	at.position = max(at.position, s.Reply.NextOffset())
	if at.goal == untilCurrentEnd {
		at.goal = max(0, s.Reply.HighWatermark)
	}
	return at.position > s.Offset
}
