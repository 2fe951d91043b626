package incident

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Alert is the whole life of one signal, for one group on one topic.
//
//	        a finding              it holds for --alert.for
//	(none) ───────────► pending ────────────────────────────► firing ◄──┐ the finding
//	  ▲ ▲                  │                                  │  │      │ comes back
//	  │ └──────────────────┘         deleted, replaced, muted │  ▼      │
//	  │     it is seen gone   ┌───────────────────────────────┘ settling┘
//	  └───────────────────────┴─────────────────────────────────┘ it is seen gone for alerts.Settle
//
// A settling alert still fires. Only watched time counts and only evidence moves it,
// so no restart, step of the clock or spell of blindness does.
type Alert struct {
	alerts.Finding              // as it was last found
	Found          alerts.Level // at the last look that could tell
	Firing         alerts.Level // OK while pending

	WarnHeld, PageHeld time.Duration // for how long the finding has been at that level or above
	Settled            time.Duration // for how long it has been below Firing

	Shared bool // it belongs to the incident of the group's shared cause
	Folded bool // that incident's notices are sent in its place

	// The words change seldom, since each change of a label is a new series.
	Summary, ThresholdText, Basis string
}

// advance takes the finding of one look, whose level is OK if there is none. A look that
// lacks a partition can show that things are worse, but not that they are better.
func (a *Alert) advance(f alerts.Finding, complete bool, elapsed time.Duration) {
	if !complete && f.Level < a.Found {
		return
	}
	a.WarnHeld = prolong(a.WarnHeld, min(a.Found, f.Level) >= alerts.Warn, elapsed)
	a.PageHeld = prolong(a.PageHeld, min(a.Found, f.Level) >= alerts.Page, elapsed)
	if complete || f.Level >= a.Firing {
		a.Settled = prolong(a.Settled, max(a.Found, f.Level) < a.Firing, elapsed)
	}
	if a.Found = f.Level; f.Level != alerts.OK {
		a.Finding = f
	}
}

func prolong(span time.Duration, holds bool, elapsed time.Duration) time.Duration {
	if !holds {
		return 0
	}
	return span + elapsed
}

// due is the level that the finding has held for long enough.
func (a *Alert) due(rules *alerts.Rules) alerts.Level {
	switch {
	case a.Found >= alerts.Page && a.PageHeld >= rules.Wait(a.Signal, alerts.Page):
		return alerts.Page
	case a.Found >= alerts.Warn && a.WarnHeld >= rules.Wait(a.Signal, alerts.Warn):
		return alerts.Warn
	}
	return alerts.OK
}

// decide sets the level at which the alert fires. covered is the level at which another alert reports the same trouble.
func (a *Alert) decide(rules *alerts.Rules, covered alerts.Level, learning bool) {
	if a.Found < a.Firing && a.Settled >= rules.Settle() || a.Firing < covered {
		a.Firing, a.Settled = alerts.OK, 0
	}
	if due := a.due(rules); due > max(a.Firing, covered) && (!learning || !a.Auto) {
		a.Firing = due
	}
}

// limit ends at once what the config, or a successor, no longer allows.
func (a *Alert) limit(ceiling alerts.Level) {
	if a.Found = min(a.Found, ceiling); a.Firing > ceiling {
		a.Firing = a.Found
	}
}

func (a *Alert) over() bool { return a.Found == alerts.OK && a.Firing == alerts.OK }

// aboutLateness tells the signals that are different views of one trouble.
func aboutLateness(s alerts.Signal) bool {
	return s == alerts.CheckpointOverdue || s == alerts.Behind || s == alerts.Lag || s == alerts.LagSeconds
}
