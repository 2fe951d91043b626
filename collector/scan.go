package collector

import "time"

// compactionRecheck is how long a record of a compacted topic is trusted to
// still be there.
const compactionRecheck = 5 * time.Minute

// scan is the search for the first deliverable record past some offset. It is
// kept while the commit stands still, so that each record is read once.
type scan struct {
	first  *Record
	clear  int64 // there is nothing to deliver before it
	readAt instant

	guess    instant // when the offset guessFor was written, from sampled ends
	guessFor int64
}

// narrow drops what retention or truncation has made untrue.
func (s *scan) narrow(from, end int64) {
	if s.first != nil && (s.first.Offset < from || s.first.Offset >= end) {
		*s = scan{}
	}
	if s.clear > end {
		*s = scan{}
	}
	s.clear = max(s.clear, from)
}

// unread reports whether there are offsets below the horizon still to look at.
func (s *scan) unread(horizon int64) bool { return s.first == nil && s.clear < horizon }

func (s *scan) needsRecheck(log *Log, now instant) bool {
	return s.first != nil && log.MayCompact && now.since(s.readAt) >= compactionRecheck
}

func (s *scan) learn(p *Probe, now instant) {
	switch {
	case p.First != nil:
		s.first, s.clear, s.readAt = p.First, p.First.Offset, now
	case p.ClearUntil > s.clear:
		s.first, s.clear = nil, p.ClearUntil
	}
}

// exact reports whether the first record's own timestamp is known.
func (s *scan) exact() bool { return s.first != nil && !s.first.Time.IsZero() }

// guessWritten holds on to its first guess, which the finest samples gave.
func (s *scan) guessWritten(offset int64, h *history) instant {
	if s.guess == 0 || s.guessFor != offset {
		s.guess, s.guessFor = h.writtenAt(offset), offset
	}
	return s.guess
}
