package store

import (
	"encoding/binary"
	"math"

	"github.com/lagwatch/lagwatch/lag"
)

// A link copies between the format's types and the working structs, in one direction. Each type of the
// format lists its fields once, in its method link. That list serves to save and to load, so the two cannot disagree.
type link struct {
	saving bool

	// These belong to the table under way. Tables do not nest.
	above   []int64 // the row before, by column
	column  int     // the next one
	rows    int     // when saving
	hasMore bool    // when loading: some column had a value for this row

	// These are reused, since a save's garbage would raise the peak of memory.
	unpacked []lag.Clock
	points   []lag.Point
	columns  []byte // the room for one line's columns
}

// newColumn has room for a table's rows, unless their differences are large.
func (l *link) newColumn() column {
	size := 4*l.rows + binary.MaxVarintLen64
	if cap(l.columns)-len(l.columns) < size {
		l.columns = make([]byte, 0, 2*cap(l.columns)+size)
	}
	start := len(l.columns)
	l.columns = l.columns[:start+size]
	return l.columns[start : start : start+size]
}

// keep links one field.
func keep[T any](l *link, stored, working *T) {
	if l.saving {
		*stored = *working
	} else {
		*working = *stored
	}
}

// keepEach links a short slice of structs.
func keepEach[S, W any](l *link, stored *[]S, working *[]W, linkOne func(*S, *link, *W)) {
	switch {
	case l.saving && len(*working) > 0:
		*stored = make([]S, len(*working))
	case !l.saving && len(*stored) > 0:
		*working = make([]W, len(*stored))
	}
	for i := range *stored {
		linkOne(&(*stored)[i], l, &(*working)[i])
	}
}

// A column holds one field of all the rows of a table, each as a varint of its difference from
// the row before. That is several times smaller and faster than an object for each row.
type column []byte

// keepRows links a long slice of structs to a table. linkRow gives each field to its column, by a cell function.
func keepRows[W any](l *link, working *[]W, linkRow func(*link, *W)) {
	l.above, l.rows = l.above[:0], len(*working)
	if l.saving {
		for i := range *working {
			l.column = 0
			linkRow(l, &(*working)[i])
		}
		return
	}
	for row, zero := new(W), *new(W); ; *row = zero {
		l.column, l.hasMore = 0, false
		if linkRow(l, row); !l.hasMore {
			return
		}
		*working = append(*working, *row)
	}
}

// cell links an integer to its column. A column that the file lacks loads as 0.
func cell[N ~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](l *link, c *column, working *N) {
	if l.column == len(l.above) {
		if l.above = append(l.above, 0); l.saving {
			*c = l.newColumn()
		}
	}
	above := &l.above[l.column]
	if l.column++; l.saving {
		*c, *above = binary.AppendVarint(*c, int64(*working)-*above), int64(*working)
	} else if difference, size := binary.Varint(*c); size > 0 {
		*c, *above, l.hasMore = (*c)[size:], *above+difference, true
		*working = N(*above)
	}
}

func boolCell(l *link, c *column, working *bool) {
	var n uint8
	if *working {
		n = 1
	}
	if cell(l, c, &n); !l.saving {
		*working = n != 0
	}
}

func floatCell(l *link, c *column, working *float32) {
	bits := math.Float32bits(*working)
	if cell(l, c, &bits); !l.saving {
		*working = math.Float32frombits(bits)
	}
}
