package records

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/lag"
)

// decoder steps through the records of one batch after another. next reads only
// a record's offset and timestamp. Either read method may follow it, once.
type decoder struct {
	record Record

	batch      *batch
	in         stream
	left       int32 // records not yet begun, in the current format
	recordEnd  int64 // the position in the stream where the current record ends
	offsetBase int64 // what to add to the offsets inside an old compressed message
	key, value []byte
}

func (d *decoder) open(b *batch) {
	d.batch, d.left, d.offsetBase = b, b.count, 0
	d.rewind()
	if b.magic == 1 && b.codec != codecNone {
		// The inner offsets are relative, and only the last one's true value is known.
		var last int64
		for d.next() {
			last = d.record.Offset
		}
		if d.offsetBase = b.lastOffset - last; d.in.err == nil {
			d.rewind()
		}
	}
}

func (d *decoder) rewind() {
	d.recordEnd = 0
	d.in.open(d.batch)
}

func (d *decoder) close() { d.in.close() }

func (d *decoder) err() error {
	if d.in.err == nil {
		return nil
	}
	return undecodable(fmt.Errorf("the batch that ends at offset %d: %w", d.batch.lastOffset, d.in.err))
}

// next reports false at the end of the batch, and on an error.
func (d *decoder) next() bool {
	b, in := d.batch, &d.in
	if b.magic == 2 && d.left == 0 {
		return false
	}
	in.skip(d.recordEnd - in.position)
	d.record = Record{Producer: b.producer, Transactional: b.transactional, Control: b.control}
	millis := int64(-1)

	if b.magic == 2 {
		d.left--
		size := in.varint()
		d.recordEnd = in.position + size
		in.skip(1) // attributes
		// After compaction the base may be a delete horizon, which only the delta corrects.
		millis = b.baseTimestamp + in.varint()
		if d.record.Offset = b.baseOffset + in.varint(); d.record.Offset < b.baseOffset {
			in.fail(errOutsideBatch)
		}
	} else {
		if in.atEnd() {
			return false
		}
		d.record.Offset = d.offsetBase + in.bigEndian(8)
		size := in.bigEndian(4)
		d.recordEnd = in.position + size
		in.skip(4 + 1 + 1) // checksum, magic, attributes
		if b.magic == 1 {
			millis = in.bigEndian(8)
		}
	}

	if b.logAppendTime {
		millis = b.maxTimestamp
	}
	d.record.Time = timestamp(millis)
	if d.record.Offset > b.lastOffset {
		in.fail(errOutsideBatch)
	}
	d.checkWithinRecord(0)
	return in.err == nil
}

var errOutsideBatch = errors.New("a record's offset lies outside it")

// fieldLength reads the length of a key, a value or a header's part: -1 for null.
func (d *decoder) fieldLength() int64 {
	var n int64
	if d.batch.magic == 2 {
		n = d.in.varint()
	} else {
		n = int64(int32(d.in.bigEndian(4)))
	}
	if d.checkWithinRecord(max(n, 0)); n < 0 || d.in.err != nil {
		return -1
	}
	return n
}

func (d *decoder) checkWithinRecord(n int64) {
	if d.recordEnd < d.in.position || n > d.recordEnd-d.in.position {
		d.in.fail(errors.New("a record is longer than it says"))
	}
}

func (d *decoder) readKeyAndValue() bool {
	if n := d.fieldLength(); n >= 0 {
		d.record.Key = d.in.bytes(n, &d.key)
	}
	if n := d.fieldLength(); n >= 0 {
		d.record.Value = d.in.bytes(n, &d.value)
	}
	return d.in.err == nil
}

// readHeaders keeps the start of each named header. Of a repeated header the
// last counts, as in Java.
func (d *decoder) readHeaders(names []string) bool {
	if len(names) == 0 || d.batch.magic < 2 {
		return true
	}
	in := &d.in
	in.skip(d.fieldLength()) // key
	in.skip(d.fieldLength()) // value
	for count := in.varint(); count > 0 && in.err == nil; count-- {
		wanted, n := -1, d.fieldLength()
		if slices.ContainsFunc(names, func(name string) bool { return int64(len(name)) == n }) {
			wanted = slices.Index(names, string(in.bytes(n, &d.key)))
		} else {
			in.skip(n)
		}
		if n = max(0, d.fieldLength()); wanted >= 0 {
			if d.record.Headers == nil {
				d.record.Headers = map[string]string{}
			}
			kept := min(n, lag.MaxHeaderBytes)
			d.record.Headers[names[wanted]] = string(in.bytes(kept, &d.value))
			n -= kept
		}
		in.skip(n)
	}
	return in.err == nil
}
