package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// Incident is one cause and the groups that it hits, as the API, `check` and `backtest` give it.
type Incident struct {
	ID       string          `json:"id"` // with Cluster and From, it is unique
	Cluster  string          `json:"cluster"`
	Cause    alerts.Cause    `json:"cause"`
	Subject  string          `json:"subject"`
	Level    Verdict         `json:"level"`
	State    string          `json:"state"` // pending, open or closed
	From     time.Time       `json:"from"`
	To       *time.Time      `json:"to"`
	Evidence string          `json:"evidence"`
	NextStep string          `json:"next_step"`
	Groups   []IncidentGroup `json:"groups"` // the most delayed first
}

// IncidentGroup is one group on one topic that an incident has hit.
type IncidentGroup struct {
	Group      string            `json:"group"`
	Topic      string            `json:"topic"`
	Labels     map[string]string `json:"labels"`
	WorstDelay *Seconds          `json:"worst_delay_seconds"`
}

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
	return words.Duration(max(cmp.Or(orZero(i.To), now).Sub(i.From), 0).Truncate(time.Second))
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
func (i *Incident) WorstDelay() *Seconds {
	if len(i.Groups) == 0 {
		return nil
	}
	return i.Groups[0].WorstDelay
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
