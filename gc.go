package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The live heap swells during a cycle, so a goal that follows it is highest just when memory peaks.
// This one follows its mean, which lowers the peak at the price of more collections.
const (
	roomParts = 8        // the heap may grow to an eighth above its mean
	leastStep = 20 << 20 // and by this much, however large it is just now
)

// recentHeaps has the live heap after each of the last collections, which span a few cycles.
type recentHeaps [8]uint64

// paceGC sets the percentage now, and again after each collection.
func paceGC(recent recentHeaps) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := live[0].Value.Uint64() + 1
	copy(recent[1:], recent[:])
	recent[0] = heap

	var mean uint64
	for _, size := range recent {
		mean += size / uint64(len(recent))
	}
	step := max(leastStep, (max(heap, mean)-mean)/2) // a heap that grows fast, as at the start, takes longer steps
	goal := max(mean+mean/roomParts, heap+step)
	debug.SetGCPercent(int(min(100*(goal-heap)/heap+1, 100)))
	runtime.AddCleanup(new(*byte), paceGC, recent)
}
