package store

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
)

// troubledGroup is what is stored of a group that has alerts, or lately had.
type troubledGroup struct {
	Topics  []trouble     `json:"topics,omitzero"`
	WasLate bool          `json:"was_late,omitzero"`
	Cause   *sharedCause  `json:"cause,omitzero"`
	Apart   time.Duration `json:"apart,omitzero"`
}

func (s *troubledGroup) link(l *link, w *incident.Group) {
	keepEach(l, &s.Topics, &w.Topics, (*trouble).link)
	keep(l, &s.WasLate, &w.WasLate)
	keep(l, &s.Apart, &w.Apart)
	switch {
	case l.saving && w.Cause != nil:
		s.Cause = new(sharedCause)
	case s.Cause != nil:
		w.Cause = new(incident.Cause)
	default:
		return
	}
	s.Cause.link(l, w.Cause)
}

type sharedCause struct {
	ID        string    `json:"id,omitzero"`
	Subject   string    `json:"subject,omitzero"`
	Diagnosis diagnosis `json:"diagnosis,omitzero"`
	Brokers   []int32   `json:"brokers,omitzero"`
	UsualRate float64   `json:"usual_rate,omitzero"`
	OneReader bool      `json:"one_reader,omitzero"`
}

func (s *sharedCause) link(l *link, w *incident.Cause) {
	keep(l, &s.ID, &w.ID)
	keep(l, &s.Subject, &w.Subject)
	s.Diagnosis.link(l, &w.Diagnosis)
	keep(l, &s.Brokers, &w.Brokers)
	keep(l, &s.UsualRate, &w.UsualRate)
	keep(l, &s.OneReader, &w.OneReader)
}

type trouble struct {
	Hit       hit           `json:"hit,omitzero"`
	Quiet     time.Duration `json:"quiet,omitzero"`
	Alerts    []alert       `json:"alerts,omitzero"`
	Diagnosis diagnosis     `json:"diagnosis,omitzero"`
	Advice    string        `json:"advice,omitzero"`
}

func (s *trouble) link(l *link, w *incident.Trouble) {
	s.Hit.link(l, &w.Hit)
	keep(l, &s.Quiet, &w.Quiet)
	keepEach(l, &s.Alerts, &w.Alerts, (*alert).link)
	s.Diagnosis.link(l, &w.Diagnosis)
	keep(l, &s.Advice, &w.Advice)
}

type alert struct {
	Signal        alerts.Signal `json:"signal,omitzero"`
	Level         alerts.Level  `json:"level,omitzero"`
	Partition     int32         `json:"partition,omitzero"`
	Measured      int64         `json:"measured,omitzero"`
	Bound         int64         `json:"bound,omitzero"`
	Auto          bool          `json:"auto,omitzero"`
	Held          bool          `json:"held,omitzero"`
	Readable      int64         `json:"readable,omitzero"`
	Found         alerts.Level  `json:"found,omitzero"`
	Firing        alerts.Level  `json:"firing,omitzero"`
	WarnHeld      time.Duration `json:"warn_held,omitzero"`
	PageHeld      time.Duration `json:"page_held,omitzero"`
	Settled       time.Duration `json:"settled,omitzero"`
	Shared        bool          `json:"shared,omitzero"`
	Summary       string        `json:"summary,omitzero"`
	ThresholdText string        `json:"threshold_text,omitzero"`
	Basis         string        `json:"basis,omitzero"`
}

func (s *alert) link(l *link, w *incident.Alert) {
	keep(l, &s.Signal, &w.Signal)
	keep(l, &s.Level, &w.Level)
	keep(l, &s.Partition, &w.Partition)
	keep(l, &s.Measured, &w.Measured)
	keep(l, &s.Bound, &w.Bound)
	keep(l, &s.Auto, &w.Auto)
	keep(l, &s.Held, &w.Held)
	keep(l, &s.Readable, &w.Readable)
	keep(l, &s.Found, &w.Found)
	keep(l, &s.Firing, &w.Firing)
	keep(l, &s.WarnHeld, &w.WarnHeld)
	keep(l, &s.PageHeld, &w.PageHeld)
	keep(l, &s.Settled, &w.Settled)
	keep(l, &s.Shared, &w.Shared)
	keep(l, &s.Summary, &w.Summary)
	keep(l, &s.ThresholdText, &w.ThresholdText)
	keep(l, &s.Basis, &w.Basis)
}
