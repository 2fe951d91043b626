package lag

import "time"

// compactionRecheck is how long a record of a compacted topic is trusted to still be there.
const compactionRecheck = 5 * time.Minute

// arrival is when the record became deliverable, as far as timestamps can tell, or else 0.
func (r *Record) arrival() Instant {
	// Producers' clocks and retries explain a small step back. A larger one is an event time.
	const outOfOrder = time.Minute
	switch {
	case r.Transactional:
		return At(r.Decided)
	case r.Time.IsZero() || r.Previous.Sub(r.Time) > outOfOrder:
		return 0
	}
	return max(At(r.Time), 1)
}

// Search looks for the first deliverable record past some offset. It is kept
// while the commit stands still, so that each record is read once.
type Search struct {
	From int64 // there is nothing to deliver before it

	// These are about the record at From. It is read again after a restart, so that no header is stored.
	found   bool
	stamp   Instant // 0 when it has no timestamp
	arrival Instant
	headers map[string]string

	readAt    Instant
	writtenBy Instant // the record was in the log by then
	guess     Instant // when the offset guessFor was written, from sampled ends
	guessFor  int64
}

// narrow drops what retention or truncation has made untrue.
func (s *Search) narrow(from, end int64) {
	if s.From > end || (s.found && (s.From < from || s.From >= end)) {
		*s = Search{}
	}
	if from > s.From {
		s.From, s.writtenBy = from, 0
	}
}

// unread reports whether there are offsets below the horizon still to look at.
func (s *Search) unread(horizon int64) bool { return !s.found && s.From < horizon }

// mayBeCompacted reports whether it is time to check that compaction has left the record there.
func (s *Search) mayBeCompacted(now Instant) bool {
	return s.found && now.Since(s.readAt) >= compactionRecheck
}

// noteFirst notes the first deliverable record.
func (s *Search) noteFirst(first *Record, log *LogHistory, now Instant) {
	if !s.found || s.From != first.Offset {
		s.writtenBy = log.SeenAt(first.Offset)
	}
	s.found, s.From, s.readAt = true, first.Offset, now
	if s.stamp, s.arrival, s.headers = At(first.Time), first.arrival(), first.Headers; s.stamp == 0 && !first.Time.IsZero() {
		s.stamp = 1 // the very start of 1970 is a timestamp too
	}
}

// first returns the record at From, if it was read.
func (s *Search) first() (first Record, found bool) {
	return Record{Offset: s.From, Time: s.stamp.Time(), Headers: s.headers}, s.found
}

// nothingUntil notes that there is nothing to deliver before an offset.
func (s *Search) nothingUntil(offset int64) {
	if offset > s.From {
		*s = Search{From: offset, guess: s.guess, guessFor: s.guessFor}
	}
}

// noteWrittenBy notes a time by which the record was in the log, unless the record itself was read.
func (s *Search) noteWrittenBy(at Instant) {
	if !s.found {
		s.writtenBy = at
	}
}

// exact reports whether the first record's own timestamp is known.
func (s *Search) exact() bool { return s.stamp != 0 }

// guessWritten keeps its first guess, because the samples grow coarser with age.
func (s *Search) guessWritten(offset int64, log *LogHistory) Instant {
	if s.guess == 0 || s.guessFor != offset {
		s.guess, s.guessFor = log.WrittenAt(offset), offset
	}
	return s.guess
}
