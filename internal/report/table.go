package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
)

// Table writes each cluster for a terminal: a row for each group and topic,
// worst first, and below them the reasons in plain words.
func Table(w io.Writer, snapshots ...*collector.Snapshot) error {
	var sections []string
	for _, s := range snapshots {
		if s != nil {
			sections = append(sections, clusterSection(NewIndex(s)))
		}
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

func clusterSection(index *Index) string {
	var out terminal
	d := index.Select(Query{})
	groups := slices.Collect(d.Each())
	c := d.Clusters[0]
	title := "Cluster " + Text(c.Name)
	if c.Shard != "" {
		title += ", shard " + c.Shard
	}
	if c.Up {
		out.paragraph("", title+": "+tally(d))
	} else {
		out.paragraph("", title+" could not be measured: "+Text(c.Error))
	}
	if c.ListingError != "" {
		out.paragraph("", "Some groups may be missing: "+Text(c.ListingError))
	}
	for _, in := range index.Incidents(Query{}, 0).Incidents {
		if in.Shared { // a group's own is explained below the rows
			explainIncident(&out, &in)
		}
	}
	if len(groups) > 0 {
		out.blankLine()
		out.grid(rows(groups))
	}
	var marks Marks
	for _, g := range groups {
		for i := range g.Topics {
			marks.Add(g.Topics[i].Figures)
		}
	}
	if marks.Estimate {
		out.paragraph("", estimateMark+" is an estimate: the first waiting record was not read.")
	}
	if marks.LowerBound {
		out.paragraph("", atLeastMark+" is a lower bound: the true value may be higher.")
	}
	for _, g := range groups {
		explain(&out, g)
	}
	if len(c.MissingFeatures) > 0 {
		out.blankLine()
	}
	for _, f := range c.MissingFeatures {
		out.paragraph("Note: ", f.Sentence())
	}
	return out.String()
}

func tally(d *Selection) string {
	var parts []string
	for _, v := range Verdicts {
		if n := d.Counts[v]; n > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", words.Count(int64(n)), v))
		}
	}
	if parts == nil {
		return "no consumer groups found"
	}
	return strings.Join(parts, ", ")
}

func rows(groups []*Group) [][]string {
	rows := [][]string{{"STATUS", "GROUP", "TOPIC", "LAG", "TIME LAG", "REPLAY", "COMMIT AGE", "OVERDUE", "HEADROOM"}}
	for _, g := range groups {
		if len(g.Topics) == 0 {
			rows = append(rows, []string{string(g.Verdict), Text(g.Name), none, none, none, none, none, none, none})
		}
		for i := range g.Topics {
			t := &g.Topics[i]
			rows = append(rows, []string{
				string(t.Verdict), Text(g.Name), Text(t.Name), Number(t.Lag), t.AgeText(), t.WindowText(),
				Span(t.CheckpointAge), t.OverdueText(), Span(t.Headroom),
			})
		}
	}
	return rows
}
