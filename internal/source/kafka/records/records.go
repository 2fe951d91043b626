// Package records fetches raw record batches and reads them, in all three of
// Kafka's formats. A batch is decompressed as a stream, and only as far as it is
// needed, so memory does not depend on what the records hold.
package records

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
)

// Record is one entry of a log.
type Record struct {
	Offset     int64
	Time       time.Time         // zero when it has none
	Key, Value []byte            // nil for null. Set by All and Deliverable
	Headers    map[string]string // those that a Scanner was asked for

	Producer      int64
	Transactional bool
	Control       bool
}

// Types of control record.
const (
	AbortMarker  = 0
	CommitMarker = 1
)

// IsMarker reports whether the record is a transaction marker of the given type.
func (r *Record) IsMarker(markerType uint16) bool {
	return r.Control && len(r.Key) >= 4 && binary.BigEndian.Uint16(r.Key[2:]) == markerType
}

// Reply is one partition's part of a Fetch reply: whole batches with valid checksums.
type Reply struct {
	HighWatermark int64

	batches []batch
}

// newReply fails only if the first batch is corrupt. A later one ends the reply
// early, and is reported by the Fetch that starts there.
func newReply(p *kmsg.FetchResponseTopicPartition) (*Reply, error) {
	batches, err := splitBatches(p.RecordBatches)
	if err != nil && len(batches) == 0 {
		return nil, undecodable(err)
	}
	markAborted(batches, p.AbortedTransactions)
	return &Reply{HighWatermark: p.HighWatermark, batches: batches}, nil
}

func undecodable(err error) error { return fmt.Errorf("%w: %w", conn.ErrUndecodable, err) }

// markAborted flags the batches of aborted transactions. The broker lists those
// only for read_committed, so other consumers are handed their records too.
func markAborted(batches []batch, list []kmsg.FetchResponseTopicPartitionAbortedTransaction) {
	if len(list) == 0 {
		return
	}
	slices.SortFunc(list, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborted := map[int64]bool{}
	for i := range batches {
		b := &batches[i]
		for ; len(list) > 0 && list[0].FirstOffset <= b.lastOffset; list = list[1:] {
			aborted[list[0].ProducerID] = true
		}
		if b.isMarker(AbortMarker) {
			delete(aborted, b.producer)
		}
		b.aborted = b.transactional && aborted[b.producer]
	}
}

// Batches returns how many whole batches came.
func (r *Reply) Batches() int { return len(r.batches) }

// NextOffset is where to fetch after this reply, and 0 when no whole batch came.
// It also steps over the empty batches that compaction leaves.
func (r *Reply) NextOffset() int64 {
	if len(r.batches) == 0 {
		return 0
	}
	return r.batches[len(r.batches)-1].lastOffset + 1
}

// MarkerTime returns the timestamp of the first marker after an offset that ends
// a transaction of the producer.
func (r *Reply) MarkerTime(producer, after int64) (at time.Time, found bool) {
	for i := range r.batches {
		if b := &r.batches[i]; b.producer == producer && b.lastOffset > after && (b.isMarker(CommitMarker) || b.isMarker(AbortMarker)) {
			return timestamp(b.maxTimestamp), true
		}
	}
	return time.Time{}, false
}

// All yields every record with its key and value, markers and aborted records
// too. The first batch may start before the offset that was asked for. The record
// and its bytes are reused, so copy what must last. A batch that cannot be read
// yields an error and no record, and the next batch follows.
func (r *Reply) All() iter.Seq2[*Record, error] {
	return r.records(func(*batch) bool { return true })
}

// Deliverable is like All, but yields only what a consumer is handed.
func (r *Reply) Deliverable() iter.Seq2[*Record, error] { return r.records((*batch).deliverable) }

func (r *Reply) records(wanted func(*batch) bool) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var d decoder
		defer d.close()
		for i := range r.batches {
			if !wanted(&r.batches[i]) {
				continue
			}
			for d.open(&r.batches[i]); d.next() && d.readKeyAndValue(); {
				if !yield(&d.record, nil) {
					return
				}
			}
			if err := d.err(); err != nil && !yield(nil, err) {
				return
			}
		}
	}
}

// timestamp is zero for Kafka's -1, which means that there is none.
func timestamp(millis int64) time.Time {
	if millis < 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
