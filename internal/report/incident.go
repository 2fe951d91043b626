package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// Incident is one cause and the groups that it hits, as the API, `check` and `backtest` give it.
type Incident struct {
	ID       string          `json:"id"` // with Cluster and From, it is unique
	Cluster  string          `json:"cluster"`
	Cause    alerts.Cause    `json:"cause"`
	Subject  string          `json:"subject"`
	Level    Verdict         `json:"level"`
	State    incident.State  `json:"state"`
	From     time.Time       `json:"from"`
	To       *time.Time      `json:"to"`
	Evidence string          `json:"evidence"`
	NextStep string          `json:"next_step"`
	Groups   []IncidentGroup `json:"groups"` // the most delayed first

	Shared  bool       `json:"shared"` // the cause is not a group's own
	PagedAt *time.Time `json:"paged_at,omitempty"`
	Command string     `json:"command,omitempty"` // that NextStep leads to; none once it has closed
}

// IncidentGroup is one group on one topic that an incident has hit.
type IncidentGroup struct {
	Group      string            `json:"group"`
	Topic      string            `json:"topic"`
	Labels     map[string]string `json:"labels"`
	WorstDelay *Seconds          `json:"worst_delay_seconds"`
	StarvedBy  string            `json:"starved_by,omitempty"` // the earlier stage that held it up
	Recovered  bool              `json:"recovered,omitempty"`  // while the incident goes on
	Reset      *Reset            `json:"reset,omitempty"`      // if its commits were moved in the incident, and can still be put back
}

// DescribeIncident gives an incident of a cluster the shape of the JSON.
func DescribeIncident(cluster string, in *incident.Incident) Incident {
	out := Incident{
		ID: in.ID, Cluster: cluster, Cause: in.Cause, Subject: in.Subject, Level: verdictOf(in.Level, true), State: in.State,
		From: orZero(instant(in.From)), To: instant(in.To), Evidence: in.Evidence, NextStep: in.NextStep,
		Groups: make([]IncidentGroup, len(in.Groups)), Shared: in.Shared, PagedAt: instant(in.Paged),
	}
	if in.State != incident.Closed {
		out.Command = in.Command
	}
	for i := range in.Groups {
		hit := &in.Groups[i]
		out.Groups[i] = IncidentGroup{
			Group: hit.Group, Topic: hit.Topic, Labels: hit.Routing.Labels, WorstDelay: seconds(hit.WorstDelay), StarvedBy: hit.StarvedBy,
			Recovered: in.State != incident.Closed && len(hit.Alerts) == 0 && hit.Diagnosis.Cause == "", // a starved group has a cause, but no alert
		}
		if hit.Routing.Labels == nil {
			out.Groups[i].Labels = map[string]string{}
		}
	}
	// Whole minutes, or groups with much the same delay would change places in every cycle.
	minutes := func(g IncidentGroup) int { return int(orZero(g.WorstDelay) / 60) }
	slices.SortStableFunc(out.Groups, func(a, b IncidentGroup) int { return minutes(b) - minutes(a) })
	return out
}

// ShownCommand is as for a Diagnosis.
func (i *Incident) ShownCommand() string { return Diagnosis{Command: i.Command}.ShownCommand() }

// IsOpen reports whether the incident raises its alerts now.
func (i *Incident) IsOpen() bool { return i.State == incident.Open }

// Title names the cause and its subject.
func (i *Incident) Title() string {
	title := Spaced(cmp.Or(i.Cause, alerts.CauseUnknown))
	if i.Cause == "" || i.Cause == alerts.CauseUnknown {
		title += " cause"
	}
	if i.Subject != "" {
		title += ": " + Text(i.Subject)
	}
	return title
}

// Lasted is how long the incident went on, or has gone on so far.
func (i *Incident) Lasted(now time.Time) string {
	span := max(cmp.Or(orZero(i.To), now).Sub(i.From), 0)
	if span >= time.Minute {
		span = span.Truncate(time.Minute)
	}
	return words.Duration(span)
}

// When gives its start and end to the minute, with a date once where they share it.
func (i *Incident) When() string {
	const layout = "2006-01-02 15:04"
	switch from := i.From.Format(layout); {
	case i.To == nil:
		return "since " + from + " UTC"
	case i.To.Format(time.DateOnly) == i.From.Format(time.DateOnly):
		return from + " to " + i.To.Format("15:04 UTC")
	default:
		return from + " to " + i.To.Format(layout) + " UTC"
	}
}

// GroupNames has each group once, the most delayed first.
func (i *Incident) GroupNames() (names []string) {
	seen := map[string]bool{}
	for _, g := range i.Groups {
		if !seen[g.Group] {
			seen[g.Group], names = true, append(names, g.Group)
		}
	}
	return names
}

// WorstDelay is that of the most delayed group.
func (i *Incident) WorstDelay() (worst *Seconds) {
	for _, g := range i.Groups {
		if worst == nil || orZero(g.WorstDelay) > *worst {
			worst = g.WorstDelay
		}
	}
	return worst
}

// LabelCount is how many of an incident's groups have a label.
type LabelCount struct {
	Label
	Groups int
}

// LabelCounts says whose groups are hit, the commonest label first.
func (i *Incident) LabelCounts() (counts []LabelCount) {
	groups := map[Label]map[string]bool{}
	for _, g := range i.Groups {
		for name, value := range g.Labels {
			label := Label{name, value}
			if groups[label] == nil {
				groups[label] = map[string]bool{}
			}
			groups[label][g.Group] = true
		}
	}
	for label := range groups {
		counts = append(counts, LabelCount{label, len(groups[label])})
	}
	slices.SortFunc(counts, func(a, b LabelCount) int { return cmp.Or(b.Groups-a.Groups, strings.Compare(a.String(), b.String())) })
	return counts
}
