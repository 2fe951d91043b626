// Package packed keeps a slice of structs in about a quarter of its size, and with nothing
// for the garbage collector to scan. It suits what lagwatch keeps for each partition of each
// group: numbers that are mostly close to those of the partition before.
package packed

import (
	"slices"
	"sync"
)

// Layout lists the fields of a T. The one list serves to pack and to unpack, so they cannot
// disagree. A row may take up to 32 numbers.
type Layout[T any] interface {
	Fields(c *Cursor, row *T)
}

// Slice is a packed []T. The zero value is empty.
type Slice[T any, L Layout[T]] struct {
	length     int
	changes    []byte
	references []any
}

// workspace is pooled, because a Cursor that is given to a Layout escapes to the heap.
type workspace struct {
	Cursor
	buffer []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Len is the number of rows.
func (s *Slice[T, L]) Len() int { return s.length }

// Pack replaces the content, in place where there is room.
func (s *Slice[T, L]) Pack(rows []T) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.Cursor = Cursor{packing: true, references: s.references[:0]}
	var layout L
	var rowCoder coder
	changes := w.buffer[:0]
	for i := range rows {
		w.field = 0
		layout.Fields(&w.Cursor, &rows[i])
		changes = rowCoder.appendRow(changes, w.numbers[:w.field])
	}
	if w.buffer = changes; cap(s.changes) < len(changes) {
		s.changes = nil // append would leave it up to half empty
	}
	s.length, s.changes, s.references = len(rows), append(s.changes[:0], changes...), w.references
}

// Unpack returns the rows, in the memory of reuse if that is large enough.
func (s *Slice[T, L]) Unpack(reuse []T) []T {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.Cursor = Cursor{references: s.references}
	var layout L
	var rowCoder coder
	rows, changes := slices.Grow(reuse[:0], s.length)[:s.length], s.changes
	clear(rows)
	for i := range rows {
		w.field, changes = 0, rowCoder.readRow(changes, &w.numbers)
		layout.Fields(&w.Cursor, &rows[i])
	}
	return rows
}
