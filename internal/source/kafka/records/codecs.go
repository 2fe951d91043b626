package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
)

const (
	codecNone = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

// maxZstdWindow is the window that zstd's highest level, 22, asks for.
const maxZstdWindow = 128 << 20

var (
	gzipReaders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	snappyReaders = sync.Pool{New: func() any { return new(snappyReader) }}
	lz4Readers    = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
	zstdReaders   = sync.Pool{New: func() any {
		// With a concurrency of 1 it starts no goroutine and decodes no block ahead.
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxZstdWindow)) // the options are valid
		return r
	}}

	// xerialMagic starts the framing that Java's snappy library adds.
	xerialMagic = []byte("\x82SNAPPY\x00")
)

// decompress returns a reader of the batch's records. Call release, unless it is nil, when done.
func decompress(b *batch) (_ io.Reader, release func(), _ error) {
	compressed := bytes.NewReader(b.payload)
	switch b.codec {
	case codecGzip:
		r := gzipReaders.Get().(*gzip.Reader)
		return r, func() { compressed.Reset(nil); gzipReaders.Put(r) }, r.Reset(compressed)
	case codecSnappy:
		r := snappyReaders.Get().(*snappyReader)
		r.reset(b.payload)
		return r, func() { r.reset(nil); snappyReaders.Put(r) }, nil
	case codecLZ4:
		if b.magic == 0 {
			compressed.Reset(repairLZ4Header(b.payload))
		}
		r := lz4Readers.Get().(*lz4.Reader)
		r.Reset(compressed)
		return r, func() { r.Reset(nil); lz4Readers.Put(r) }, nil
	case codecZstd:
		r := zstdReaders.Get().(*zstd.Decoder)
		return r, func() { _ = r.Reset(nil); zstdReaders.Put(r) }, r.Reset(compressed)
	}
	return nil, nil, fmt.Errorf("its compression codec, %d, is unknown", b.codec)
}

// repairLZ4Header gives the frame a standard descriptor, since Kafka computed its checksum
// wrongly in format 0. The message's own checksum has already vouched for the bytes.
func repairLZ4Header(frame []byte) []byte {
	const flagsAt, end, hasContentChecksum = 4, 7, 0x04
	if len(frame) < end {
		return frame
	}
	descriptor := []byte{0x60, 0x70, 0x73} // independent blocks; of up to 4 MiB; the checksum of those two bytes
	if frame[flagsAt]&hasContentChecksum != 0 {
		descriptor = []byte{0x64, 0x70, 0xb9}
	}
	return slices.Concat(frame[:flagsAt], descriptor, frame[end:])
}

// snappyReader decodes a block at a time. Java frames many small blocks, while
// other clients write the whole batch as one.
type snappyReader struct {
	compressed    kbin.Reader
	framed        bool
	block, unread []byte
}

func (r *snappyReader) reset(payload []byte) {
	*r = snappyReader{compressed: kbin.Reader{Src: payload}, framed: bytes.HasPrefix(payload, xerialMagic), block: r.block}
	if r.framed {
		r.compressed.Span(len(xerialMagic) + 8) // and two version numbers
	}
}

func (r *snappyReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *snappyReader) nextBlock() error {
	size := len(r.compressed.Src)
	if size == 0 {
		return io.EOF
	}
	if r.framed {
		size = int(r.compressed.Int32())
	}
	block := r.compressed.Span(size)
	const maxRatio = 22 // snappy's best is 64 bytes from 3
	switch decoded, err := snappy.DecodedLen(block); {
	case err != nil:
		return err
	case decoded > MaxBatchBytes:
		return errTooLarge
	case decoded > maxRatio*len(block):
		return errors.New("a snappy block claims more bytes than it can hold")
	}
	var err error
	r.block, err = snappy.Decode(r.block[:cap(r.block)], block)
	r.unread = r.block
	return err
}
