package backtest

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/report"
)

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes the report for people. It ends with the suggested config file, if there is one.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	learningPages := 0
	for _, a := range r.Alerts {
		a.write(&out, len(r.Clusters) > 1)
		if a.Learning && a.Verdict == alerts.Page.String() {
			learningPages++
		}
	}
	for _, c := range r.Clusters {
		c.write(&out)
	}
	t := r.Totals
	fmt.Fprintf(&out, "Total: %s and %s. %s of %s paged.\n", counted(t.Pages, "page"), counted(t.Warnings, "warning"),
		words.Count(int64(t.GroupsPaged)), counted(t.Groups, "group"))
	if learningPages > 0 {
		fmt.Fprintf(&out, "%s came in a group's first %s, when its habits may not have been learnt yet.\n",
			counted(learningPages, "page"), words.Duration(learningTime))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&out, report.Text(note))
	}
	if r.Config != "" {
		fmt.Fprintf(&out, "\n# Suggested for --config.file:\n%s", r.Config)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (a *Alert) write(out io.Writer, withCluster bool) {
	subject := report.Text(a.Group)
	if a.Topic != "" {
		subject += " on " + report.Text(a.Topic)
	}
	if withCluster {
		subject += " in " + report.Text(a.Cluster)
	}
	lasted := "for " + words.Duration(a.To.Sub(a.From))
	if a.Open {
		lasted += ", and still firing"
	}
	if a.Learning {
		lasted += " (while learning)"
	}
	_, _ = fmt.Fprintf(out, "%s  %-4s  %s  %s\n", report.Clock(&a.From), strings.ToUpper(a.Verdict), subject, lasted)

	cause := string(a.Cause)
	if a.Evidence != "" {
		cause += ": " + a.Evidence
	}
	for _, line := range [][2]string{
		{"signal", string(a.Signal) + ": " + a.Reason}, {"learnt", a.Learnt}, {"cause", cause}, {"next step", a.NextStep}, {"command", a.Command},
	} {
		if line[1] != "" {
			_, _ = fmt.Fprintf(out, "    %-9s  %s\n", line[0], report.Text(line[1]))
		}
	}
	_, _ = fmt.Fprintln(out)
}

func (c *Coverage) write(out io.Writer) {
	_, _ = fmt.Fprintf(out, "Cluster %s: %s from %s to %s, a look every %s.", report.Text(c.Name), counted(c.Groups, "group"),
		report.Clock(&c.From), report.Clock(&c.To), words.Duration(time.Duration(c.Step)*time.Second))
	var unjudged time.Duration
	for _, gap := range c.Gaps {
		unjudged += gap.To.Sub(gap.From)
	}
	if len(c.Gaps) > 0 {
		_, _ = fmt.Fprintf(out, " Not judged: %s, in %s.", words.Duration(unjudged), counted(len(c.Gaps), "gap"))
	}
	_, _ = fmt.Fprintln(out)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return words.Count(int64(n)) + " " + noun
}
