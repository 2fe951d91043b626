package records

import "time"

// Scanner finds the first deliverable record at each of a rising series of
// offsets, in one pass over a reply. It never keeps a key or a value.
type Scanner struct {
	batches []batch // from the current one on
	headers []string

	decoder  decoder
	decoding bool // the decoder is open on batches[0]
	onRecord bool // and decoder.record is valid
	complete bool // and its headers have been read
	previous time.Time
}

// Scan returns a scanner that keeps the named headers. Close it when done.
func (r *Reply) Scan(headers []string) *Scanner {
	return &Scanner{batches: r.batches, headers: headers}
}

// Close releases the decompressor.
func (s *Scanner) Close() { s.decoder.close() }

// Decompressed returns how many bytes the scanner has decompressed.
func (s *Scanner) Decompressed() int64 { return s.decoder.in.decompressed }

// Previous returns the timestamp of the record or marker before the place where
// First stopped, or zero if the reply does not have it. If that record is in an
// earlier batch, the batch's highest timestamp stands for it.
func (s *Scanner) Previous() time.Time { return s.previous }

// First returns the first deliverable record at or after from, which must not be
// lower than in the last call. It returns nil if the reply has none. The record is
// valid until the next call. An error concerns one batch: a later First past it works.
func (s *Scanner) First(from int64) (*Record, error) {
	for ; len(s.batches) > 0; s.batches, s.decoding = s.batches[1:], false {
		b := &s.batches[0]
		if b.lastOffset >= from && b.deliverable() {
			if record, err := s.seekInBatch(b, from); record != nil || err != nil {
				return record, err
			}
		}
		if b.count > 0 || b.magic < 2 {
			s.previous = timestamp(b.maxTimestamp)
		}
	}
	return nil, nil
}

func (s *Scanner) seekInBatch(b *batch, from int64) (*Record, error) {
	d := &s.decoder
	if !s.decoding {
		if record, ok := b.recordFromHeader(from); ok && len(s.headers) == 0 {
			if record.Offset > b.baseOffset {
				s.previous = record.Time // the broker gave the whole batch one timestamp
			}
			return &record, nil
		}
		d.open(b)
		s.decoding, s.onRecord = true, false
	}
	for !s.onRecord || d.record.Offset < from {
		if s.onRecord {
			s.previous = d.record.Time
		}
		if s.onRecord, s.complete = d.next(), false; !s.onRecord {
			return nil, d.err()
		}
	}
	if !s.complete && !d.readHeaders(s.headers) {
		s.onRecord = false
		return nil, d.err()
	}
	s.complete = true
	return &d.record, nil
}
