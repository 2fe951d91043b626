package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// adviceKeptFor keeps the text of cause_info still, since each change of a label is a new series.
const adviceKeptFor = 5 * time.Minute

// Advice is a diagnosis as the alerts carry it. Once made, it is never changed, so snapshots share it.
type Advice struct {
	Text       string
	Thresholds []string // for each finding

	cause    alerts.Cause
	findings []alerts.Finding
	madeAt   lag.Instant
}

// renewed returns the advice for the topic as it is now, which is a itself if that still fits.
func (a *Advice) renewed(t *Verdict, now lag.Instant) *Advice {
	if len(t.Findings) == 0 {
		return nil
	}
	d := &t.Diagnosis
	alike := func(x, y alerts.Finding) bool { return x.Signal == y.Signal && x.Level == y.Level }
	if a != nil && a.cause == d.Cause && slices.EqualFunc(a.findings, t.Findings, alike) &&
		strings.HasSuffix(a.Text, d.Command) && now.Since(a.madeAt) < adviceKeptFor {
		return a
	}
	fresh := &Advice{Text: strings.TrimSpace(d.Evidence + " " + d.NextStep + " " + d.Command), cause: d.Cause, findings: t.Findings, madeAt: now}
	for _, f := range t.Findings {
		threshold := f.ThresholdText()
		if basis := t.Limits.BasisAt(f.Signal, f.Level); basis != "" && threshold != "" {
			threshold += ", learnt from " + basis
		}
		fresh.Thresholds = append(fresh.Thresholds, threshold)
	}
	return fresh
}
