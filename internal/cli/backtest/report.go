package backtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

// learningTime is how long lagwatch may need to see a nightly job rest twice.
const learningTime = 3 * 24 * time.Hour

// Report is the outcome of a backtest, as its JSON has it.
type Report struct {
	From        time.Time         `json:"from"`
	To          time.Time         `json:"to"`
	Clusters    []Coverage        `json:"clusters"`
	Incidents   []report.Incident `json:"incidents"`
	Alerts      []Alert           `json:"alerts"`
	Totals      Totals            `json:"totals"`
	Suggestions []Suggestion      `json:"suggestions"`
	Config      string            `json:"suggested_config"` // the suggestions as a config file
	Notes       []string          `json:"notes"`            // what limits the result
}

// Coverage says how much of a cluster's history there was.
type Coverage struct {
	Name   string           `json:"name"`
	Groups int              `json:"groups"`
	From   time.Time        `json:"from"`
	To     time.Time        `json:"to"`
	Step   float64          `json:"step_seconds"`
	Gaps   []prometheus.Gap `json:"gaps"`
}

// Alert is one spell of firing, with the details of the moment when it fired.
type Alert struct {
	Cluster  string            `json:"cluster"`
	Group    string            `json:"group"`
	Topic    string            `json:"topic"`
	Incident string            `json:"incident"` // its id
	Signal   alerts.Signal     `json:"signal"`
	Verdict  string            `json:"verdict"`
	Cause    alerts.Cause      `json:"cause"`
	From     time.Time         `json:"from"`
	To       time.Time         `json:"to"`
	Open     bool              `json:"still_firing"`
	Learning bool              `json:"while_learning"`
	Reason   string            `json:"reason"`
	Learnt   string            `json:"learnt,omitempty"`
	Evidence string            `json:"evidence,omitempty"`
	NextStep string            `json:"next_step,omitempty"`
	Command  string            `json:"command,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
}

// Totals are over all clusters. Pages and Warnings count alerts.
type Totals struct {
	Incidents      int `json:"incidents"`
	IncidentsPaged int `json:"incidents_paged"`
	Pages          int `json:"pages"`
	Warnings       int `json:"warnings"`
	Groups         int `json:"groups"`
	GroupsPaged    int `json:"groups_paged"`
}

func newReport(o replay.Options, notes []string, clusters []*record) *Report {
	out := &Report{From: second(o.From), To: second(o.To), Incidents: []report.Incident{}, Alerts: []Alert{},
		Suggestions: []Suggestion{}, Notes: append([]string{}, notes...)}
	slices.SortFunc(clusters, func(a, b *record) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.First, b.First)) })
	for _, r := range clusters {
		out.addIncidents(r)
		// A suggestion names its cluster only if a label gave that name. A made-up one would match nothing.
		out.add(r, r.Declared && len(clusters) > 1)
	}
	slices.SortStableFunc(out.Incidents, func(a, b report.Incident) int { return a.From.Compare(b.From) })
	slices.SortStableFunc(out.Alerts, func(a, b Alert) int { return a.From.Compare(b.From) })
	out.Config = configFile(out.Suggestions)
	return out
}

// addIncidents gives each the highest level that it reached, and leaves out those that are still pending.
func (out *Report) addIncidents(r *record) {
	last := r.Collector.Snapshot()
	if last == nil {
		return
	}
	for _, in := range slices.Concat(last.History, last.Incidents) {
		if in.State == incident.Pending {
			continue
		}
		if out.Totals.Incidents++; !in.Paged.IsZero() {
			in.Level = alerts.Page
			out.Totals.IncidentsPaged++
		}
		out.Incidents = append(out.Incidents, report.DescribeIncident(r.Name, &in))
	}
}

func (out *Report) add(r *record, matchCluster bool) {
	pagedGroups, pagedTopics := map[string]bool{}, map[groupTopic]bool{}
	for _, fired := range r.log.Spells() {
		out.Alerts = append(out.Alerts, r.alert(fired))
		if fired.Level != alerts.Page {
			out.Totals.Warnings++
			continue
		}
		out.Totals.Pages++
		if key := (groupTopic{fired.Group, fired.Topic}); !pagedTopics[key] {
			pagedGroups[key.group], pagedTopics[key] = true, true
			s, ok := r.suggest(key)
			if matchCluster {
				s.Cluster = r.Name
			}
			if ok && !slices.Contains(out.Suggestions, s) {
				out.Suggestions = append(out.Suggestions, s)
			}
		}
	}
	out.Notes = append(out.Notes, r.Notes()...)
	out.Totals.Groups += r.Measured()
	out.Totals.GroupsPaged += len(pagedGroups)
	out.Clusters = append(out.Clusters, Coverage{
		Name: r.Name, Groups: r.Measured(), From: second(r.First.Time()), To: second(r.At.Time()), Step: r.Step.Seconds(), Gaps: append([]prometheus.Gap{}, r.Gaps...),
	})
}

func (r *record) alert(a incident.Spell) Alert {
	h := r.habits[groupTopic{a.Group, a.Topic}]
	if r.MadeUp(a.Topic) {
		a.Diagnosis.Command = ""
	}
	return Alert{
		Cluster: r.Name, Group: a.Group, Topic: a.Topic, Incident: a.Incident, Signal: a.Signal, Verdict: a.Level.String(),
		Cause: cmp.Or(a.Diagnosis.Cause, alerts.CauseUnknown), From: second(a.From), To: second(a.To), Open: a.Open,
		Learning: r.Settings.Policy.Trends && h != nil && r.taught[a.Group]+a.From.Sub(h.first.Time()) < learningTime,
		Reason:   a.Finding.String(), Learnt: a.Learnt, Labels: a.Routing.Labels,
		Evidence: a.Diagnosis.Evidence, NextStep: a.Diagnosis.NextStep, Command: a.Diagnosis.Command,
	}
}

func second(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
