package lag

import (
	"math"
	"slices"
	"sort"
	"time"
)

// MaxSamples bounds the history of one partition. Older samples are thinned
// out, so the history reaches back without limit, and is coarser with age.
const MaxSamples = 32

// LogHistory is what lagwatch has seen of one partition's offsets.
type LogHistory struct {
	Samples []Sample // the ends rise

	HeldAt    int64   // the stable offset, while it is below the end
	HeldSince Instant // 0 when no transaction is open

	Deletion Deletion
}

// Sample is an end offset, with the first and the last time that it was seen.
type Sample struct {
	End   int64
	First Instant
	Last  Instant

	Unwatched bool // lagwatch was away for part of the time since the sample before
}

// observe takes in one look at the partition, and returns how far its end has grown.
// start is negative where the source cannot tell.
func (l *LogHistory) observe(start, stable, end int64, look *Look, wasLeftOut bool) (grown int64) {
	now, unwatched := look.Now, false
	switch {
	case stable >= end:
		l.HeldAt, l.HeldSince = 0, 0
	case l.HeldSince == 0 || stable != l.HeldAt:
		l.HeldAt, l.HeldSince = stable, now
	}
	if start >= 0 {
		l.Deletion.observe(start, now)
	}

	if n := len(l.Samples); n > 0 {
		unwatched = !wasLeftOut && !look.follows(l.Samples[n-1].Last)
		switch grown = end - l.Samples[n-1].End; {
		case grown == 0:
			l.Samples[n-1].Last = now
			return 0
		case grown < 0: // the log was truncated, so these offsets will be written again
			l.Samples, grown = nil, 0
		case n >= MaxSamples:
			l.thin(now)
		}
	}
	l.Samples = append(l.Samples, Sample{end, now, now, unwatched})
	return grown
}

// thin drops the sample that its neighbours predict best, for its age. So the turns of the traffic stay.
func (l *LogHistory) thin(now Instant) {
	const gapWeight = 1.0 / 16 // spreads the samples out where traffic is even
	drop, least := 1, math.Inf(1)
	for i := 1; i < len(l.Samples)-1; i++ {
		before, s, after := &l.Samples[i-1], &l.Samples[i], &l.Samples[i+1]
		gap := float64(after.First - before.Last)
		predicted := gap * float64(s.End-before.End) / float64(after.End-before.End)
		wrong := max(predicted-float64(s.First-before.Last), float64(s.Last-before.Last)-predicted)
		if s.Unwatched || after.Unwatched {
			wrong = gap
		}
		if cost := (wrong + gapWeight*gap) / float64(now-after.First+1); cost < least {
			drop, least = i, cost
		}
	}
	l.Samples[drop+1].Unwatched = l.Samples[drop+1].Unwatched || l.Samples[drop].Unwatched
	l.Samples = slices.Delete(l.Samples, drop, drop+1)
}

// End is the last end that was seen, and 0 before the first.
func (l *LogHistory) End() int64 {
	if len(l.Samples) == 0 {
		return 0
	}
	return l.Samples[len(l.Samples)-1].End
}

// OpenTransaction is how long the stable offset has stood still below the end.
func (l *LogHistory) OpenTransaction(now Instant) time.Duration {
	if l.HeldSince == 0 {
		return 0
	}
	return now.Since(l.HeldSince)
}

// firstPast is the index of the first sample whose end is past the offset.
func (l *LogHistory) firstPast(offset int64) int {
	return sort.Search(len(l.Samples), func(i int) bool { return l.Samples[i].End > offset })
}

// WrittenAt estimates when an offset was written. It is 0 for one that lagwatch did not see arrive.
func (l *LogHistory) WrittenAt(offset int64) Instant {
	i := l.firstPast(offset)
	if i == 0 || i == len(l.Samples) || l.Samples[i].Unwatched {
		return 0
	}
	before, after := &l.Samples[i-1], &l.Samples[i]
	share := float64(offset+1-before.End) / float64(after.End-before.End)
	return before.Last + Instant(share*float64(after.First-before.Last))
}

// SeenAt is the first sampled time at which the offset was in the log, or 0.
func (l *LogHistory) SeenAt(offset int64) Instant {
	if i := l.firstPast(offset); i < len(l.Samples) {
		return l.Samples[i].First
	}
	return 0
}

// RateAt is how many offsets were written a second around the given one. It
// is 0 for an offset that is older than the samples.
func (l *LogHistory) RateAt(offset int64) float64 {
	i := l.firstPast(offset)
	if i == 0 || i == len(l.Samples) {
		return 0
	}
	before, after := &l.Samples[i-1], &l.Samples[i]
	return float64(after.End-before.End) / max(time.Millisecond, after.First.Since(before.First)).Seconds()
}

// WrittenSince estimates how many offsets were written after a time. Before the
// first sample, it assumes the mean rate of the sampled time.
func (l *LogHistory) WrittenSince(then Instant) float64 {
	n := len(l.Samples)
	if n < 2 || then >= l.Samples[n-1].First {
		return 0
	}
	first, last := &l.Samples[0], &l.Samples[n-1]
	if then < first.First {
		return float64(last.End-first.End) * float64(last.Last-then) / float64(max(1, last.Last-first.First))
	}
	i := sort.Search(n, func(i int) bool { return l.Samples[i].First > then })
	before, after := &l.Samples[i-1], &l.Samples[i]
	share := min(1, float64(after.First-then)/float64(max(1, after.First-before.Last)))
	return float64(last.End-after.End) + share*float64(after.End-before.End)
}

// WriteRate is how many offsets were written a second in the span up to now.
func (l *LogHistory) WriteRate(span time.Duration, now Instant) float64 {
	return l.WrittenSince(now.Add(-span)) / max(span, time.Millisecond).Seconds()
}
