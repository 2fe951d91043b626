package signal

import (
	"cmp"
	"math"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// fit replaces each level that is alerts.Auto.
func (s *Subject) fit() Limits {
	r, u := s.Rules, &s.Usual
	late := time.Duration(alerts.LateFactor * float64(s.usualDelay())).Round(time.Second)
	behind := alerts.Threshold[time.Duration]{Warn: late + alerts.LateMargin, Page: late + alerts.TooLateMargin}

	// A count of records never pages, and neither does an age, which producers' clocks decide.
	lag, age := alerts.Threshold[int64]{Warn: alerts.Defaults().Lag.Warn}, alerts.Defaults().LagSeconds
	if age.Warn = max(age.Warn, behind.Page, u.Page); r.Lag.Warn == alerts.Auto {
		lag.Warn = max(lag.Warn, roundUp(s.Reader.Topic.WrittenInLast(max(behind.Page, u.Warn), s.Now)))
	}

	l := Limits{Habit: u.Habit, UsualDelay: max(u.Delay, u.Owed), set: r}
	highest, checkpoint := s.autoCeiling(), alerts.Threshold[time.Duration]{Warn: u.Warn, Page: u.Page}
	l.Lag, l.LagSeconds = r.Lag.Fill(lag.Capped(highest)), r.LagSeconds.Fill(age.Capped(highest))
	l.Checkpoint = r.Checkpoint.Fill(checkpoint.Capped(highest))
	l.Patience = Patience(l.Checkpoint, u.Warn)
	beyondTheWait := func(level time.Duration) time.Duration {
		if level == alerts.Off || level == alerts.Auto {
			return level
		}
		return level + u.Wait.Round(time.Second)
	}
	l.Behind = alerts.Threshold[time.Duration]{Warn: beyondTheWait(r.Behind.Warn), Page: beyondTheWait(r.Behind.Page)}.Fill(behind.Capped(highest))
	return l
}

// usualDelay is the longest that the group's habits explain just now.
func (s *Subject) usualDelay() time.Duration {
	u := &s.Usual
	if u.Kind == baseline.Pauses { // the hours have those, within bounds
		return max(u.Delay, u.Owed)
	}
	return max(u.Delay, u.Owed, u.Wait)
}

// roundUp adds a twentieth and keeps two digits, so that a threshold does not change with every cycle.
func roundUp(n int64) int64 {
	if n < 100 {
		return n
	}
	roomy := min(1.05*float64(n), 1e18)
	unit := math.Pow(10, math.Floor(math.Log10(roomy))-1)
	return int64(math.Ceil(roomy/unit) * unit)
}

// Basis says what the threshold of a signal was learnt from, such as "checkpoints
// every 10m". It is empty where both levels are defaults, or numbers that the user set.
func (l *Limits) Basis(signal alerts.Signal) string {
	return cmp.Or(l.BasisAt(signal, alerts.Page), l.BasisAt(signal, alerts.Warn))
}

// BasisAt is Basis for one level.
func (l *Limits) BasisAt(signal alerts.Signal, level alerts.Level) string {
	if l.set == nil {
		return ""
	}
	unlearnt := alerts.Defaults()
	switch signal {
	case alerts.Lag:
		if learnt(l.Lag, l.set.Lag, unlearnt.Lag, level) {
			return "the rate of writing"
		}
	case alerts.CheckpointOverdue:
		if learnt(l.Checkpoint, l.set.Checkpoint, unlearnt.Checkpoint, level) {
			return l.Habit.String()
		}
	case alerts.LagSeconds:
		if learnt(l.LagSeconds, l.set.LagSeconds, unlearnt.LagSeconds, level) {
			return l.lateness()
		}
	case alerts.Behind:
		if l.Behind.At(level) != alerts.Off {
			return l.lateness()
		}
	}
	return ""
}

func learnt[T ~int64](inForce, set, unlearnt alerts.Threshold[T], level alerts.Level) bool {
	value := inForce.At(level)
	return set.At(level) == alerts.Auto && value != alerts.Off && value != set.Fill(unlearnt).At(level)
}

func (l *Limits) lateness() string {
	if l.UsualDelay <= max(l.Habit.Wait, alerts.LateMargin) {
		return l.Habit.String()
	}
	return "its habit: usually up to " + words.Duration(l.UsualDelay.Round(time.Minute)) + " late at this hour"
}
