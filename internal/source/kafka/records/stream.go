package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// MaxBatchBytes is how far into a batch lagwatch reads, once it is decompressed.
const MaxBatchBytes = 64 << 20

var (
	errTooLarge = fmt.Errorf("it decompresses to more than %d MiB", MaxBatchBytes>>20)

	chunks = sync.Pool{New: func() any { return new([4 << 10]byte) }}
)

// stream reads a batch's payload, and decompresses it a chunk at a time. After an
// error every method does nothing, so a caller checks err once, at the end.
type stream struct {
	position     int64
	err          error
	decompressed int64 // in all batches so far

	unread  []byte
	source  io.Reader // nil when the payload is not compressed
	release func()
	chunk   *[4 << 10]byte
}

func (s *stream) open(b *batch) {
	s.close()
	*s = stream{decompressed: s.decompressed}
	if b.codec == codecNone {
		s.unread = b.payload
		return
	}
	s.chunk = chunks.Get().(*[4 << 10]byte)
	s.source, s.release, s.err = decompress(b)
}

func (s *stream) close() {
	if s.release != nil {
		s.release()
	}
	if s.chunk != nil {
		chunks.Put(s.chunk)
	}
	s.release, s.chunk, s.source, s.unread = nil, nil, nil, nil
}

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// atEnd reports whether no more can be read. If it is false, unread is not empty.
func (s *stream) atEnd() bool {
	for s.err == nil && len(s.unread) == 0 && s.source != nil {
		if s.position >= MaxBatchBytes {
			s.fail(errTooLarge)
			break
		}
		n, err := s.source.Read(s.chunk[:])
		s.unread, s.decompressed = s.chunk[:n], s.decompressed+int64(n)
		if errors.Is(err, io.EOF) {
			s.source = nil
		} else if err != nil {
			s.fail(err)
		}
	}
	return s.err != nil || len(s.unread) == 0
}

// take returns the next bytes, from 1 to n of them, or none on an error.
func (s *stream) take(n int64) []byte {
	if s.source != nil && n > MaxBatchBytes-s.position {
		s.fail(errTooLarge)
	}
	if s.atEnd() {
		s.fail(io.ErrUnexpectedEOF)
		return nil
	}
	n = min(n, int64(len(s.unread)))
	taken := s.unread[:n]
	s.unread, s.position = s.unread[n:], s.position+n
	return taken
}

func (s *stream) skip(n int64) {
	for n > 0 && s.err == nil {
		n -= int64(len(s.take(n)))
	}
}

// bytes returns the next n bytes, in buffer unless the payload itself holds them.
// The buffer grows only as bytes arrive, so a false length allocates nothing.
func (s *stream) bytes(n int64, buffer *[]byte) []byte {
	switch {
	case n == 0:
		return []byte{}
	case s.chunk == nil && n <= int64(len(s.unread)):
		return s.take(n)
	}
	for *buffer = (*buffer)[:0]; int64(len(*buffer)) < n && s.err == nil; {
		*buffer = append(*buffer, s.take(n-int64(len(*buffer)))...)
	}
	return *buffer
}

// ReadByte implements io.ByteReader.
func (s *stream) ReadByte() (byte, error) {
	if b := s.take(1); len(b) == 1 {
		return b[0], nil
	}
	return 0, s.err
}

func (s *stream) varint() int64 {
	if value, n := binary.Varint(s.unread); n > 0 && s.err == nil {
		s.unread, s.position = s.unread[n:], s.position+int64(n)
		return value
	}
	value, err := binary.ReadVarint(s) // it spans two chunks, or is invalid
	s.fail(err)
	return value
}

func (s *stream) bigEndian(size int) (value int64) {
	for range size {
		b, _ := s.ReadByte() // s.err keeps the error
		value = value<<8 | int64(b)
	}
	return value
}
