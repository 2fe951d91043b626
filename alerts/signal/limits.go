package signal

import (
	"cmp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

// Limits are the thresholds in force for a subject.
type Limits struct {
	alerts.Thresholds
	Behind   alerts.Threshold[time.Duration] // on the delay, so it includes the usual wait
	Headroom time.Duration                   // retention headroom at or below it warns; may be Off
	Silence  time.Duration                   // a topic that is not written for this long pages; may be Off
	Ceiling  alerts.Level                    // the highest level that the subject can reach

	basis basis
}

// limits keeps leftovers that nobody named from paging.
func (s *Subject) limits() Limits {
	l := s.fit()
	l.Silence, l.Ceiling = s.Rules.Silence, s.ceiling()

	highest := l.Ceiling
	if s.Seen.Restore.Advancing(s.Now) {
		highest = min(highest, alerts.Warn)
	}
	l.Lag, l.LagSeconds, l.Behind = l.Lag.Capped(highest), l.LagSeconds.Capped(highest), l.Behind.Capped(highest)
	if s.Group.CommitsAtClose && !s.Rules.Named && s.Rules.MaxLevel == nil {
		highest = min(highest, alerts.Warn)
	}
	l.Checkpoint = l.Checkpoint.Capped(highest)
	if l.Ceiling != alerts.OK {
		// A share, so that a healthy reader of a topic with short retention raises nothing.
		l.Headroom = s.Retention / 5
	}
	return l
}

func (s *Subject) ceiling() alerts.Level {
	switch r := s.Rules; {
	case r.MaxLevel != nil:
		return *r.MaxLevel
	case r.Console && !r.Named:
		return alerts.OK
	case s.MovedOn && !r.TopicNamed, s.Abandoned && !r.Named, s.RestsOnLastRead:
		return alerts.Warn
	}
	return alerts.Page
}

// Patience is the shortest wait for a checkpoint that raises an alert, or that would if alerts were on.
func Patience(r *alerts.Rules, h baseline.Habits) time.Duration {
	auto := autoCheckpoint(r, h)
	inForce := r.Checkpoint.Fill(auto)
	return cmp.Or(inForce.Warn, inForce.Page, auto.Warn)
}

// Abandoned tells a group that has no members, and has shown no sign of life for a day.
func Abandoned(topics []lag.Measurement, usualWait time.Duration) bool {
	g, seen, now := topics[0].Group, topics[0].Seen, topics[0].Now
	if !g.Memberless() && !g.NoMembership {
		return false
	}
	if !seen.Committed {
		// A broker soon deletes an empty group that has no commits, so it cannot be much older than this.
		return now.Since(max(seen.FirstSeen, seen.Membership.EmptySince)) >= abandonedAfter
	}
	active := seen.Membership.EmptySince
	for i := range topics {
		// Until commit times have loaded, a group that died long ago would pass for one that just did.
		active = max(active, topics[i].Reader.LastActive(g.TimesPending))
	}
	return now.Since(active) >= max(abandonedAfter, 4*usualWait)
}
