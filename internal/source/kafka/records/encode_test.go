package records

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// compressor is one way that clients compress a batch.
type compressor struct {
	codec    int16
	compress func([]byte) []byte
}

var plain = compressor{codecNone, func(raw []byte) []byte { return raw }}

var compressors = map[string]compressor{
	"none":   plain,
	"gzip":   {codecGzip, through(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })},
	"snappy": {codecSnappy, func(raw []byte) []byte { return snappy.Encode(nil, raw) }},
	"Java's snappy": {codecSnappy, func(raw []byte) []byte {
		framed := []byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01")
		for block := range slices.Chunk(raw, 1000) {
			framed = kbin.AppendBytes(framed, snappy.Encode(nil, block))
		}
		return framed
	}},
	"lz4 as Java writes it": {codecLZ4, through(func(w io.Writer) io.WriteCloser {
		z := lz4.NewWriter(w)
		_ = z.Apply(lz4.ChecksumOption(false), lz4.BlockSizeOption(lz4.Block64Kb))
		return z
	})},
	"lz4": {codecLZ4, through(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) })},
	"zstd": {codecZstd, through(func(w io.Writer) io.WriteCloser {
		encoder, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return encoder
	})},
}

func through(newWriter func(io.Writer) io.WriteCloser) func([]byte) []byte {
	return func(raw []byte) []byte {
		var out bytes.Buffer
		w := newWriter(&out)
		_, _ = w.Write(raw)
		_ = w.Close()
		return out.Bytes()
	}
}

// encodeBatch fills in the header's count, length and checksum.
func encodeBatch(header kmsg.RecordBatch, c compressor, records ...kmsg.Record) []byte {
	var payload []byte
	for _, r := range records {
		r.Length = int32(len(r.AppendTo(nil)) - 1) // a length of 0 takes one byte
		payload = r.AppendTo(payload)
	}
	header.Magic, header.Attributes, header.NumRecords, header.Records = 2, header.Attributes|c.codec, int32(len(records)), c.compress(payload)
	return seal(header.AppendTo(nil))
}

// seal gives a batch or a message its right length and checksum.
func seal(raw []byte) []byte {
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-lengthEnd))
	if raw[magicAt] == 2 {
		binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], castagnoli))
	} else {
		binary.BigEndian.PutUint32(raw[12:], crc32.ChecksumIEEE(raw[16:]))
	}
	return raw
}

func encodeMessage(magic, attributes int8, offset, millis int64, value []byte) []byte {
	if magic == 0 {
		return seal((&kmsg.MessageV0{Offset: offset, Attributes: attributes, Value: value}).AppendTo(nil))
	}
	return seal((&kmsg.MessageV1{Offset: offset, Magic: 1, Attributes: attributes, Timestamp: millis, Value: value}).AppendTo(nil))
}

func valueAt(offset int64) []byte { return bytes.Repeat([]byte{byte(offset)}, 1500) }

// tenRecords encodes offsets 100 to 109, each stamped with 1000 times its offset.
func tenRecords(magic int8, c compressor) []byte {
	var records []kmsg.Record
	var messages []byte
	for i := range int64(10) {
		offset := 100 + i
		records = append(records, kmsg.Record{OffsetDelta: int32(i), TimestampDelta64: 1000 * i, Value: valueAt(offset), Headers: []kmsg.Header{
			{Key: "id", Value: []byte("replaced")}, {Key: "no", Value: []byte("secret")}, {Key: "id", Value: valueAt(offset)},
		}})
		inner := offset
		if magic == 1 && c.codec != codecNone {
			inner = i
		}
		messages = append(messages, encodeMessage(min(magic, 1), 0, inner, 1000*offset, valueAt(offset))...)
	}
	switch {
	case magic == 2:
		return encodeBatch(kmsg.RecordBatch{FirstOffset: 100, LastOffsetDelta: 9, FirstTimestamp: 100_000, MaxTimestamp: 109_000}, c, records...)
	case c.codec == codecNone:
		return messages
	}
	compressed := c.compress(messages)
	if magic == 0 && c.codec == codecLZ4 {
		compressed[6] += 77 // Kafka's wrong checksum
	}
	return encodeMessage(magic, int8(c.codec), 109, 109_000, compressed)
}

func replyOf(t *testing.T, batches ...[]byte) *Reply {
	t.Helper()
	reply, err := newReply(&kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(batches...)})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}
