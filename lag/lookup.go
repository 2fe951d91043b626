package lag

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
)

// recordLookup is a search that needs a record read.
type recordLookup struct {
	reader    *Reader
	probe     Probe
	sinceBase bool // which of the partition's two searches
	urgency   urgency
}

// urgency orders the lookups, since the source's budget may not cover them all.
type urgency uint8

const (
	standingCommit urgency = iota // first, because its record is read only once
	movingCommit
	compactionCheck
	urgencies
)

// lookupQueue gathers a cycle's lookups. Where there are more than Look.MaxProbes, topics take
// turns, so that those that are never answered starve no others. One read still serves every group on a partition.
type lookupQueue struct {
	lookups []*recordLookup
	round   uint64
	limit   int
	turns   [urgencies]uint64 // a partition is due in one of so many cycles
	wanted  [urgencies]int
	taken   [urgencies]int
}

var turnSeed = maphash.MakeSeed()

// begin sets the turns by how many lookups the last cycle wanted.
func (q *lookupQueue) begin(limit int) {
	last := *q
	*q = lookupQueue{round: last.round + 1, limit: cmp.Or(limit, math.MaxInt/2)}
	for u, wanted := range last.wanted {
		q.turns[u] = uint64(max(1, (wanted+q.limit-1)/q.limit))
	}
}

// due gives a topic's partitions one turn, so that few groups wait for Peek. Those of a topic that would crowd its turn each have their own.
func (q *lookupQueue) due(u urgency, topic *TopicMemory, p *Probe) bool {
	const crowdingParts = 4
	if q.turns[u] == 1 {
		return true
	}
	turn := maphash.String(turnSeed, p.Topic) + q.round
	if topic.lookupsBefore > q.limit/crowdingParts {
		turn += uint64(p.Partition)
	}
	return turn%q.turns[u] == 0
}

func (q *lookupQueue) admits(u urgency, topic *TopicMemory, p *Probe) bool {
	q.wanted[u]++
	topic.lookups++
	if !q.due(u, topic, p) || q.taken[u] >= 2*q.limit { // turns are uneven, and a first cycle has none
		return false
	}
	q.taken[u]++
	return true
}

// planLookups notes what one partition needs read. probe says which, and how far.
func (m *Meter) planLookups(r *Reader, clock *Clock, log *Log, probe Probe) {
	for _, search := range [...]*Search{&clock.Window, clock.SinceBase} {
		if search == nil || search.From >= probe.Until {
			continue
		}
		var when urgency
		switch {
		case search.unread(probe.Until) && clock.Still:
			when = standingCommit
		case search.unread(probe.Until):
			when = movingCommit
		case log.MayCompact && search.mayBeCompacted(m.look.Now):
			when = compactionCheck
		default:
			continue
		}
		if !m.queue.admits(when, r.Topic, &probe) {
			continue
		}
		probe.From, probe.Headers, probe.Arrival = search.From, r.consumer.wantedHeaders(), clock.needsArrival()
		m.queue.lookups = append(m.queue.lookups, &recordLookup{r, probe, search == clock.SinceBase, when})
	}
}

// readRecords asks for the most urgent first, and among equals for those furthest behind.
func (m *Meter) readRecords() {
	lookups := m.queue.lookups
	slices.SortFunc(lookups, func(a, b *recordLookup) int {
		return cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(b.probe.Until-b.probe.From, a.probe.Until-a.probe.From))
	})
	probes := make([]Probe, len(lookups))
	for i := range lookups {
		probes[i] = lookups[i].probe
	}
	m.look.Peek(probes)

	for i, lookup := range lookups {
		if p := &probes[i]; p.First != nil || p.ClearUntil > p.From || !p.WrittenBy.IsZero() {
			lookup.probe, lookup.reader.answers = *p, append(lookup.reader.answers, lookup)
		}
	}
	m.queue.lookups = nil
}

// takeAnswers gives the reader's clocks what readRecords found for them.
func (r *Reader) takeAnswers(partitions []Clock, now Instant) {
	for _, answer := range r.answers {
		p := &answer.probe
		search := &partitions[p.Partition].Window
		if answer.sinceBase {
			search = partitions[p.Partition].SinceBase
		}
		if p.First != nil {
			search.noteFirst(p.First, &r.Topic.Partitions[p.Partition], now)
			continue
		}
		if search.nothingUntil(p.ClearUntil); !p.WrittenBy.IsZero() {
			search.noteWrittenBy(min(At(p.WrittenBy), now))
		}
	}
	r.answers = nil
}
