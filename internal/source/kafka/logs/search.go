package logs

import (
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

// maxMarkerFetches bounds the search for a transaction's marker. The size limit
// grows fourfold each time, so the search covers between about 0.3 and 8 MiB.
const maxMarkerFetches = 4

// search is a probe under way. Only a probe with Arrival takes the outer steps.
//
//	the record before ──► the first record ──► its transaction's marker ──► done
//	                             └──── no transaction, or nothing waits ─────┘
type search struct {
	*lag.Probe
	log *lag.LogPartition

	offset   int64 // where to fetch next
	limit    int32 // the least to ask for next
	previous time.Time
	done     bool

	producer      int64 // of First
	markerFetches int
}

// begin takes over the timestamp before From if the last cycle got that far.
// Otherwise a budget of one batch would be spent on it in every cycle.
func (s *search) begin(p *lag.Probe, log *lag.LogPartition, previous map[offsetKey]time.Time) {
	p.ClearUntil = p.From
	*s = search{Probe: p, log: log, offset: p.From}
	if p.Arrival {
		if s.previous = previous[s.at()]; s.previous.IsZero() && log.Start >= 0 && p.From > log.Start {
			s.offset--
		}
	}
}

func (s *search) at() offsetKey { return offsetKey{partitionKey{s.Topic, s.Partition}, s.offset} }

// isolation is read_uncommitted for a marker, which may lie past the stable offset.
func (s *search) isolation() lag.Isolation {
	if s.First != nil {
		return lag.ReadUncommitted
	}
	return s.Isolation
}

// giveUp ends the search, unless only the record before the first was unreadable.
func (s *search) giveUp() {
	s.done = s.offset >= s.ClearUntil
	s.offset = s.ClearUntil
}

// findFirst looks for the first record in a reply that covers s.offset.
func (s *search) findFirst(scanner *records.Scanner, reply *records.Reply) error {
	found, err := scanner.First(s.ClearUntil)
	if err != nil {
		s.done = true
		return err
	}
	if before := scanner.Previous(); s.Arrival && !before.IsZero() {
		s.previous = before
	}
	s.offset = reply.NextOffset()
	if found == nil || found.Offset >= s.Until {
		s.ClearUntil = max(s.ClearUntil, min(s.offset, s.Until))
		s.done = s.offset >= s.Until
		return nil
	}

	// A read_uncommitted consumer is handed a record at once, so its transaction does not matter.
	transactional := found.Transactional && s.Isolation == lag.ReadCommitted
	s.First = &lag.Record{Offset: found.Offset, Time: found.Time, Transactional: transactional, Previous: s.previous}
	for _, name := range s.Headers {
		if value, ok := found.Headers[name]; ok {
			if s.First.Headers == nil {
				s.First.Headers = map[string]string{}
			}
			s.First.Headers[name] = value
		}
	}
	if s.producer, s.done = found.Producer, !s.Arrival || !transactional; !s.done {
		s.findMarker(reply)
	}
	return nil
}

func (s *search) findMarker(reply *records.Reply) {
	decided, found := reply.MarkerTime(s.producer, s.First.Offset)
	s.First.Decided, s.offset = decided, reply.NextOffset()
	s.done = found || s.offset >= s.log.End || s.markerFetches == maxMarkerFetches
	s.markerFetches++
}
