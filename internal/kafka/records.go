package kafka

import (
	"cmp"
	"encoding/binary"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// record is one entry of a log, in any of Kafka's three formats.
type record struct {
	offset     int64
	time       time.Time // zero when it has none
	key, value []byte
	headers    []*sarama.RecordHeader

	producer      int64
	transactional bool
	control       bool
}

// Types of control record.
const (
	abortMarker  = 0
	commitMarker = 1
)

func (r *record) isMarker(kind uint16) bool {
	return r.control && len(r.key) >= 4 && binary.BigEndian.Uint16(r.key[2:]) == kind
}

// records yields every whole record of a reply, markers and aborted ones too.
// The record is reused, so copy what must last.
func records(block *sarama.FetchResponseBlock) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		var r record
		for _, set := range block.RecordsSet {
			if set.RecordBatch != nil && !batchRecords(set.RecordBatch, &r, yield) {
				return
			}
			if set.MsgSet != nil && !legacyRecords(set.MsgSet, &r, yield) {
				return
			}
		}
	}
}

func batchRecords(batch *sarama.RecordBatch, r *record, yield func(*record) bool) bool {
	*r = record{producer: batch.ProducerID, transactional: batch.IsTransactional, control: batch.Control}
	for _, raw := range batch.Records {
		r.offset, r.key, r.value, r.headers = batch.FirstOffset+raw.OffsetDelta, raw.Key, raw.Value, raw.Headers
		if r.time = batch.MaxTimestamp; !batch.LogAppendTime {
			// After compaction the base is a delete horizon, which only the delta corrects.
			r.time = batch.FirstTimestamp.Add(raw.TimestampDelta)
		}
		if r.time.UnixMilli() < 0 {
			r.time = time.Time{}
		}
		if !yield(r) {
			return false
		}
	}
	return true
}

func legacyRecords(set *sarama.MessageSet, r *record, yield func(*record) bool) bool {
	for _, outer := range set.Messages {
		inner := outer.Messages()
		for _, m := range inner {
			*r = record{offset: m.Offset, time: m.Msg.Timestamp, key: m.Msg.Key, value: m.Msg.Value}
			if m.Msg.Version >= 1 {
				// Inner offsets are relative, and the wrapper has the last one's.
				r.offset += outer.Offset - inner[len(inner)-1].Offset
			}
			if outer.Msg.LogAppendTime {
				r.time = outer.Msg.Timestamp
			}
			if !yield(r) {
				return false
			}
		}
	}
	return true
}

// deliverable yields what a consumer is handed. The broker lists aborted
// transactions only for read_committed, so others get those records too.
func deliverable(block *sarama.FetchResponseBlock) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		coming := slices.SortedFunc(slices.Values(block.AbortedTransactions), func(a, b *sarama.AbortedTransaction) int {
			return cmp.Compare(a.FirstOffset, b.FirstOffset)
		})
		aborted := map[int64]bool{}
		for r := range records(block) {
			for ; len(coming) > 0 && coming[0].FirstOffset <= r.offset; coming = coming[1:] {
				aborted[coming[0].ProducerID] = true
			}
			switch {
			case r.isMarker(abortMarker):
				delete(aborted, r.producer)
			case r.control, r.transactional && aborted[r.producer]:
			case !yield(r):
				return
			}
		}
	}
}

// nextOffset is where to fetch after this reply, and 0 when it moved nothing on.
func nextOffset(block *sarama.FetchResponseBlock) int64 {
	if len(block.RecordsSet) == 0 {
		return pastEmptyBatches(block)
	}
	last := block.RecordsSet[len(block.RecordsSet)-1]
	switch batch := last.RecordBatch; {
	case batch != nil && batch.PartialTrailingRecord:
		return batch.FirstOffset
	case batch != nil:
		return batch.LastOffset() + 1
	}
	var next int64
	for r := range records(block) {
		next = r.offset + 1
	}
	return next
}

// pastEmptyBatches steps over the empty batches that compaction leaves. sarama
// drops them and keeps their end private; a test pins the field's name.
func pastEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	next := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset")
	if !next.IsValid() || next.IsNil() {
		return 0
	}
	return next.Elem().Int()
}
