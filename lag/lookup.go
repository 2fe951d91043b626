package lag

import (
	"cmp"
	"hash/maphash"
	"math"
	"sort"
)

// recordLookup is a search that needs a record read.
type recordLookup struct {
	reader    *Reader
	probe     *Probe // set once it is answered
	sinceBase bool   // which of the partition's two searches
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
	lookups []recordLookup
	probes  []Probe // one for each lookup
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
	expected := last.taken[standingCommit] + last.taken[movingCommit] + last.taken[compactionCheck]
	q.probes = make([]Probe, 0, expected+expected/4) // growing it would leave copies behind, at the peak of memory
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
		m.queue.lookups = append(m.queue.lookups, recordLookup{reader: r, sinceBase: search == clock.SinceBase, urgency: when})
		m.queue.probes = append(m.queue.probes, probe)
	}
}

// The queue sorts the most urgent first, and among equals those furthest behind.

func (q *lookupQueue) Len() int { return len(q.lookups) }

func (q *lookupQueue) Less(i, j int) bool {
	a, b := &q.probes[i], &q.probes[j]
	return cmp.Or(cmp.Compare(q.lookups[i].urgency, q.lookups[j].urgency), cmp.Compare(b.Until-b.From, a.Until-a.From)) < 0
}

func (q *lookupQueue) Swap(i, j int) {
	q.lookups[i], q.lookups[j] = q.lookups[j], q.lookups[i]
	q.probes[i], q.probes[j] = q.probes[j], q.probes[i]
}

// readRecords has Peek answer what it can, and leaves each answer with its reader.
func (m *Meter) readRecords() {
	q := &m.queue
	sort.Sort(q)
	m.look.Peek(q.probes)
	for i := range q.lookups {
		if lookup, p := &q.lookups[i], &q.probes[i]; p.First != nil || p.ClearUntil > p.From || !p.WrittenBy.IsZero() {
			lookup.probe, lookup.reader.answers = p, append(lookup.reader.answers, lookup)
		}
	}
	q.lookups, q.probes = nil, nil
}

// takeAnswers gives the reader's clocks what readRecords found for them.
func (r *Reader) takeAnswers(partitions []Clock, now Instant) {
	for _, answer := range r.answers {
		p := answer.probe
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
