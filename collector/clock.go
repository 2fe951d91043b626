package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// leastStep is far more than two clocks drift apart in one cycle.
const leastStep = 10 * time.Second

// clockWatch notices when the wall clock steps, as when it is set or the machine wakes from sleep.
type clockWatch struct {
	wall   time.Time
	uptime time.Duration
}

// step returns by how much the clock has stepped since the last look. remembered stands in for that look after a restart.
func (w *clockWatch) step(s *Settings, now time.Time, remembered lag.Instant) (step time.Duration) {
	last := *w
	if w.wall = now; s.Uptime != nil {
		w.uptime = s.Uptime()
	}
	switch passed := now.Round(0).Sub(last.wall.Round(0)); {
	case last.wall.IsZero():
		step = -remembered.Since(lag.At(now))
	case s.Uptime != nil:
		step = passed - (w.uptime - last.uptime)
	default:
		step = passed - max(0, now.Sub(last.wall))
	}
	if step.Abs() < leastStep {
		return 0
	}
	return step
}
