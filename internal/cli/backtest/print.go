package backtest

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/report"
)

// alertsShown is how many of an incident's alerts the table lists. The JSON has them all.
const alertsShown = 10

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes the report for people. It ends with the suggested config file, if there is one.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	for i, fired := range r.alertsByIncident() {
		r.writeIncident(&out, &r.Incidents[i], fired)
	}
	learningPages := 0
	for _, a := range r.Alerts {
		if a.Learning && a.Verdict == alerts.Page.String() {
			learningPages++
		}
	}
	for _, c := range r.Clusters {
		c.write(&out)
	}
	t := r.Totals
	fmt.Fprintf(&out, "Total: %s, of which %s paged. %s of %s paged.\n", words.Counted(t.Incidents, "incident"), words.Count(int64(t.IncidentsPaged)),
		words.Count(int64(t.GroupsPaged)), words.Counted(t.Groups, "group"))
	if learningPages > 0 {
		fmt.Fprintf(&out, "%s came in a group's first %s, when its habits may not have been learnt yet.\n",
			words.Counted(learningPages, "page"), words.Duration(learningTime))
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

// alertsByIncident returns the alerts of each incident, the pages first. Both lists are in the order of time.
func (r *Report) alertsByIncident() [][]*Alert {
	type key struct{ cluster, id string }
	all, latest, next := make([][]*Alert, len(r.Incidents)), map[key]int{}, 0
	for i := range r.Alerts {
		a := &r.Alerts[i]
		for ; next < len(r.Incidents) && !second(r.Incidents[next].From).After(a.From); next++ {
			latest[key{r.Incidents[next].Cluster, r.Incidents[next].ID}] = next
		}
		if at, found := latest[key{a.Cluster, a.Incident}]; found {
			all[at] = append(all[at], a)
		}
	}
	for _, list := range all {
		slices.SortStableFunc(list, func(a, b *Alert) int { return strings.Compare(a.Verdict, b.Verdict) })
	}
	return all
}

func (r *Report) writeIncident(out io.Writer, in *report.Incident, fired []*Alert) {
	title, lasted := in.Title(), ""
	for _, c := range r.Clusters {
		if c.Name == in.Cluster {
			lasted = in.Lasted(c.To)
		}
	}
	if len(r.Clusters) > 1 {
		title += " in " + report.Text(in.Cluster)
	}
	if in.IsOpen() {
		lasted += ", and still open"
	}
	_, _ = fmt.Fprintf(out, "%s  %-4s  %s  for %s\n", report.Clock(&in.From), strings.ToUpper(string(in.Level)), title, lasted)

	line := func(label, text string) {
		if text != "" {
			_, _ = fmt.Fprintf(out, "    %-9s  %s\n", label, report.Text(text))
		}
	}
	line("cause", in.Evidence)
	if len(fired) > 0 && fired[0].Cause == in.Cause {
		line("next step", fired[0].NextStep) // the incident's own is that of its recovery
	} else {
		line("next step", in.NextStep)
	}
	for _, a := range fired[:min(len(fired), alertsShown)] {
		line(a.Verdict, a.sentence())
		line("command", a.Command)
	}
	if more := len(fired) - alertsShown; more > 0 {
		line("", "and "+words.Counted(more, "more alert"))
	}
	_, _ = fmt.Fprintln(out)
}

func (a *Alert) sentence() string {
	text := a.From.Format("15:04 ") + a.Group
	if a.Topic != "" {
		text += " on " + a.Topic
	}
	text += ", " + string(a.Signal) + ": " + a.Reason
	if a.Learnt != "" {
		text += ", learnt from " + a.Learnt
	}
	if a.Learning {
		text += " (while learning)"
	}
	return text
}

func (c *Coverage) write(out io.Writer) {
	_, _ = fmt.Fprintf(out, "Cluster %s: %s from %s to %s, a look every %s.", report.Text(c.Name), words.Counted(c.Groups, "group"),
		report.Clock(&c.From), report.Clock(&c.To), words.Duration(time.Duration(c.Step)*time.Second))
	var unjudged time.Duration
	for _, gap := range c.Gaps {
		unjudged += gap.To.Sub(gap.From)
	}
	if len(c.Gaps) > 0 {
		_, _ = fmt.Fprintf(out, " Not judged: %s, in %s.", words.Duration(unjudged), words.Counted(len(c.Gaps), "gap"))
	}
	_, _ = fmt.Fprintln(out)
}
