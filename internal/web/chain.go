package web

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/internal/report"
)

const hopsShown = 4 // of each step

// Steps has the group's chain as columns, in the order of flow. A crowded column shows its worst stages.
func (v *groupView) Steps() (steps []shortList[report.Hop]) {
	for rest := v.Group.Chain; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Step == rest[0].Step {
			end++
		}
		hops := slices.Clone(rest[:end])
		if len(hops) > hopsShown {
			slices.SortStableFunc(hops, func(a, b report.Hop) int { return cmp.Compare(urgency(b), urgency(a)) })
		}
		steps, rest = append(steps, shorten(hops, v.shown(len(hops), hopsShown))), rest[end:]
	}
	return steps
}

// urgency is coarse, so that stages keep their places from one refresh to the next.
func urgency(h report.Hop) int {
	switch {
	case h.AtFault:
		return 2
	case h.Delay == nil:
		return 1
	}
	return 0
}
