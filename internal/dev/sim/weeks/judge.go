package weeks

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/store"
	"github.com/lagwatch/lagwatch/lag"
)

// Lagwatch is the Judge that the exporter has, at its defaults.
func Lagwatch(w Watch) ([]Alert, error) {
	rules, err := policy(w)
	if err != nil {
		return nil, err
	}
	var now time.Time
	settings := collector.Settings{Interval: w.Interval, Policy: rules, Now: func() time.Time { return now }}
	c := collector.New(w.Source, settings, nil)
	var log incident.Log
	var last string
	for now = range w.Looks {
		if w.Restarts != nil && w.Restarts(now) {
			var state bytes.Buffer
			if err := store.From(c)(&state); err != nil {
				return nil, err
			}
			c = collector.New(w.Source, settings, nil)
			if err := store.Into(c)(&state); err != nil {
				return nil, err
			}
		}
		snapshot := c.Collect(context.Background())
		log.Add(now, snapshot.Incidents)
		if w.Changed == nil {
			continue
		}
		if w.Detailed != nil && w.Detailed(now) {
			last = ""
		}
		if verdict := verdictOf(snapshot); verdict != last {
			last = verdict
			w.Changed(now, verdict, detailOf(snapshot))
		}
	}
	var fired []Alert
	for _, a := range log.Spells() {
		fired = append(fired, Alert{
			Group: a.Group, Signal: string(a.Signal), Cause: string(a.Diagnosis.Cause),
			Page: a.Level == alerts.Page, From: a.From, To: a.To, Open: a.Open,
		})
	}
	return fired, nil
}

func policy(w Watch) (alerts.Policy, error) {
	policy := alerts.Learning()
	declared := alerts.Override{Match: alerts.Match{Group: regexp.MustCompile("^" + regexp.QuoteMeta(w.Group) + "$")}, RunsEvery: &w.RunsEvery}
	if w.Schedule != "" {
		parsed, err := cron.ParseStandard("TZ=UTC " + w.Schedule)
		if err != nil {
			return policy, err
		}
		declared.Schedule = schedule{parsed, w.Schedule}
	}
	if w.RunsEvery > 0 || w.Schedule != "" {
		policy.Overrides = []alerts.Override{declared}
	}
	return policy, nil
}

type schedule struct {
	cron.Schedule
	text string
}

func (s schedule) String() string { return s.text }

func verdictOf(s *collector.Snapshot) string {
	var verdicts []string
	for i := range s.Groups {
		verdicts = append(verdicts, s.Groups[i].Name+"="+s.Groups[i].Level().String())
	}
	return strings.Join(verdicts, " ")
}

func detailOf(s *collector.Snapshot) string {
	var details []string
	for _, group := range s.Groups {
		for _, t := range group.Topics {
			details = append(details, fmt.Sprintf("delay=%s usual=%s trend=%s cause=%s recovered=%v habit=%q %v", show(t.Delay), show(t.Limits.UsualDelay), t.Trend, t.Diagnosis.Cause, t.Recovered, t.Limits.Habit, t.Findings))
		}
	}
	return strings.Join(details, " | ")
}

func show(span time.Duration) string {
	if span == lag.Unknown {
		return "-"
	}
	return span.Round(second).String()
}
