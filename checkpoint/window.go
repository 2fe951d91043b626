package checkpoint

import (
	"cmp"
	"slices"
)

// window is the arithmetic of one partition: what is begun, finished and saved.
// Its offsets are negative while unknown.
type window struct {
	next      int64      // the lowest offset that may be begun
	pending   []record   // from the first unfinished record on, by offset
	watermark Checkpoint // the end of the unbroken finished prefix
	unsaved   int        // records of that prefix that no commit covers yet
	saved     int64      // the offset that the store is known to hold
}

type record struct {
	offset   int64
	finished bool
	metadata string
}

func newWindow(start int64) window {
	return window{next: start, watermark: Checkpoint{Offset: start}, saved: start}
}

func (w *window) uncommitted() int { return w.unsaved + len(w.pending) }

func (w *window) dirty() bool { return w.watermark.Offset > w.saved }

func (w *window) begin(offset int64) {
	w.pending = append(w.pending, record{offset: offset})
	w.next = offset + 1
}

// finish looks only at offsets that were begun, so gaps between them hold nothing back.
func (w *window) finish(offset int64, metadata string) {
	i, begun := slices.BinarySearchFunc(w.pending, offset, func(r record, offset int64) int { return cmp.Compare(r.offset, offset) })
	if !begun || w.pending[i].finished {
		return
	}
	w.pending[i] = record{offset, true, metadata}
	for len(w.pending) > 0 && w.pending[0].finished {
		w.watermark = Checkpoint{w.pending[0].offset + 1, w.pending[0].metadata}
		w.pending = w.pending[1:]
		w.unsaved++
	}
}
