package web

import (
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/report"
)

// segment is one stretch of a partition's log.
type segment struct {
	Kind, Meaning string
	Offsets       int64
	X, Width      string // as percentages
}

// picture divides the log at start, commit, stable and end. Each stretch gets
// a least width, or ten waiting records after a billion done would not show.
func picture(p *report.Partition) []segment {
	const leastPercent = 4.0
	if p.Stable == nil || p.End == nil {
		return nil
	}
	end := *p.End
	var start int64
	if p.Start != nil {
		start = min(*p.Start, end)
	}
	commit := end - *p.Lag // without a commit, where the group would begin
	passed := segment{Kind: "idle", Meaning: "before the group's starting point"}
	if p.Commit != nil {
		commit, passed = *p.Commit, segment{Kind: "done", Meaning: "checkpointed"}
	}
	resume := min(max(commit, start), end)
	stable := min(max(*p.Stable, resume), end)
	passed.Offsets = resume - start
	waiting := segment{Kind: "waiting", Meaning: "waiting", Offsets: stable - resume}
	if *p.Window == 0 {
		waiting.Kind, waiting.Meaning = "idle", "with nothing to deliver"
	}

	segments := slices.DeleteFunc([]segment{
		{Kind: "lost", Meaning: "deleted before they were checkpointed", Offsets: start - commit},
		passed,
		waiting,
		{Kind: "open", Meaning: "held by an open transaction", Offsets: end - stable},
		{Kind: "ahead", Meaning: "past the end, to be skipped", Offsets: commit - end},
	}, func(s segment) bool { return s.Offsets <= 0 })

	var total, x float64
	for _, s := range segments {
		total += float64(s.Offsets)
	}
	for i := range segments {
		s := &segments[i]
		width := leastPercent + (100-leastPercent*float64(len(segments)))*float64(s.Offsets)/total
		s.X, s.Width = fmt.Sprintf("%.2f%%", x), fmt.Sprintf("%.2f%%", width)
		s.Meaning = words.Count(s.Offsets) + " " + s.Meaning
		x += width
	}
	return segments
}
