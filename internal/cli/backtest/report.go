package backtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

// learningTime is how long lagwatch may need to learn the habits of a group that runs hourly.
const learningTime = 4 * time.Hour

// Report is the outcome of a backtest, as its JSON has it.
type Report struct {
	From        time.Time    `json:"from"`
	To          time.Time    `json:"to"`
	Clusters    []Coverage   `json:"clusters"`
	Alerts      []Alert      `json:"alerts"`
	Totals      Totals       `json:"totals"`
	Suggestions []Suggestion `json:"suggestions"`
	Config      string       `json:"suggested_config"` // the suggestions as a config file
	Notes       []string     `json:"notes"`            // what limits the result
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

// Totals count alerts, and groups in all clusters.
type Totals struct {
	Pages       int `json:"pages"`
	Warnings    int `json:"warnings"`
	Groups      int `json:"groups"`
	GroupsPaged int `json:"groups_paged"`
}

func newReport(o replay.Options, notes []string, clusters []*record) *Report {
	report := &Report{From: second(o.From), To: second(o.To), Alerts: []Alert{}, Suggestions: []Suggestion{}, Notes: append([]string{}, notes...)}
	slices.SortFunc(clusters, func(a, b *record) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.First, b.First)) })
	for _, r := range clusters {
		// A name that is made up from a target's labels would match nothing in the exporter.
		report.add(r, r.Declared && len(clusters) > 1)
	}
	slices.SortStableFunc(report.Alerts, func(a, b Alert) int { return a.From.Compare(b.From) })
	report.Config = configFile(report.Suggestions)
	return report
}

func (report *Report) add(r *record, matchCluster bool) {
	pagedGroups, pagedTopics := map[string]bool{}, map[groupTopic]bool{}
	for _, fired := range r.log.Spells() {
		report.Alerts = append(report.Alerts, r.alert(fired))
		if fired.Level != alerts.Page {
			report.Totals.Warnings++
			continue
		}
		report.Totals.Pages++
		if key := (groupTopic{fired.Group, fired.Topic}); !pagedTopics[key] {
			pagedGroups[key.group], pagedTopics[key] = true, true
			s, ok := r.suggest(key)
			if matchCluster {
				s.Cluster = r.Name
			}
			if ok && !slices.Contains(report.Suggestions, s) {
				report.Suggestions = append(report.Suggestions, s)
			}
		}
	}
	report.Notes = append(report.Notes, r.Notes()...)
	report.Totals.Groups += r.Measured()
	report.Totals.GroupsPaged += len(pagedGroups)
	report.Clusters = append(report.Clusters, Coverage{
		Name: r.Name, Groups: r.Measured(), From: second(r.First.Time()), To: second(r.At.Time()), Step: r.Step.Seconds(), Gaps: append([]prometheus.Gap{}, r.Gaps...),
	})
}

func (r *record) alert(a incident.Spell) Alert {
	h := r.habits[groupTopic{a.Group, a.Topic}]
	return Alert{
		Cluster: r.Name, Group: a.Group, Topic: a.Topic, Signal: a.Signal, Verdict: a.Level.String(),
		Cause: cmp.Or(a.Diagnosis.Cause, alerts.CauseUnknown), From: second(a.From), To: second(a.To), Open: a.Open,
		Learning: r.Settings.Policy.Trends && h != nil && a.From.Sub(h.first.Time()) < learningTime,
		Reason:   a.Finding.String(), Learnt: a.Learnt, Labels: a.Routing.Labels,
		Evidence: a.Diagnosis.Evidence, NextStep: a.Diagnosis.NextStep, Command: a.Diagnosis.Command,
	}
}

func second(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
