package store

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/lag"
)

// incidents is what is stored of the incident stage.
type incidents struct {
	Watched  time.Duration            `json:"watched,omitzero"`
	LookedAt lag.Instant              `json:"looked_at,omitzero"`
	Groups   map[string]troubledGroup `json:"groups,omitzero"`
	Active   []oneIncident            `json:"active,omitzero"`
	History  []oneIncident            `json:"history,omitzero"`
}

func (s *incidents) link(l *link, w *incident.Memory) {
	keep(l, &s.Watched, &w.Watched)
	keep(l, &s.LookedAt, &w.LookedAt)
	keepEach(l, &s.Active, &w.Active, (*oneIncident).link)
	keepEach(l, &s.History, &w.History, (*oneIncident).link)
	if l.saving {
		s.Groups = map[string]troubledGroup{}
		for name, g := range w.Groups {
			var saved troubledGroup
			saved.link(l, g)
			s.Groups[name] = saved
		}
		return
	}
	w.Groups = map[string]*incident.Group{}
	for name, saved := range s.Groups {
		w.Groups[name] = new(incident.Group)
		saved.link(l, w.Groups[name])
	}
}

// oneIncident lacks its alerts and notices, which the first look after a start gives it again.
type oneIncident struct {
	ID        string         `json:"id,omitzero"`
	Subject   string         `json:"subject,omitzero"`
	Shared    bool           `json:"shared,omitzero"`
	Diagnosis diagnosis      `json:"diagnosis,omitzero"`
	State     incident.State `json:"state,omitzero"`
	Level     alerts.Level   `json:"level,omitzero"`
	From      lag.Instant    `json:"from,omitzero"`
	Paged     lag.Instant    `json:"paged,omitzero"`
	To        lag.Instant    `json:"to,omitzero"`
	Groups    []hit          `json:"groups,omitzero"`
}

func (s *oneIncident) link(l *link, w *incident.Incident) {
	keep(l, &s.ID, &w.ID)
	keep(l, &s.Subject, &w.Subject)
	keep(l, &s.Shared, &w.Shared)
	s.Diagnosis.link(l, &w.Diagnosis)
	keep(l, &s.State, &w.State)
	keep(l, &s.Level, &w.Level)
	keepTime(l, &s.From, &w.From)
	keepTime(l, &s.Paged, &w.Paged)
	keepTime(l, &s.To, &w.To)
	keepEach(l, &s.Groups, &w.Groups, (*hit).link)
}

type hit struct {
	Group      string            `json:"group,omitzero"`
	Topic      string            `json:"topic,omitzero"`
	Labels     map[string]string `json:"labels,omitzero"`
	RunbookURL string            `json:"runbook_url,omitzero"`
	Level      alerts.Level      `json:"level,omitzero"`
	Muted      bool              `json:"muted,omitzero"`
	WorstDelay time.Duration     `json:"worst_delay,omitzero"`
	StarvedBy  string            `json:"starved_by,omitzero"`
}

func (s *hit) link(l *link, w *incident.Hit) {
	keep(l, &s.Group, &w.Group)
	keep(l, &s.Topic, &w.Topic)
	keep(l, &s.Labels, &w.Routing.Labels)
	keep(l, &s.RunbookURL, &w.Routing.RunbookURL)
	keep(l, &s.Level, &w.Level)
	keep(l, &s.Muted, &w.Muted)
	keep(l, &s.WorstDelay, &w.WorstDelay)
	keep(l, &s.StarvedBy, &w.StarvedBy)
}

type diagnosis struct {
	Cause    alerts.Cause `json:"cause,omitzero"`
	Evidence string       `json:"evidence,omitzero"`
	NextStep string       `json:"next_step,omitzero"`
	Command  string       `json:"command,omitzero"`
	Since    lag.Instant  `json:"since,omitzero"`
}

func (s *diagnosis) link(l *link, w *alerts.Diagnosis) {
	keep(l, &s.Cause, &w.Cause)
	keep(l, &s.Evidence, &w.Evidence)
	keep(l, &s.NextStep, &w.NextStep)
	keep(l, &s.Command, &w.Command)
	keepTime(l, &s.Since, &w.Since)
}

func keepTime(l *link, stored *lag.Instant, working *time.Time) {
	if l.saving {
		*stored = lag.At(*working)
	} else {
		*working = stored.Time()
	}
}
