package signal

import (
	"cmp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
)

// Limits are the thresholds in force for a subject.
type Limits struct {
	alerts.Thresholds
	Behind   alerts.Threshold[time.Duration] // on the delay, so it includes the usual wait
	Headroom time.Duration                   // retention headroom at or below it warns; may be Off
	Silence  time.Duration                   // a topic that is not written for this long pages; may be Off
	Patience time.Duration

	Ceiling     alerts.Level // the highest level that the subject can reach
	AutoCeiling alerts.Level // the same, at a learnt threshold

	// What the levels at auto were fitted to.
	Habit      baseline.Habit
	UsualDelay time.Duration
	set        *alerts.Rules
}

// capLimits keeps leftovers that nobody named from paging.
func (s *Subject) capLimits() {
	l := &s.Limits
	l.Silence, l.Ceiling = s.Rules.Silence, s.ceiling()
	l.AutoCeiling = min(l.Ceiling, s.autoCeiling())

	highest := l.Ceiling
	if s.Seen.Restore.Advancing(s.Now) || s.RestsOnLastRead && s.Rules.MaxLevel == nil {
		highest = min(highest, alerts.Warn)
	}
	l.Lag, l.LagSeconds, l.Behind = l.Lag.Capped(highest), l.LagSeconds.Capped(highest), l.Behind.Capped(highest)
	if s.Group.CommitsAtClose && !s.Rules.Named && s.Rules.MaxLevel == nil {
		highest = min(highest, alerts.Warn)
	}
	l.Checkpoint = l.Checkpoint.Capped(highest)
	if l.Ceiling != alerts.OK {
		l.Headroom = s.Retention / alerts.HeadroomParts
	}
}

func (s *Subject) ceiling() alerts.Level {
	switch r := s.Rules; {
	case r.MaxLevel != nil, r.Ceiling() < alerts.Page:
		return r.Ceiling()
	case s.MovedOn && !r.TopicNamed, s.Abandoned && !r.Named:
		return alerts.Warn
	case max(r.Lag.Page, int64(r.LagSeconds.Page), int64(r.Checkpoint.Page), int64(r.Behind.Page)) > 0:
		return alerts.Page // a number that the user set stays exact
	}
	return s.autoCeiling()
}

// autoCeiling is the highest level that a threshold at auto can reach.
func (s *Subject) autoCeiling() alerts.Level {
	switch {
	case s.Rules.Named || s.Rules.MaxLevel != nil:
	case s.Generated:
		return alerts.OK
	case s.Trial, s.Successor != "":
		return alerts.Warn
	}
	return alerts.Page
}

// Patience is the shortest wait for a checkpoint that raises an alert. Where none does, it is the given one.
func Patience(checkpoint alerts.Threshold[time.Duration], otherwise time.Duration) time.Duration {
	return cmp.Or(checkpoint.Warn, checkpoint.Page, otherwise)
}
