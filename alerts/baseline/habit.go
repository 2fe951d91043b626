package baseline

import (
	"fmt"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// Habit is how long work may wait for a checkpoint just now, and why.
type Habit struct {
	Kind       Kind
	Wait       time.Duration // as usual; 0 until known
	Warn, Page time.Duration // what the habit no longer explains

	until lag.Instant // when the wait usually ends, for the kinds that follow the calendar
}

// Kind is what explains a wait.
type Kind uint8

// The kinds. From Rhythmic on, a clock explains the wait.
const (
	Unlearnt     Kind = iota
	Checkpoints       // the usual time from one to the next
	Pauses            // short ones that come at no fixed time
	SlowHours         // every wait is long at this time of day
	HeldBack          // every record waits about as long, as on a retry topic
	Rhythmic          // rests come at a regular period
	Daily             // a rest comes at this time of day
	Weekly            // a rest comes at this time of the week
	MidRun            // a job's run is under way, so it should not rest
	RunsEvery         // the user declared the wait
	FromSchedule      // the user declared when the job starts
)

// expecting makes a habit that pages when a wait outlasts the usual one by the grace.
func expecting(kind Kind, wait, grace time.Duration) Habit {
	return Habit{Kind: kind, Wait: wait, Warn: wait + grace - grace/alerts.WarningGraceParts, Page: wait + grace}
}

// graceFor tolerates one missed checkpoint, or a shift of the clock where that is less.
func graceFor(wait time.Duration) time.Duration {
	return min(time.Duration(alerts.MissedCheckpoint*float64(wait)), alerts.ClockShift)
}

func longer(a, b Habit) Habit {
	if b.Page > a.Page {
		return b
	}
	return a
}

// wait is the longest one that is under way, or else one that would begin now.
type wait struct {
	stopped, began lag.Instant // the group stopped working at some time between these
}

func (w wait) before(ago time.Duration) wait { return wait{w.stopped.Add(-ago), w.began.Add(-ago)} }

// habit finds what excuses the longest wait.
func (b *Baseline) habit(t *lag.Measurement, rules *alerts.Rules, slowWait time.Duration) Habit {
	began := t.Now.Add(-b.Stood)
	w := wait{stopped: min(b.CheckpointAt, began), began: began}

	timed := b.timed(t, rules, w)
	b.Excused = timed.Page
	anytime := longer(b.Cadence.habit(t.Reader.Flow.Cycle), pauses(b.Rests, t.Now))
	if level := b.Hours.Level; level > 0 {
		anytime = longer(anytime, expecting(HeldBack, level, max(alerts.LeastStall, level/alerts.LevelGraceParts)))
	}
	if float64(slowWait) > alerts.Alike*float64(max(b.Hours.Level, timed.Wait)) {
		anytime = longer(anytime, expecting(SlowHours, slowWait, graceFor(slowWait)))
	}
	anytime = b.Cadence.floored(anytime, b.Watched)

	if declared := timed.Kind >= RunsEvery; timed.Page > anytime.Page && b.midRun(t, declared) {
		moved := b.CheckpointAt.Since(began) // partitions may be read in turn
		if moved+anytime.Page < timed.Page {
			return Habit{Kind: MidRun, Wait: timed.Wait, Warn: moved + anytime.Warn, Page: moved + anytime.Page}
		}
	}
	if timed.Kind == RunsEvery {
		return timed
	}
	return longer(anytime, timed)
}

// timed is the longest wait that a clock explains.
func (b *Baseline) timed(t *lag.Measurement, rules *alerts.Rules, w wait) (h Habit) {
	if rules.Schedule != nil {
		var missed bool
		if h, missed = scheduled(t, rules.Schedule, w); missed {
			return h
		}
	} else if every := rules.RunsEvery; every != alerts.Off {
		late := max(every/alerts.DeclaredGraceParts, min(every, alerts.LeastStall))
		return Habit{Kind: RunsEvery, Wait: every, Warn: every + late/2, Page: every + late}
	}
	if len(b.Rests) < alerts.SeenTwice {
		return h
	}
	h = longer(h, b.byCalendar(Daily, day, w))
	h = longer(h, b.byCalendar(Weekly, week, w))
	return longer(h, b.Rhythm.habit(&b.Rests[len(b.Rests)-1], b.Worked, w))
}

// scheduled lets work wait for the next start. missed is set where no member has come for it, so no long run explains more.
func scheduled(t *lag.Measurement, schedule alerts.Schedule, w wait) (h Habit, missed bool) {
	start := schedule.Next(w.began.Time())
	if start.IsZero() {
		return Habit{}, false
	}
	grace := min(max(schedule.Next(start).Sub(start)/2, alerts.LeastStall), alerts.ClockShift)
	members := &t.Seen.Membership
	if missed = members.Joins(t.Group) && t.Group.Memberless() && members.EmptySince < lag.At(start); missed {
		grace = min(grace, alerts.LateStart)
	}
	h = expecting(FromSchedule, lag.At(start).Since(w.began), grace)
	h.until = lag.At(start)
	return h, missed
}

// midRun reports whether a job is still there, and has not read all that waited when its run began.
func (b *Baseline) midRun(t *lag.Measurement, declared bool) bool {
	finished := b.CheckpointAt.Since(b.WokeAt)
	n := len(b.Rests)
	if n > 0 { // some jobs always leave the newest records to the next run
		finished = max(finished, min(b.Rests[n-1].Left, b.Rests[max(0, n-2)].Left).Duration()*3/2)
	}
	present := declared && !t.Group.Memberless() || n > 0 && b.Rests[n-1].Empty && t.Group.Members > 0
	return present && b.Worked > 0 && b.Left > finished+alerts.LateMargin
}

// String gives the habit as what a threshold was learnt from. It is empty while nothing is known.
func (h Habit) String() string {
	wait := words.Duration(roundWait(h.Wait))
	end := h.until.Time().UTC()
	between := func(layout string) string {
		return fmt.Sprintf("its habit: usually waits up to %s between %s and %s UTC", wait, end.Add(-h.Wait).Format(layout), end.Format(layout))
	}
	switch h.Kind {
	case Checkpoints, Rhythmic:
		return "checkpoints every " + wait
	case Pauses:
		return "its habit: pauses for up to " + wait + " at no fixed time"
	case SlowHours:
		return "its habit: usually waits " + wait + " at this hour"
	case HeldBack:
		return "its habit: always about " + wait + " late"
	case MidRun:
		return "a run that has not finished"
	case Daily:
		return between("15:04")
	case Weekly:
		return between("Mon 15:04")
	case RunsEvery:
		return "runs_every " + words.Duration(h.Wait)
	case FromSchedule:
		return "its schedule, with a start on " + end.Format("Mon 15:04 UTC")
	}
	return ""
}

// roundWait drops the precision that sampling cannot give.
func roundWait(wait time.Duration) time.Duration {
	if wait >= 4*time.Minute {
		return wait.Round(time.Minute)
	}
	return max(time.Second, wait.Round(time.Second))
}
