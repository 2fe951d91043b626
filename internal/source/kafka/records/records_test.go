package records

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

func TestEveryFormatAndCodec(t *testing.T) {
	for magic := range int8(3) {
		for name, c := range compressors {
			t.Run(fmt.Sprint(magic, " ", name), func(t *testing.T) {
				stamp := func(offset int64) time.Time {
					if magic == 0 {
						return time.Time{}
					}
					return time.UnixMilli(1000 * offset)
				}
				raw := tenRecords(magic, c)
				reply, next := replyOf(t, raw, raw[:20]), int64(100) // the broker cut the last batch off
				for r, err := range reply.All() {
					if err != nil || r.Offset != next || !r.Time.Equal(stamp(next)) || r.Key != nil || !bytes.Equal(r.Value, valueAt(next)) {
						t.Fatalf("at offset %d: %v, %.60v", next, err, fmt.Sprint(r))
					}
					next++
				}
				if next != 110 || reply.NextOffset() != 110 {
					t.Errorf("read to %d, and the next offset is %d", next, reply.NextOffset())
				}

				scanner := reply.Scan([]string{"id"})
				defer scanner.Close()
				for _, from := range []int64{101, 104, 104, 109} {
					var headers map[string]string
					if magic == 2 {
						headers = map[string]string{"id": string(valueAt(from)[:lag.MaxHeaderBytes])}
					}
					r, err := scanner.First(from)
					if err != nil || r.Offset != from || !r.Time.Equal(stamp(from)) || !scanner.Previous().Equal(stamp(from-1)) || !maps.Equal(r.Headers, headers) {
						t.Fatalf("from %d: %v, %+v after %v", from, err, r, scanner.Previous())
					}
				}
				if r, err := scanner.First(110); r != nil || err != nil {
					t.Errorf("past the end: %+v, %v", r, err)
				}
			})
		}
	}
}

func TestHeaderIsUsedOnlyWhereItProvesTheTimestamp(t *testing.T) {
	pair := func(first, second int64) []kmsg.Record {
		return []kmsg.Record{{TimestampDelta64: first}, {OffsetDelta: 1, TimestampDelta64: second}}
	}
	for name, c := range map[string]struct {
		header               kmsg.RecordBatch
		records              []kmsg.Record
		from, offset, millis int64
		decompresses         bool
	}{
		"one record":               {kmsg.RecordBatch{FirstTimestamp: 5, MaxTimestamp: 5}, []kmsg.Record{{}}, 0, 0, 5, false},
		"the broker's time":        {kmsg.RecordBatch{Attributes: logAppendTimeBit, LastOffsetDelta: 1, FirstTimestamp: 5, MaxTimestamp: 9}, pair(0, 1), 1, 1, 9, false},
		"the first is the newest":  {kmsg.RecordBatch{LastOffsetDelta: 1, FirstTimestamp: 5, MaxTimestamp: 5}, pair(0, -3), 0, 0, 5, false},
		"the second is older":      {kmsg.RecordBatch{LastOffsetDelta: 1, FirstTimestamp: 5, MaxTimestamp: 5}, pair(0, -3), 1, 1, 2, true},
		"the base is the lowest":   {kmsg.RecordBatch{LastOffsetDelta: 1, FirstTimestamp: 5, MaxTimestamp: 8}, pair(3, 0), 0, 0, 8, true},
		"a delete horizon and gap": {kmsg.RecordBatch{Attributes: deleteHorizonBit, LastOffsetDelta: 999, FirstTimestamp: 900, MaxTimestamp: 7}, []kmsg.Record{{OffsetDelta: 990, TimestampDelta64: -893}}, 0, 990, 7, true},
	} {
		reply := replyOf(t, encodeBatch(c.header, compressors["zstd"], c.records...))
		scanner := reply.Scan(nil)
		r, err := scanner.First(c.from)
		if err != nil || r.Offset != c.offset || r.Time.UnixMilli() != c.millis || (scanner.Decompressed() > 0) != c.decompresses || reply.NextOffset() != int64(c.header.LastOffsetDelta)+1 {
			t.Errorf("%s: %v, %+v, decompressed %d bytes", name, err, r, scanner.Decompressed())
		}
		scanner.Close()
	}
}

func TestAbortedRecordsMarkersAndEmptyBatchesAreNotDelivered(t *testing.T) {
	data := func(offset, producer int64) []byte {
		return encodeBatch(kmsg.RecordBatch{FirstOffset: offset, Attributes: transactionalBit, ProducerID: producer}, plain, kmsg.Record{})
	}
	marker := func(offset, producer int64, markerType byte) []byte {
		header := kmsg.RecordBatch{FirstOffset: offset, Attributes: transactionalBit | controlBit, ProducerID: producer, MaxTimestamp: offset}
		return encodeBatch(header, plain, kmsg.Record{Key: []byte{0, 0, 0, markerType}})
	}
	reply, err := newReply(&kmsg.FetchResponseTopicPartition{
		AbortedTransactions: []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 7, FirstOffset: 6}, {ProducerID: 7, FirstOffset: 0}},
		RecordBatches: slices.Concat(data(0, 7), data(1, 8), marker(2, 7, AbortMarker), data(3, 7), marker(4, 7, CommitMarker), marker(5, 8, CommitMarker),
			data(6, 7), encodeBatch(kmsg.RecordBatch{FirstOffset: 7, LastOffsetDelta: 2}, plain)),
	})
	if err != nil {
		t.Fatal(err)
	}
	var offsets []int64
	for r := range reply.Deliverable() {
		offsets = append(offsets, r.Offset)
	}
	if !slices.Equal(offsets, []int64{1, 3}) || reply.NextOffset() != 10 {
		t.Errorf("delivered %v, and the next offset is %d", offsets, reply.NextOffset())
	}
	if at, _ := reply.MarkerTime(7, 3); at.UnixMilli() != 4 {
		t.Errorf("offset 3 was decided by the marker at %d", at.UnixMilli())
	}
}

func TestHugeRecordIsSkippedWithoutBeingHeld(t *testing.T) {
	batchOf := func(offset int64, size int) []byte {
		header := kmsg.RecordBatch{FirstOffset: offset, LastOffsetDelta: 1, MaxTimestamp: 1}
		return encodeBatch(header, compressors["zstd"], kmsg.Record{Value: make([]byte, size)}, kmsg.Record{OffsetDelta: 1, TimestampDelta64: 1})
	}
	scanner := replyOf(t, batchOf(0, MaxBatchBytes), batchOf(2, MaxBatchBytes/2)).Scan(nil)
	defer scanner.Close()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := scanner.First(1); !errors.Is(err, errTooLarge) || !errors.Is(err, conn.ErrUndecodable) {
		t.Errorf("past the limit: %v", err)
	}
	if r, err := scanner.First(3); err != nil || r.Offset != 3 || r.Time.UnixMilli() != 1 {
		t.Errorf("within the limit: %+v, %v", r, err)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 12<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestCorruptBatchEndsTheReply(t *testing.T) {
	for magic := range int8(3) {
		corrupt := tenRecords(magic, compressors["gzip"])
		corrupt[len(corrupt)-1]++
		if _, err := newReply(&kmsg.FetchResponseTopicPartition{RecordBatches: corrupt}); !errors.Is(err, errChecksum) {
			t.Errorf("format %d, first: %v", magic, err)
		}
		if next := replyOf(t, encodeMessage(1, 0, 99, 0, nil), corrupt).NextOffset(); next != 100 {
			t.Errorf("format %d, second: the next offset is %d", magic, next)
		}
	}
}

// FuzzBatches demands that the scanner and the full reading agree, and never panic.
func FuzzBatches(f *testing.F) {
	for magic := range int8(3) {
		for _, c := range compressors {
			f.Add(tenRecords(magic, c), int64(104), true)
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte, from int64, reseal bool) {
		if raw = bytes.Clone(raw); reseal && len(raw) > 21 {
			seal(raw) // or the checksum would stop nearly every mutation
		}
		reply, err := newReply(&kmsg.FetchResponseTopicPartition{RecordBatches: raw})
		if err != nil {
			return
		}
		scanner := reply.Scan([]string{"id"})
		defer scanner.Close()
		first, scanErr := scanner.First(from)
		if first != nil && (first.Offset < from || first.Offset >= reply.NextOffset() || len(first.Headers["id"]) > lag.MaxHeaderBytes) {
			t.Fatalf("from %d, before %d: %+v", from, reply.NextOffset(), first)
		}
		for r, err := range reply.Deliverable() {
			if err != nil || scanErr != nil {
				return
			}
			if r.Offset >= from && reply.batches[0].lastOffset >= from {
				if first == nil || first.Offset != r.Offset || !first.Time.Equal(r.Time) {
					t.Fatalf("the scanner found %+v, not offset %d at %v", first, r.Offset, r.Time)
				}
				return
			}
		}
	})
}
