package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/twmb/franz-go/pkg/kbin"
)

// Every format starts with an offset and a length, and has its magic byte in the same place.
const (
	lengthEnd = 12
	magicAt   = 16
)

// Bits of a batch's attributes.
const (
	codecMask        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("its checksum is wrong")
)

// batch is the header of a record batch, or of a message in the formats before
// Kafka 0.11, with its records still encoded.
type batch struct {
	magic, codec                int8
	baseOffset, lastOffset      int64
	baseTimestamp, maxTimestamp int64
	count                       int32 // unknown in the old formats
	producer                    int64

	logAppendTime, transactional, control bool
	hasDeleteHorizon                      bool // compaction has put that in place of baseTimestamp
	aborted                               bool

	payload []byte
}

// splitBatches returns the batches up to the first that is corrupt or cut off.
// Brokers cut the last one off at the size limit, so that is no error.
func splitBatches(raw []byte) ([]batch, error) {
	var batches []batch
	for len(raw) > magicAt {
		size := lengthEnd + int64(int32(binary.BigEndian.Uint32(raw[8:])))
		if size > int64(len(raw)) {
			break
		}
		b, err := parseBatch(raw[:max(size, 0)])
		if err == nil && len(batches) > 0 && b.baseOffset <= batches[len(batches)-1].lastOffset {
			err = errors.New("it overlaps the batch before it")
		}
		if err != nil {
			return batches, fmt.Errorf("the batch at offset %d: %w", int64(binary.BigEndian.Uint64(raw)), err)
		}
		batches, raw = append(batches, b), raw[size:]
	}
	return batches, nil
}

func parseBatch(raw []byte) (b batch, err error) {
	if len(raw) <= magicAt {
		return b, errors.New("its length is too small")
	}
	switch b.magic = int8(raw[magicAt]); b.magic {
	case 0, 1:
		err = b.parseMessage(raw)
	case 2:
		err = b.parseRecordBatch(raw)
	default:
		err = fmt.Errorf("its format, %d, is unknown", b.magic)
	}
	if err == nil && (b.baseOffset < 0 || b.lastOffset < b.baseOffset || b.lastOffset == math.MaxInt64 || b.count < 0) {
		err = errors.New("its offsets or its count are out of range")
	}
	return b, err
}

func (b *batch) parseRecordBatch(raw []byte) error {
	r := kbin.Reader{Src: raw}
	b.baseOffset = r.Int64()
	r.Span(4 + 4 + 1) // length, leader epoch, magic
	if checksum := r.Uint32(); checksum != crc32.Checksum(r.Src, castagnoli) {
		return errChecksum
	}
	attributes := r.Int16()
	b.codec, b.logAppendTime = int8(attributes&codecMask), attributes&logAppendTimeBit != 0
	b.transactional, b.control, b.hasDeleteHorizon = attributes&transactionalBit != 0, attributes&controlBit != 0, attributes&deleteHorizonBit != 0
	b.lastOffset = b.baseOffset + int64(r.Int32())
	b.baseTimestamp, b.maxTimestamp, b.producer = r.Int64(), r.Int64(), r.Int64()
	r.Span(2 + 4) // producer epoch, base sequence
	b.count, b.payload = r.Int32(), r.Src
	return r.Complete()
}

// parseMessage reads the old formats. A compressed message wraps a set of
// others, and has the offset of the last. A plain one is taken as a set of one.
func (b *batch) parseMessage(raw []byte) error {
	r := kbin.Reader{Src: raw}
	b.lastOffset = r.Int64()
	r.Span(4) // length
	if checksum := r.Uint32(); checksum != crc32.ChecksumIEEE(r.Src) {
		return errChecksum
	}
	r.Span(1) // magic
	attributes := r.Int8()
	b.baseOffset, b.codec, b.maxTimestamp, b.producer = b.lastOffset, attributes&codecMask, -1, -1
	if b.magic == 1 {
		b.maxTimestamp, b.logAppendTime = r.Int64(), attributes&logAppendTimeBit != 0
	}
	r.NullableBytes() // key
	if b.payload = r.NullableBytes(); b.codec == codecNone {
		b.payload = raw
	}
	return r.Complete()
}

func (b *batch) deliverable() bool { return !b.control && !b.aborted }

func (b *batch) isMarker(markerType uint16) bool {
	if !b.control || b.codec != codecNone { // brokers never compress markers
		return false
	}
	var d decoder
	d.open(b)
	return d.next() && d.readKeyAndValue() && d.record.IsMarker(markerType)
}

// recordFromHeader returns the first record at or after an offset, if the header
// alone proves its offset and its timestamp.
func (b *batch) recordFromHeader(from int64) (r Record, ok bool) {
	if hasGaps := int64(b.count) != b.lastOffset-b.baseOffset+1; b.magic < 2 || hasGaps {
		return r, false
	}
	// Most clients make the first record's timestamp the base, but some use the
	// lowest. Where the base is also the highest, both mean the same.
	firstHasMax := from <= b.baseOffset && b.baseTimestamp == b.maxTimestamp && !b.hasDeleteHorizon
	if !b.logAppendTime && b.count > 1 && !firstHasMax {
		return r, false
	}
	return Record{Offset: max(from, b.baseOffset), Time: timestamp(b.maxTimestamp), Producer: b.producer, Transactional: b.transactional}, true
}
