package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// Course is the long view of a backlog. It notices a change however slow, because it
// compares with the last level that differed and not with a fixed time ago.
type Course struct {
	Direction int // 1 up, -1 down, 0 level
	Level     int64
	LevelAt   lag.Instant
	PeakAt    lag.Instant // when it last went up
	Pace      float64     // of the last step, in offsets a second

	Troughs Troughs
}

// add takes the backlog at a checkpoint. noise is by how much two such backlogs differ for
// no reason. A direction lapses when it is not confirmed within patience.
func (c *Course) add(backlog int64, at lag.Instant, noise int64, patience time.Duration) {
	switch change := backlog - c.Level; {
	case c.LevelAt == 0:
		*c = Course{Level: backlog, LevelAt: at, PeakAt: at, Troughs: Troughs{Extreme: backlog}}
	case change > 2*noise:
		c.step(1, backlog, at)
		c.PeakAt = at
	case change < -2*noise:
		c.step(-1, backlog, at)
	case at.Since(c.LevelAt) > patience:
		c.Direction = 0
	}
	c.Troughs.add(backlog, at, noise)
}

func (c *Course) step(direction int, backlog int64, at lag.Instant) {
	c.Pace = float64(backlog-c.Level) / max(time.Millisecond, at.Since(c.LevelAt)).Seconds()
	c.Direction, c.Level, c.LevelAt = direction, backlog, at
}

// Troughs follows the low points of a backlog. Where records are written in spurts or read in
// batches, the backlog shrinks most of the time even if the group loses ground, and only they show it.
type Troughs struct {
	Climbing bool
	Extreme  int64 // the top of this climb, or the bottom of this descent

	Last  int64 // the last trough that differed from the one before
	At    lag.Instant
	Gap   time.Duration // the longest between two rises
	Rises int           // in a row
}

func (t *Troughs) add(backlog int64, at lag.Instant, noise int64) {
	switch {
	case t.Climbing == (backlog > t.Extreme):
		t.Extreme = backlog
	case t.Climbing && backlog < t.Extreme-noise:
		t.Climbing, t.Extreme = false, backlog
	case !t.Climbing && backlog > t.Extreme+noise:
		t.note(t.Extreme, at, noise)
		t.Climbing, t.Extreme = true, backlog
	}
	if backlog <= noise || backlog < t.Last-noise {
		t.Last, t.Gap, t.Rises = backlog, 0, 0
	}
}

func (t *Troughs) note(trough int64, at lag.Instant, noise int64) {
	switch {
	case t.At == 0:
		t.Last, t.At = trough, at
	case trough > t.Last+noise:
		t.Last, t.At, t.Gap = trough, at, max(t.Gap, at.Since(t.At))
		t.Rises++
	case t.Rises == 0:
		t.At = at
	}
}

// rise needs two rises, because a single one is just a second burst on top of the first.
func (t *Troughs) rise(now lag.Instant) bool {
	return t.Rises >= 2 && now.Since(t.At) <= 2*t.Gap
}
