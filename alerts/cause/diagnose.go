package cause

import (
	"fmt"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// A test returns nil unless its cause fits the evidence.
type test func(*Evidence) *alerts.Diagnosis

// tests has the most specific first: a failed task also has no members, and a crash loop also rebalances.
var tests = []test{
	taskTrouble, restoring, commitsLastRead, neverCommitted, rebalancing, rewinding,
	stuckMember, stuckPartition, stopped, notCommitting, openTransaction, catchingUp, hotPartition, tooSlow, unknown,
}

// Diagnose names the cause.
func Diagnose(e *Evidence) alerts.Diagnosis {
	var d *alerts.Diagnosis
	for i := 0; d == nil; i++ {
		d = tests[i](e)
	}
	if p := e.longestWait(); p != nil && p.Overdue > 0 {
		d.Since = e.Now.Add(-p.Overdue)
	}
	return *d
}

func unknown(e *Evidence) *alerts.Diagnosis {
	return diagnosis(alerts.CauseUnknown, "Read the consumer's log, and this alert's section of the runbook.",
		"The offsets do not single out a cause: %s.", e.Findings[0])
}

func diagnosis(cause alerts.Cause, nextStep, evidence string, args ...any) *alerts.Diagnosis {
	return &alerts.Diagnosis{Cause: cause, Evidence: fmt.Sprintf(evidence, args...), NextStep: nextStep}
}

// since gives the time of day too, because an alert's text is read long after it was written.
func (e *Evidence) since(then time.Time) string {
	layout := "15:04 UTC"
	if e.Now.Sub(then) >= 12*time.Hour {
		layout = "2006-01-02 " + layout
	}
	if e.Now.Sub(then) < time.Second {
		return then.UTC().Format(layout)
	}
	return fmt.Sprintf("%s (%s)", then.UTC().Format(layout), words.Duration(e.Now.Sub(then)))
}

func (e *Evidence) waitingSince() string { return e.since(e.Now.Add(-e.longestWait().Overdue)) }

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return words.Count(int64(n)) + " " + noun
}

func times(n int) string {
	if n == 2 {
		return "twice"
	}
	return counted(n, "time")
}

func rate(perSecond float64) string {
	switch {
	case perSecond >= 100:
		return words.Count(int64(perSecond+0.5)) + "/s"
	case perSecond >= 1:
		return fmt.Sprintf("%.1f/s", perSecond)
	case perSecond >= 1.0/60:
		return fmt.Sprintf("%.1f/min", perSecond*60)
	}
	return fmt.Sprintf("%.1f/h", perSecond*3600)
}

func (m *Member) String() string {
	if m.MemberID == "" {
		return fmt.Sprintf("client %q at %s", m.ClientID, m.Host)
	}
	return fmt.Sprintf("member %q (client %q at %s)", m.MemberID, m.ClientID, m.Host)
}

// MissingAdvice is the evidence and the next step for an expected group that does not exist.
const MissingAdvice = "No broker lists the group: it never started, its commits expired, or it was renamed. " +
	"Start the consumer, or take it out of expected_groups."
