package baseline

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Cadence learns the usual time from one checkpoint to the next.
type Cadence struct {
	Recent  [alerts.KeptWaits]time.Duration // the newest first
	Last    time.Duration                   // however long
	Longest time.Duration
	Count   int

	// A source's history shows gaps between commits, but not whether work waited in them.
	// So a short period stands in at the start, until watching disproves or replaces it.
	SourcePeriod    time.Duration
	SourceDisproved bool
}

func (c *Cadence) add(wait time.Duration) {
	c.Last, c.Longest, c.Count = wait, max(c.Longest, wait), c.Count+1
	if wait <= alerts.LongestCadence {
		copy(c.Recent[1:], c.Recent[:])
		c.Recent[0] = wait
	}
}

func (c *Cadence) noteSourcePeriod(t *lag.Measurement, watched, worked time.Duration) {
	if period := t.Group.CommitPeriods.Get(t.Topic); period != nil && *period > 0 && *period <= alerts.LongestSourcePeriod {
		c.SourcePeriod = *period
	}
	if period := c.SourcePeriod; period > 2*t.Reader.Flow.Cycle && !c.SourceDisproved {
		c.SourceDisproved = worked > period || watched > (alerts.SeenThrice+1)*period || idleTime(t) > period/2
	}
}

// idleTime is for how long the group had no work after its last checkpoint, as far as that is known.
func idleTime(t *lag.Measurement) time.Duration {
	var moved lag.Instant
	for i := range t.Partitions {
		p, log := &t.Partitions[i], &t.Reader.Topic.Partitions[i]
		if !p.Measured() || p.DelayAtLeast && p.Overdue <= t.Now.Since(log.SeenAt(p.FirstWaiting)) {
			return 0 // work may have waited before lagwatch looked
		}
		moved = max(moved, p.Moved)
	}
	if moved == 0 {
		return 0
	}
	return t.Now.Since(moved) - max(0, t.MaxOverdue)
}

func (c *Cadence) habit(cycle time.Duration) Habit {
	var usual top[time.Duration]
	for _, wait := range c.Recent {
		usual.add(wait)
	}
	wait := usual.second
	switch period := c.SourcePeriod; {
	case period > 0 && period <= 2*cycle && wait <= 2*cycle:
		wait = period // finer than lagwatch's own looks can tell
	case !c.SourceDisproved:
		wait = max(wait, period)
	}
	if wait == 0 {
		return Habit{}
	}
	wait = roundWait(wait)
	return expecting(Checkpoints, wait, graceFor(wait))
}

// floored keeps a habit from paging for a deployment, or sooner than so little watching can justify.
func (c *Cadence) floored(h Habit, watched time.Duration) Habit {
	least := alerts.Threshold[time.Duration]{Warn: alerts.LeastStallWarning, Page: alerts.LeastStall}
	switch unlearnt := alerts.Defaults().Checkpoint; {
	case watched < alerts.TrustedAfter || c.Count == 0:
		least = unlearnt
	case c.Count < alerts.EnoughWaits:
		longest := roundWait(c.Longest)
		least.Page = min(max(alerts.LeastEarlyStall, longest+graceFor(longest)), unlearnt.Page)
		least.Warn = time.Duration(alerts.EarlyWarningShare * float64(least.Page))
	}
	h.Warn, h.Page = max(h.Warn, least.Warn), max(h.Page, least.Page)
	return h
}

// top keeps the two highest values. The second is the highest that came twice, so one accident is not usual.
type top[T ~int64 | ~uint8] struct{ first, second T }

func (t *top[T]) add(value T) {
	t.first, t.second = max(t.first, value), max(t.second, min(t.first, value))
}
