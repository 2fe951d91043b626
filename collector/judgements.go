package collector

import (
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/collector/exposition"
)

// This file has the series that show what was decided about a group, and why.

// emitThresholds gives a group with few series only the thresholds that it has reached, which its alerts need.
func (s *subjects) emitThresholds(b *exposition.Builder) {
	for _, g := range thresholdGauges {
		for _, r := range s.readers {
			if r.of.detail == fewSeries && !slices.ContainsFunc(r.of.Findings, func(f alerts.Finding) bool { return f.Signal == g.signal }) {
				continue
			}
			warn, page := g.levels(r.of.Limits)
			for i, value := range [...]float64{warn, page} {
				if value != 0 {
					b.Add(r.labels.With("level", thresholdLevels[i].String()), value)
				}
			}
		}
		b.Emit(g.name, g.help)
	}
}

// finding is a finding with all that its two series say.
type finding struct {
	alerts.Finding
	labels            exposition.Labels
	cause             alerts.Cause
	threshold, advice string
	routing           *alerts.Routing
	byTopic           bool
}

func (s *subjects) findings() []finding {
	count := 0
	for _, r := range s.readers {
		count += len(r.of.Findings)
	}
	all := make([]finding, 0, count)
	for _, r := range s.readers {
		for _, f := range r.of.Findings {
			found := finding{Finding: f, labels: r.labels, cause: r.of.Diagnosis.Cause, routing: &r.of.Routing, byTopic: r.of.detail == noPartitions}
			if hit := r.of.hit; hit != nil && hit.Alert(f.Signal) != nil {
				found.threshold, found.advice = hit.Alert(f.Signal).ThresholdText, hit.Advice
			}
			all = append(all, found)
		}
	}
	for _, c := range s.clusters {
		for i := range c.of.Missing {
			m := &c.of.Missing[i]
			labels := c.labels.With("consumergroup", m.Name)
			all = append(all, finding{Finding: m.Finding, labels: labels, cause: alerts.CauseUnknown, advice: cause.MissingAdvice, routing: &m.Routing})
		}
	}
	return all
}

func (s *subjects) emitJudgements(b *exposition.Builder) {
	for _, r := range s.readers {
		if t := r.of.Trend; t != "" && (t != alerts.Steady || r.of.detail != fewSeries) {
			b.Add(r.labels.With("trend", string(t)), 1)
		}
	}
	b.Emit(groupPrefix+"trend", "Which way the backlog goes, from checkpoint to checkpoint.")

	for _, r := range s.readers {
		if len(r.of.Routing.Labels) > 0 {
			b.Add(r.labels.WithAll(r.of.Routing.Labels), 1)
		}
	}
	b.Emit(groupPrefix+"labels_info", "The labels that overrides give the group.")

	findings := s.findings()
	for _, f := range findings {
		labels := f.labels.WithUnlessEmpty("signal", string(f.Signal), "level", f.Level.String(), "cause", string(f.cause), "partition", partitionLabel(f.Partition, f.byTopic))
		b.Add(labels.WithAll(f.routing.Labels), f.Value())
	}
	b.Emit(groupPrefix+"finding", "The measured value of a signal, while it warns or pages.")

	for _, f := range findings {
		b.Add(f.labels.WithUnlessEmpty("signal", string(f.Signal), "threshold", f.threshold, "advice", f.advice, "runbook_url", f.routing.RunbookURL), 1)
	}
	b.Emit(groupPrefix+"cause_info", "The evidence and the next step for a finding, in words.")
}
