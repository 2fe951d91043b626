package report

import (
	"fmt"
	"maps"
	"slices"
)

// explain writes why a group is not ok. For one that is, it writes only what
// the table cannot show: notes, and the headers that the config asks for.
func explain(out *terminal, g *Group) {
	if len(g.Topics) == 0 && len(g.Reasons) > 0 {
		out.blankLine()
		out.paragraph("", Text(g.Name))
		out.paragraph(bullet(g.Verdict), Text(g.Reasons[0].Text))
	}
	for i := range g.Topics {
		t := &g.Topics[i]
		notes := t.Notes()
		reasons := slices.DeleteFunc(slices.Clone(g.Reasons), func(r Reason) bool { return r.Topic != t.Name })
		partitions := noteworthy(t, reasons)
		if len(reasons)+len(notes)+len(partitions) == 0 {
			continue
		}
		title := Text(g.Name) + " on " + Text(t.Name)
		if membership := g.Membership(); membership != "" {
			title += " (" + membership + ")"
		}
		out.blankLine()
		out.paragraph("", title)
		for _, r := range reasons {
			out.paragraph(bullet(r.Verdict), Text(r.Text))
		}
		for _, note := range notes {
			out.paragraph("  note: ", note)
		}
		for _, p := range partitions {
			explainPartition(out, p)
		}
	}
}

func bullet(v Verdict) string { return "  " + string(v) + ": " }

// noteworthy has the partitions that the reasons name. A poison record holds
// up one partition long before any threshold, so those with headers to show follow.
func noteworthy(t *Topic, reasons []Reason) []*Partition {
	const mostForHeaders = 3
	var named, withHeaders []*Partition
	for _, r := range reasons {
		if r.Partition != nil && !slices.Contains(named, &t.Partitions[*r.Partition]) {
			named = append(named, &t.Partitions[*r.Partition])
		}
	}
	for _, p := range t.WorstPartitions(nil) {
		if p.First != nil && len(p.First.Headers) > 0 && !slices.Contains(named, p) && len(withHeaders) < mostForHeaders {
			withHeaders = append(withHeaders, p)
		}
	}
	return append(named, withHeaders...)
}

func explainPartition(out *terminal, p *Partition) {
	line := "no commit"
	if p.Commit != nil {
		line = fmt.Sprintf("commit %d", *p.Commit)
	}
	if orZero(p.Lost) > 0 {
		line += fmt.Sprintf(", start %d", *p.Start)
	}
	if orZero(p.Stable) != orZero(p.End) {
		line += fmt.Sprintf(", stable %d", orZero(p.Stable))
	}
	line += fmt.Sprintf(", end %d", orZero(p.End))
	if p.Owner != nil {
		line += fmt.Sprintf(", held by %s at %s", Text(p.Owner.ClientID), Text(p.Owner.Host))
	}
	out.paragraph(fmt.Sprintf("  partition %d: ", p.ID), line)
	if p.First == nil {
		return
	}
	line = fmt.Sprintf("offset %d", p.First.Offset)
	if p.First.Time != nil {
		line += ", stamped " + Clock(p.First.Time)
	}
	out.paragraph("    first waiting record: ", line)
	for _, name := range slices.Sorted(maps.Keys(p.First.Headers)) {
		out.paragraph("      "+Text(name)+": ", Text(p.First.Headers[name]))
	}
}
