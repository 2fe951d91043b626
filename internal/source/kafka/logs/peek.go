package logs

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

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// A broker withholds a batch that is over the size limit, and fills a limit
	// that is too high, so each topic's limit follows the size of its batches.
	initialLimit = 8 << 10
	minLimit     = 1 << 10

	// spareRounds is how many round trips to a broker a cycle may take beyond
	// those that its budget needs. A Fetch names each partition only once.
	spareRounds = 16

	// maxExpansion is how many times its budget a cycle may decompress, which
	// bounds its CPU however well the records compress.
	maxExpansion = 32

	// unreadableRetry is how long a batch that could not be read is left alone.
	unreadableRetry = 5 * time.Minute
)

type partitionKey struct {
	topic string
	id    int32
}

type offsetKey struct {
	partitionKey
	offset int64
}

// peekState is what the reading of first waiting records remembers between cycles.
type peekState struct {
	mu        sync.Mutex
	limits    map[string]int32        // the size limit for each topic
	denied    map[string]time.Time    // when an ACL last refused the topic
	retryAt   map[offsetKey]time.Time // for offsets that could not be read
	previous  map[offsetKey]time.Time // the timestamp before the offset where a search ran out of budget
	remote    remoteState
	cycle     int  // counts from 1
	succeeded bool // some Fetch has been answered

	budgetLeft, decompressionLeft int64 // of this cycle, in bytes
}

func newPeekState() peekState {
	return peekState{
		limits: map[string]int32{}, denied: map[string]time.Time{}, retryAt: map[offsetKey]time.Time{},
		remote: remoteState{offsets: map[offsetKey]*remoteOffset{}, partitions: map[partitionKey]*remotePartition{}},
	}
}

// Peek answers probes within the fetch budget, and returns the record_times
// feature once that is known. It may go over the budget by one batch for each
// broker, since a broker always sends the first one whole.
func (r *Reader) Peek(ctx context.Context, c *Cluster, probes []lag.Probe) []lag.Feature {
	state := &r.peeks
	state.cycle++
	state.forgetStale(c)

	budget, rounds := r.options.FetchBudget, spareRounds+r.options.FetchBudget/records.MaxFetchBytes
	if r.options.Exhaustive && budget > 0 {
		budget, rounds = math.MaxInt64, math.MaxInt64
	} else if state.cycle == 1 {
		budget = min(budget, records.MaxFetchBytes) // until this cycle ends there is no lag to show
	}
	state.budgetLeft, state.remote.budgetLeft = budget, r.options.RemoteBudget
	state.decompressionLeft = max(records.MaxBatchBytes, min(budget, math.MaxInt64/maxExpansion)*maxExpansion)
	if budget == 0 {
		return []lag.Feature{{Name: "record_times", Missing: "--collect.fetch-budget above 0"}}
	}

	searches, byLeader := make([]search, len(probes)), map[int32][]*search{}
	for i := range probes {
		s := &searches[i]
		s.begin(&probes[i], c.partition(probes[i].Topic, probes[i].Partition), state.previous)
		byLeader[s.log.Leader] = append(byLeader[s.log.Leader], s)
	}
	c.EachBroker(ctx, stageRecords, func(ctx context.Context, b *Broker) error {
		if len(byLeader[b.ID]) == 0 {
			return nil
		}
		localStarts, err := r.localStarts(ctx, c, b, byLeader[b.ID])
		if err != nil {
			return err
		}
		local, remote := state.splitByTier(c, byLeader[b.ID], localStarts)
		err = newFetcher(r, b, local, min(records.MaxFetchBytes, max(1, budget/int64(len(byLeader))))).run(ctx, rounds)
		if state.setBounds(remote); err != nil {
			return err
		}
		return r.readRemote(ctx, b, remote)
	})

	state.previous = map[offsetKey]time.Time{}
	for i := range searches {
		if s := &searches[i]; s.First == nil && !s.previous.IsZero() {
			state.previous[s.at()] = s.previous
		}
	}
	return state.feature()
}

func (p *peekState) forgetStale(c *Cluster) {
	maps.DeleteFunc(p.limits, func(topic string, _ int32) bool { return c.topics[topic] == nil })
	maps.DeleteFunc(p.denied, func(topic string, _ time.Time) bool { return c.topics[topic] == nil })
	maps.DeleteFunc(p.retryAt, func(_ offsetKey, at time.Time) bool { return time.Now().After(at) })
	p.remote.forgetStale(c, p.cycle)
}

// feature says nothing until a read has been tried.
func (p *peekState) feature() []lag.Feature {
	feature := lag.Feature{Name: "record_times"}
	switch denied := slices.Sorted(maps.Keys(p.denied)); {
	case len(denied) == 1:
		feature.Missing = fmt.Sprintf("Read on topic %q", denied[0])
	case len(denied) > 1:
		feature.Missing = fmt.Sprintf("Read on topic %q and %d more", denied[0], len(denied)-1)
	case !p.succeeded:
		return nil
	}
	return []lag.Feature{feature}
}

// recentlyFailed reports whether reading here failed a moment ago, and would again.
func (p *peekState) recentlyFailed(at offsetKey) bool {
	_, unreadable := p.retryAt[at]
	deniedAt, denied := p.denied[at.topic]
	return unreadable || (denied && time.Since(deniedAt) < refreshAfter)
}

// learn notes what a slot's answer says about its topic. It returns the slot's
// error, unless that is a missing ACL, which is reported as a feature.
func (p *peekState) learn(s *records.Slot, alone bool) error {
	at := offsetKey{partitionKey{s.Topic, s.Partition}, s.Offset}
	switch {
	case errors.Is(s.Err, sarama.ErrTopicAuthorizationFailed):
		p.denied[s.Topic] = time.Now()
	case s.Err != nil:
		return p.failed(at, s.Err)
	case s.Reply != nil:
		p.succeeded = true
		delete(p.denied, s.Topic)
		switch empty := s.Reply.NextOffset() <= s.Offset; {
		case s.Reply.Batches() >= 4:
			p.limits[s.Topic] = max(minLimit, min(p.limit(s.Topic), s.Limit/2))
		case empty && !alone:
			p.limits[s.Topic] = max(p.limit(s.Topic), largerLimit(s))
		}
	}
	return nil
}

// noteEmpty handles a reply that was empty although the size limit was not the
// cause. It waits a minute, or each cycle would spend a request on it. If the
// search was at the record before the first, the next one goes without that record.
func (p *peekState) noteEmpty(s *search) {
	at := s.at()
	if at.offset < s.ClearUntil {
		p.retryAt[at], at.offset = time.Now().Add(unreadableRetry), s.ClearUntil
	}
	p.retryAt[at] = time.Now().Add(refreshAfter)
}

// failed returns the error with its place, and remembers one that would recur.
func (p *peekState) failed(at offsetKey, err error) error {
	if errors.Is(err, conn.ErrUndecodable) {
		p.retryAt[at] = time.Now().Add(unreadableRetry)
	}
	return fmt.Errorf("topic %q partition %d offset %d: %w", at.topic, at.id, at.offset, err)
}

func (p *peekState) limit(topic string) int32 {
	if limit, ok := p.limits[topic]; ok {
		return limit
	}
	return initialLimit
}

func largerLimit(s *records.Slot) int32 { return min(4*s.Limit, records.MaxFetchBytes) }
