package lag

import (
	"slices"
	"time"
)

// Gaps finds the period of a slow committer in the times of its commits, for a source that
// has a history of them. Use one for each group and topic. The zero value is ready.
type Gaps struct {
	longest [6]struct{ end, length int64 } // in milliseconds
}

// Add notes the Unix milliseconds of two successive commits that moved one partition forward.
func (g *Gaps) Add(from, to int64) {
	const remembered = 30 // a gap is forgotten after this many times its own length
	length, shortest := to-from, 0
	if from <= 0 || length <= 0 {
		return
	}
	for i := range g.longest {
		gap := &g.longest[i]
		if overlap := min(to, gap.end) - max(from, gap.end-gap.length); 2*overlap > min(length, gap.length) {
			// Another partition's view of the same gap, unless that partition was merely quiet.
			if length > gap.length && length < 2*gap.length {
				gap.end, gap.length = to, length
			}
			return
		}
		if to-gap.end > remembered*gap.length {
			gap.length = 0
		}
		if gap.length < g.longest[shortest].length {
			shortest = i
		}
	}
	if length >= g.longest[shortest].length {
		g.longest[shortest].end, g.longest[shortest].length = to, length
	}
}

// Period is the longest gap that came three times with about the same length, or 0. Commit
// times do not show whether work waited in a gap, so only a regular one counts as a habit.
func (g *Gaps) Period() time.Duration {
	var lengths [len(g.longest)]int64
	for i, gap := range g.longest {
		lengths[i] = gap.length
	}
	slices.Sort(lengths[:])
	for i := len(lengths) - 1; i >= 2; i-- {
		if lengths[i] <= lengths[i-2]+lengths[i-2]/5 {
			return time.Duration(lengths[i-1]) * time.Millisecond
		}
	}
	return 0
}
