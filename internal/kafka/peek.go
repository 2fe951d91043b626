package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/collector"
)

const (
	// A broker withholds a batch that is over the limit, and fills a limit
	// that is too high, so each topic's limit follows its batches.
	firstLimit = 8 << 10
	leastLimit = 1 << 10

	// spareRounds is how many round trips to a broker a cycle may take beyond
	// those that its budget needs. A Fetch names each partition only once.
	spareRounds = 16
)

type partitionKey struct {
	topic string
	id    int32
}

type offsetKey struct {
	partitionKey
	offset int64
}

// peeking is what the reading of first waiting records remembers between cycles.
type peeking struct {
	mu         sync.Mutex
	limits     map[string]int32
	denied     map[string]time.Time    // topics that lagwatch may not read
	unreadable map[offsetKey]time.Time // until when
	begun      bool                    // past the first cycle
	worked     bool
	budget     int64 // what is left of this cycle's
}

func newPeeking() peeking {
	return peeking{limits: map[string]int32{}, denied: map[string]time.Time{}, unreadable: map[offsetKey]time.Time{}}
}

// Peek reads first waiting records, within the fetch budget. It may go over by
// one batch for each broker, since a broker always sends the first one whole.
func (s *Source) Peek(ctx context.Context, probes []collector.Probe) {
	c, reading, state := s.cluster, s.reading, &s.peeking
	s.reading = nil
	state.forget(c)

	budget, rounds := s.options.FetchBudget, spareRounds+s.options.FetchBudget/fetchBytes
	if s.options.Exhaustive && budget > 0 {
		budget, rounds = math.MaxInt64, math.MaxInt64
	} else if !state.begun {
		budget = min(budget, fetchBytes) // until this cycle ends there is no lag to show
	}
	state.budget, state.begun = budget, true
	queues := map[int32][]*collector.Probe{}
	for i := range probes {
		p := &probes[i]
		if leader := c.topics[p.Topic].Partitions[p.Partition].Leader; budget > 0 {
			queues[leader] = append(queues[leader], p)
		}
	}

	s.eachBroker(ctx, c, stageRecords, func(ctx context.Context, b *broker) error {
		if len(queues[b.id]) == 0 {
			return nil
		}
		reader := newRecordReader(s, b, queues[b.id], min(fetchBytes, max(1, budget/int64(len(queues)))))
		for range rounds {
			if more, err := reader.round(ctx); !more || err != nil {
				return err
			}
		}
		return nil
	})
	reading.Features = append(reading.Features, state.feature(budget)...)
}

func (p *peeking) forget(c *cluster) {
	maps.DeleteFunc(p.limits, func(topic string, _ int32) bool { return c.topics[topic] == nil })
	maps.DeleteFunc(p.denied, func(topic string, _ time.Time) bool { return c.topics[topic] == nil })
	maps.DeleteFunc(p.unreadable, func(_ offsetKey, until time.Time) bool { return time.Now().After(until) })
}

// feature says nothing until a read has been tried.
func (p *peeking) feature(budget int64) []collector.Feature {
	feature := collector.Feature{Name: "record_times"}
	switch denied := slices.Sorted(maps.Keys(p.denied)); {
	case budget == 0:
		feature.Missing = "--collect.fetch-budget above 0"
	case len(denied) == 1:
		feature.Missing = fmt.Sprintf("Read on topic %q", denied[0])
	case len(denied) > 1:
		feature.Missing = fmt.Sprintf("Read on topic %q and %d more", denied[0], len(denied)-1)
	case !p.worked:
		return nil
	}
	return []collector.Feature{feature}
}

// hopeless reports whether reading here failed a moment ago, and would again.
func (p *peeking) hopeless(at offsetKey) bool {
	_, unreadable := p.unreadable[at]
	deniedAt, denied := p.denied[at.topic]
	return unreadable || (denied && time.Since(deniedAt) < refreshAfter)
}

// learn notes what a slot's answer says about its topic. It returns the slot's
// error, unless that is a missing right, which is reported as a feature.
func (p *peeking) learn(s *slot, alone bool) error {
	at := offsetKey{partitionKey{s.topic, s.partition}, s.offset}
	switch {
	case errors.Is(s.err, sarama.ErrTopicAuthorizationFailed):
		p.denied[s.topic] = time.Now()
		return nil
	case errors.Is(s.err, errUndecodable):
		p.unreadable[at] = time.Now().Add(5 * refreshAfter)
	case s.block != nil:
		p.worked = true
		delete(p.denied, s.topic)
		switch empty := nextOffset(s.block) <= s.offset; {
		case len(s.block.RecordsSet) >= 4:
			p.limits[s.topic] = max(leastLimit, min(p.limit(s.topic), s.limit/2))
		case empty && alone: // not for its size, so it would take a round of every cycle
			p.unreadable[at] = time.Now().Add(refreshAfter)
		case empty:
			p.limits[s.topic] = max(p.limit(s.topic), min(4*s.limit, fetchBytes))
		}
	}
	if s.err != nil {
		return fmt.Errorf("topic %q partition %d offset %d: %w", s.topic, s.partition, s.offset, s.err)
	}
	return nil
}

func (p *peeking) limit(topic string) int32 {
	if limit, ok := p.limits[topic]; ok {
		return limit
	}
	return firstLimit
}
