package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
)

// explain writes why a group is not ok. For one that is, it writes only what the table
// cannot show: notes, an unusual pace, and the headers that the config asks for.
func explain(out *terminal, g *Group) {
	groupNotes := g.Notes()
	if len(g.Topics) == 0 && len(g.Reasons)+len(groupNotes) > 0 {
		out.blankLine()
		out.paragraph("", Text(g.Name))
		explainReasons(out, g.Reasons, g.Diagnosis)
		explainNotes(out, groupNotes)
		explainRouting(out, g.Routing)
	} else if own := slices.DeleteFunc(slices.Clone(g.Reasons), func(r Reason) bool { return r.Topic != "" }); len(own) > 0 {
		out.blankLine()
		out.paragraph("", Text(g.Name))
		explainReasons(out, own, Diagnosis{})
	}
	for t := range g.EachTopic() {
		reasons, notes, partitions := t.reasons(), slices.Concat(groupNotes, t.Notes()), partitionsToExplain(t)
		groupNotes = nil
		if len(reasons)+len(notes)+len(partitions) == 0 && !t.CauseKnown() && !hasUnusualPace(t) {
			continue
		}
		title := Text(g.Name) + " on " + Text(t.Name)
		if membership := g.Membership(); membership != "" {
			title += " (" + membership + ")"
		}
		out.blankLine()
		out.paragraph("", title)
		explainReasons(out, reasons, t.Diagnosis)
		if pace := pace(t); pace != "" {
			out.paragraph("  pace: ", pace)
		}
		if t.Habit != "" && orZero(t.UsualDelay) > 0 {
			out.paragraph("  habit: ", t.Habit)
		}
		explainNotes(out, notes)
		for _, p := range partitions {
			explainPartition(out, t, p)
		}
		if len(reasons) > 0 {
			explainRouting(out, t.Routing)
		}
	}
}

func explainIncident(out *terminal, in *Incident) {
	const namesShown = 20
	out.blankLine()
	out.paragraph("", "Incident ("+string(in.Level)+"), "+in.Title())
	explainReasons(out, nil, Diagnosis{Cause: in.Cause, Evidence: in.Evidence, NextStep: in.NextStep, Command: in.Command})
	names := in.GroupNames()
	shown := names[:min(len(names), namesShown)]
	for i, name := range shown {
		shown[i] = Text(name)
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	if len(shown) > 0 {
		out.paragraph("  groups: ", strings.Join(shown, ", "))
	}
}

func explainNotes(out *terminal, notes []string) {
	for _, note := range notes {
		out.paragraph("  note: ", note)
	}
}

func explainReasons(out *terminal, reasons []Reason, d Diagnosis) {
	for _, r := range reasons {
		out.paragraph("  "+string(r.Verdict)+": ", Text(r.Text))
	}
	if d.Cause != "" {
		out.paragraph("  cause: ", string(d.Cause)+". "+Text(d.Evidence))
	}
	if d.NextStep != "" {
		out.paragraph("  next step: ", Text(d.NextStep))
	}
	if command := d.ShownCommand(); command != "" {
		out.unwrapped("    " + command)
	}
}

func explainRouting(out *terminal, r Routing) {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		labels = append(labels, Text(name)+"="+Text(r.Labels[name]))
	}
	if labels != nil {
		out.paragraph("  labels: ", strings.Join(labels, ", "))
	}
	if r.RunbookURL != "" {
		out.unwrapped("  runbook: " + Text(r.RunbookURL))
	}
}

// hasUnusualPace reports a backlog that grows or drains, or a long usual wait, which explains an old commit.
func hasUnusualPace(t *Topic) bool {
	return t.Trend != nil && *t.Trend != alerts.Steady || orZero(t.UsualWait) >= 60
}

// pace has what is known of the trend, the drain time, the rates and the waits.
func pace(t *Topic) string {
	var parts []string
	add := func(known bool, text string) {
		if known {
			parts = append(parts, text)
		}
	}
	add(t.Trend != nil, Spaced(orZero(t.Trend)))
	add(orZero(t.Drain) > 0, "drains in "+Span(t.Drain))
	add(t.WriteRate != nil, "written "+Rate(t.WriteRate))
	add(t.CommitRate != nil, t.DoneWord()+" "+Rate(t.CommitRate))
	add(orZero(t.Delay) > 0, "delay "+Span(t.Delay))
	add(t.UsualWait != nil, "usual wait "+Span(t.UsualWait))
	return strings.Join(parts, ", ")
}

// partitionsToExplain has the partitions that the reasons name, and a few more that warn or page.
// A poison record holds up one partition long before any threshold, so a few with headers to show follow.
func partitionsToExplain(t *Topic) []*Partition {
	moreAlerting, moreWithHeaders := 5, 3
	var partitions []*Partition
	for p := range t.WorstPartitions() {
		switch {
		case t.measured.FindingOn(p.ID) >= 0:
		case p.Verdict != "" && moreAlerting > 0:
			moreAlerting--
		case p.First != nil && len(p.First.Headers) > 0 && moreWithHeaders > 0:
			moreWithHeaders--
		default:
			continue
		}
		partitions = append(partitions, p)
	}
	return partitions
}

func explainPartition(out *terminal, t *Topic, p *Partition) {
	out.paragraph(fmt.Sprintf("  partition %d: ", p.ID), partitionFacts(t, p))
	if p.First == nil {
		return
	}
	line := fmt.Sprintf("offset %d", p.First.Offset)
	if p.First.Time != nil {
		line += ", stamped " + Clock(p.First.Time)
	}
	out.paragraph("    first waiting record: ", line)
	for _, name := range slices.Sorted(maps.Keys(p.First.Headers)) {
		out.paragraph("      "+Text(name)+": ", Text(p.First.Headers[name]))
	}
}

func partitionFacts(t *Topic, p *Partition) string {
	var facts []string
	offset := func(name string, n *int64) {
		if n != nil {
			facts = append(facts, fmt.Sprintf("%s %d", name, *n))
		}
	}
	switch {
	case !p.Measured:
		facts = append(facts, "its offsets could not be read")
	case t.group.Type == shareType:
		facts = append(facts, "lag "+Number(p.Lag))
	case p.Commit == nil:
		facts = append(facts, "no commit")
	}
	offset("commit", p.Commit)
	if orZero(p.Lost) > 0 {
		offset("start", p.Start)
	}
	if orZero(p.Stable) != orZero(p.End) {
		offset("stable", p.Stable)
	}
	offset("end", p.End)
	if p.Owner != nil {
		facts = append(facts, "held by "+p.Owner.String())
	} else if t.ExpectsOwners() {
		facts = append(facts, "no owner")
	}
	return strings.Join(facts, ", ")
}
