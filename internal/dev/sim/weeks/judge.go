package weeks

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/firing"
)

// Lagwatch is the Judge that the exporter has, at its defaults.
func Lagwatch(w Watch) ([]Alert, error) {
	var now time.Time
	settings := collector.Settings{Interval: w.Interval, Policy: policy(w), Now: func() time.Time { return now }}
	c := collector.New(w.Source, settings, nil)
	var tracker firing.Tracker
	var last string
	for now = range w.Looks {
		if w.Restarts != nil && w.Restarts(now) {
			var state bytes.Buffer
			if err := c.SaveState(&state); err != nil {
				return nil, err
			}
			c = collector.New(w.Source, settings, nil)
			if err := c.LoadState(&state); err != nil {
				return nil, err
			}
		}
		snapshot := c.Collect(context.Background())
		tracker.Observe(now, snapshot)
		if w.Changed == nil {
			continue
		}
		if verdict := verdictOf(snapshot); verdict != last {
			last = verdict
			w.Changed(now, verdict, detailOf(snapshot))
		}
	}
	var fired []Alert
	for _, a := range tracker.Alerts() {
		fired = append(fired, Alert{
			Group: a.Group, Signal: string(a.Signal), Cause: string(a.Diagnosis.Cause),
			Page: a.Level == alerts.Page, From: a.From, To: a.To, Open: a.Open,
		})
	}
	return fired, nil
}

func policy(w Watch) alerts.Policy {
	policy := alerts.Learning()
	if w.RunsEvery > 0 {
		match := alerts.Match{Group: regexp.MustCompile("^" + regexp.QuoteMeta(w.Group) + "$")}
		policy.Overrides = []alerts.Override{{Match: match, RunsEvery: &w.RunsEvery}}
	}
	return policy
}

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
			details = append(details, fmt.Sprintf("delay=%s usual=%s trend=%s cause=%s %v", show(t.Delay), show(t.UsualWait), t.Trend, t.Diagnosis.Cause, t.Findings))
		}
	}
	return strings.Join(details, " | ")
}

func show(span *time.Duration) string {
	if span == nil {
		return "-"
	}
	return span.Round(second).String()
}
