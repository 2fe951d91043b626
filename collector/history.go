package collector

import (
	"math"
	"slices"
	"sort"
	"time"
)

// maxSamples bounds the history of one partition. Older samples are thinned
// out, so the reach grows without end while the precision falls with age.
const maxSamples = 32

// topicMemory is what lagwatch has seen of one topic's offsets.
type topicMemory struct {
	id         string
	produced   int64
	partitions []history
}

type history struct {
	samples []sample // with ends that rise

	heldAt    int64   // the stable offset, while it is below the end
	heldSince instant // 0 when no transaction is open
}

// sample is an end offset, and the first and last time that it was seen.
type sample struct {
	end         int64
	first, last instant
}

func (t *topicMemory) learn(log *Log, now instant) {
	t.id = log.ID
	t.partitions = resize(t.partitions, len(log.Partitions))
	for i, p := range log.Partitions {
		if p.End >= 0 && p.Stable >= 0 {
			t.produced += t.partitions[i].addEnd(p.End, now)
			t.partitions[i].watchTransaction(p, now)
		}
	}
}

// addEnd returns how far the end has grown.
func (h *history) addEnd(end int64, now instant) (grown int64) {
	if n := len(h.samples); n > 0 {
		switch grown = end - h.samples[n-1].end; {
		case grown == 0:
			h.samples[n-1].last = now
			return 0
		case grown < 0: // truncated: the offsets will be written again
			h.samples, grown = nil, 0
		case n == maxSamples:
			h.thin(now)
		}
	}
	h.samples = append(h.samples, sample{end, now, now})
	return grown
}

// thin drops the sample whose loss leaves the smallest gap for its age.
func (h *history) thin(now instant) {
	drop, least := 1, math.Inf(1)
	for i := 1; i < len(h.samples)-1; i++ {
		before, after := h.samples[i-1], h.samples[i+1]
		if cost := float64(after.first-before.last) / float64(now-after.first+1); cost < least {
			drop, least = i, cost
		}
	}
	h.samples = slices.Delete(h.samples, drop, drop+1)
}

// writtenAt guesses when an offset was written; 0 where the samples do not reach.
func (h *history) writtenAt(offset int64) instant {
	i := sort.Search(len(h.samples), func(i int) bool { return h.samples[i].end > offset })
	if i == 0 || i == len(h.samples) {
		return 0
	}
	before, after := h.samples[i-1], h.samples[i]
	share := float64(offset+1-before.end) / float64(after.end-before.end)
	return before.last + instant(share*float64(after.first-before.last))
}

func (h *history) watchTransaction(p LogPartition, now instant) {
	switch {
	case p.Stable >= p.End:
		h.heldSince = 0
	case h.heldSince == 0 || p.Stable != h.heldAt:
		h.heldAt, h.heldSince = p.Stable, now
	}
}

// openTransaction is how long the stable offset has stood still below the end.
func (h *history) openTransaction(p LogPartition, now instant) time.Duration {
	if h.heldSince == 0 || p.End < 0 {
		return 0
	}
	return now.since(h.heldSince)
}
