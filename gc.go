package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
)

// The live heap swells during a cycle, and its largest size sets the peak of memory. So the heap may
// always grow to that size and some room, which spares the collections that a goal by percentage adds in between.
// That room is half of a small heap, and a tenth of a large one.
const leastRoom, usualRoom = 12 << 20, 48 << 20

// recentHeaps has the live heap after each of the last collections, which span a few cycles.
type recentHeaps [8]uint64

// paceGC sets the percentage now, and again after each collection.
func paceGC(recent recentHeaps) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := live[0].Value.Uint64() + 1
	copy(recent[1:], recent[:])
	recent[0] = heap

	largest := slices.Max(recent[:])
	goal := largest + max(leastRoom, min(largest/2, usualRoom), largest/10)
	debug.SetGCPercent(int(min(100*(goal-heap)/heap, 100)))
	runtime.AddCleanup(new(*byte), paceGC, recent)
}
