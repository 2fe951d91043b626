package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// recordReader answers the probes of one broker, a Fetch at a time. What one
// probe fetches answers the others that it covers.
type recordReader struct {
	source     *Source
	broker     *broker
	roundBytes int64
	queue      []*search // the most urgent first
	sharing    map[partitionKey][]*search
	scratch    []record
}

// search is a probe under way. Its ClearUntil is where it goes on.
type search struct {
	*collector.Probe
	limit int32 // the least to ask for next
	done  bool
}

func (s *search) at() offsetKey { return offsetKey{partitionKey{s.Topic, s.Partition}, s.ClearUntil} }

func newRecordReader(source *Source, b *broker, probes []*collector.Probe, roundBytes int64) *recordReader {
	r := &recordReader{source: source, broker: b, roundBytes: roundBytes, sharing: map[partitionKey][]*search{}}
	searches := make([]search, len(probes))
	for i, p := range probes {
		p.ClearUntil = p.From
		searches[i].Probe = p
		key := searches[i].at().partitionKey
		r.queue, r.sharing[key] = append(r.queue, &searches[i]), append(r.sharing[key], &searches[i])
	}
	return r
}

// round sends one Fetch, unless nothing is left to ask or to spend.
func (r *recordReader) round(ctx context.Context) (more bool, err error) {
	state := &r.source.peeking
	state.mu.Lock()
	chosen, slots, reserved := r.plan(state)
	state.budget -= reserved
	state.mu.Unlock()
	if len(slots) == 0 {
		return false, nil
	}

	isolation := sarama.ReadCommitted
	if chosen[0].Isolation == lag.ReadUncommitted {
		isolation = sarama.ReadUncommitted
	}
	spent, err := r.source.pool.fetch(ctx, r.broker.route(), isolation, slots)

	state.mu.Lock()
	defer state.mu.Unlock()
	state.budget += reserved - spent
	for i := range slots {
		if err := state.learn(&slots[i], len(slots) == 1); err != nil {
			r.source.failed(stageRecords, err)
		}
		r.take(chosen[i], &slots[i], len(slots) == 1)
	}
	return true, err
}

// plan picks the most urgent searches that fit one request: of one isolation,
// and one for each partition.
func (r *recordReader) plan(state *peeking) (chosen []*search, slots []slot, reserved int64) {
	r.queue = slices.DeleteFunc(r.queue, func(s *search) bool { return s.done })
	room := min(r.roundBytes, state.budget)
	taken := map[partitionKey]bool{}
	for _, s := range r.queue {
		at := s.at()
		if s.done = state.hopeless(at); s.done || taken[at.partitionKey] || (len(chosen) > 0 && s.Isolation != chosen[0].Isolation) {
			continue
		}
		limit := min(int64(max(s.limit, state.limit(s.Topic))), room)
		if limit <= 0 || reserved+limit > room {
			break
		}
		taken[at.partitionKey], reserved = true, reserved+limit
		chosen, slots = append(chosen, s), append(slots, slot{topic: s.Topic, partition: s.Partition, offset: at.offset, limit: int32(limit)})
	}
	return chosen, slots, reserved
}

func (r *recordReader) take(asked *search, s *slot, alone bool) {
	if s.block == nil {
		// Some brokers leave out the partitions that no longer fit the reply.
		asked.done = alone || s.err != nil
		return
	}
	next := nextOffset(s.block)
	if next <= s.offset {
		// Nothing below the end is unknown, never zero. Alone, a batch of any size would have come.
		asked.limit, asked.done = min(4*s.limit, fetchBytes), alone
		return
	}

	r.scratch = r.scratch[:0]
	for record := range deliverable(s.block) {
		r.scratch = append(r.scratch, *record)
	}
	for _, other := range r.sharing[asked.at().partitionKey] {
		if other.done || other.Isolation != asked.Isolation || other.ClearUntil < s.offset || other.ClearUntil >= next {
			continue
		}
		i, _ := slices.BinarySearchFunc(r.scratch, other.ClearUntil, func(r record, offset int64) int { return cmp.Compare(r.offset, offset) })
		if i < len(r.scratch) && r.scratch[i].offset < other.Until {
			other.First, other.done = keep(&r.scratch[i], other.Headers), true
			continue
		}
		other.ClearUntil = min(next, other.Until)
		other.limit, other.done = min(4*s.limit, fetchBytes), next >= other.Until
	}
	clear(r.scratch) // it points into the reply
}

// keep copies what lagwatch may hold of a record. Of a repeated header the last counts, as in Java.
func keep(r *record, headers []string) *collector.Record {
	kept := &collector.Record{Offset: r.offset, Time: r.time}
	for _, name := range headers {
		for _, h := range r.headers {
			if h == nil || string(h.Key) != name {
				continue
			}
			if kept.Headers == nil {
				kept.Headers = map[string]string{}
			}
			kept.Headers[name] = string(h.Value[:min(len(h.Value), collector.MaxHeaderBytes)])
		}
	}
	return kept
}
