package logs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// maxThrottleWait is the longest throttle that delays a cycle. After a longer
	// one the remaining probes are left to the next cycle.
	maxThrottleWait = time.Second
)

// fetcher runs the searches on one broker, a Fetch at a time. What one search
// fetches also answers the others that it covers.
type fetcher struct {
	reader      *Reader
	fetch       records.Fetch
	roundBytes  int64
	queue       []*search // the most urgent first
	byPartition map[*lag.LogPartition][]*search
}

func newFetcher(r *Reader, b *Broker, searches []*search, roundBytes int64) *fetcher {
	f := &fetcher{reader: r, roundBytes: roundBytes, queue: searches, byPartition: map[*lag.LogPartition][]*search{}}
	f.fetch.To = conn.Route{Address: b.Address, Lane: conn.RecordsLane}
	if !r.options.Exhaustive {
		f.fetch.MaxThrottle = maxThrottleWait
	}
	for _, s := range searches {
		f.byPartition[s.log] = append(f.byPartition[s.log], s)
	}
	return f
}

// run goes on until nothing is left to ask or to spend, or the rounds are used up.
func (f *fetcher) run(ctx context.Context, rounds int64) error {
	for range rounds {
		if more, err := f.round(ctx); !more || err != nil {
			return err
		}
	}
	return nil
}

// round sends one Fetch, unless nothing is left to ask or to spend.
func (f *fetcher) round(ctx context.Context) (more bool, err error) {
	state := &f.reader.peeks
	state.mu.Lock()
	chosen, slots, reserved := f.plan(state)
	state.budgetLeft -= reserved
	state.mu.Unlock()
	if len(slots) == 0 {
		return false, nil
	}

	f.fetch.Isolation = chosen[0].isolation()
	spent, err := f.fetch.Do(ctx, f.reader.pool, slots)

	// The lock also keeps a cluster to one decompressor at a time.
	state.mu.Lock()
	defer state.mu.Unlock()
	state.budgetLeft += reserved - spent
	for i := 0; i < len(slots) && err == nil; i++ {
		f.take(ctx, chosen[i], &slots[i], len(slots) == 1)
	}
	return true, err
}

// plan picks the most urgent searches that fit one request: of one isolation,
// and one for each partition.
func (f *fetcher) plan(state *peekState) (chosen []*search, slots []records.Slot, reserved int64) {
	// Searches end roughly in order. Dropping only the leading ones spares a pass over a long queue.
	for len(f.queue) > 0 && f.queue[0].done {
		f.queue = f.queue[1:]
	}
	room := min(f.roundBytes, state.budgetLeft)
	taken := map[*lag.LogPartition]bool{}
	for _, s := range f.queue {
		for !s.done && state.recentlyFailed(s.at()) {
			s.giveUp()
		}
		if s.done || taken[s.log] || (len(chosen) > 0 && s.isolation() != chosen[0].isolation()) {
			continue
		}
		limit := min(int64(max(s.limit, state.limit(s.Topic))), room)
		if limit <= 0 || state.decompressionLeft <= 0 || reserved+limit > room {
			break
		}
		taken[s.log], reserved = true, reserved+limit
		chosen, slots = append(chosen, s), append(slots, records.Slot{Topic: s.Topic, Partition: s.Partition, Offset: s.offset, Limit: int32(limit)})
	}
	return chosen, slots, reserved
}

func (f *fetcher) take(ctx context.Context, asked *search, slot *records.Slot, alone bool) {
	if err := f.reader.peeks.learn(slot, alone); err != nil {
		f.reader.errors.Count(stageRecords, err)
	}
	switch {
	case slot.Reply != nil && slot.Reply.NextOffset() > slot.Offset:
		f.scan(ctx, f.byPartition[asked.log], slot)
	case slot.Err != nil:
		asked.giveUp()
	case alone:
		// A batch of any size would have come. So the answer is unknown, never "nothing waits".
		f.reader.peeks.noteEmpty(asked)
		asked.done = true
	case slot.Reply != nil:
		asked.limit = largerLimit(slot)
	} // Some brokers leave out the partitions that no longer fit the reply. Ask again.
}

// scan answers each of a partition's searches that the slot's reply covers, in one pass.
func (f *fetcher) scan(ctx context.Context, searches []*search, slot *records.Slot) {
	state := &f.reader.peeks
	var covered []*search
	var headers []string
	for _, s := range searches {
		if s.done || s.isolation() != f.fetch.Isolation || s.offset < slot.Offset || s.offset >= slot.Reply.NextOffset() {
			continue
		}
		if s.limit = largerLimit(slot); s.First != nil {
			s.findMarker(slot.Reply)
		} else {
			covered, headers = append(covered, s), append(headers, s.Headers...)
		}
	}
	slices.SortFunc(covered, func(a, b *search) int { return cmp.Compare(a.ClearUntil, b.ClearUntil) })
	slices.Sort(headers)

	scanner := slot.Reply.Scan(slices.Compact(headers))
	defer scanner.Close()
	for _, s := range covered {
		if ctx.Err() != nil || state.decompressionLeft <= 0 {
			s.done = true
			continue
		}
		before := scanner.Decompressed()
		if err := s.findFirst(scanner, slot.Reply); err != nil {
			f.reader.errors.Count(stageRecords, state.failed(s.at(), err))
		}
		state.decompressionLeft -= scanner.Decompressed() - before
	}
}
