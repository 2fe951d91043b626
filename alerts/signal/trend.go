package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// followTrend finds which way the backlog goes, and when it will be drained.
func (s *Subject) followTrend() {
	flow, m, usual := &s.Reader.Flow, s.Memory, s.UsualWait
	s.StallAfter, s.LateAfter, s.Drain = Patience(s.Rules, s.Habits), usual+usual/4+2*flow.Cycle, lag.Unknown
	if usual > 0 {
		s.StallAfter = min(s.StallAfter, max(2*usual, usual+3*flow.Cycle))
	}
	if s.Restarted {
		m.Course = Course{}
	}
	if n := len(flow.Checkpoints); n > 0 && flow.Checkpoints[n-1].Seen == s.Now {
		m.Course.add(flow.Checkpoints[n-1].Backlog, flow.Checkpoints[n-1].At, s.Noise(), max(40*flow.Cycle, 3*usual))
	}

	var standing, late bool
	var delay time.Duration
	moved := flow.ReadAt // a source with commit times also knows of moves from before lagwatch looked
	for i := range s.Partitions {
		p := &s.Partitions[i]
		standing, late, delay, moved = standing || s.Standing(p), late || s.Late(p), max(delay, p.Delay), max(moved, p.Moved)
	}
	s.RestsOnLastRead = flow.OffByOne() && !standing && !late

	switch {
	case s.Unmeasured > 0:
		return
	case s.Waiting == 0:
		s.Trend, s.Drain = alerts.Steady, 0
	case delay == 0 && s.Delay == lag.Unknown && flow.Watched > 0, s.RestsOnLastRead && s.MaxWindow == 1:
		s.Trend = alerts.Steady
	case standing && s.Now.Since(moved) >= s.StallAfter:
		s.Trend, s.CommitRate = alerts.Stalled, min(s.CommitRate, 0)
	default:
		s.concludeTrend(late)
	}
	s.draining = s.Trend == alerts.CatchingUp && s.drainsInTime()
	s.recovering = s.Trend == alerts.CatchingUp && m.Course.Direction < 0 && m.Course.LevelAt.Since(m.Course.PeakAt) >= usual/2
	s.settling = s.Trend == "" && (flow.ReadAt != 0 || flow.Rewinds.Count > 0)

	// A consumer that holds records back on purpose has a backlog that grows with the traffic, and a level delay.
	s.losingGround = s.Trend == alerts.FallingBehind && delay > m.UsualDelay+m.UsualDelay/10
	m.UsualDelay = min(delay, m.UsualDelay+time.Duration(float64(delay-m.UsualDelay)*min(1, flow.Cycle.Hours())))
}

// concludeTrend goes by the last few checkpoints where they are clear, and else by the long view.
func (s *Subject) concludeTrend(behind bool) {
	t, course := &s.Reader.Flow, &s.Memory.Course
	n := len(t.Checkpoints)
	if behind && (t.Rewinds.Repeated(3, s.Now) || course.Troughs.rise(s.Now)) {
		s.Trend = alerts.FallingBehind
		return
	}
	if n < 2 {
		return
	}

	// After a turn for the better, the pace counts from the peak.
	from, last := &t.Checkpoints[0], &t.Checkpoints[n-1]
	for i := 1; i < n-1 && last.Backlog < t.Checkpoints[n-2].Backlog; i++ {
		if t.Checkpoints[i].Backlog >= from.Backlog {
			from = &t.Checkpoints[i]
		}
	}
	change, current := last.Backlog-from.Backlog, t.ShortViewHolds(s.Now)

	var shrinking float64 // offsets a second
	switch {
	case current && change < -s.Noise() && last.At > from.At:
		shrinking = float64(-change) / last.At.Since(from.At).Seconds()
	case t.Rewinds.Count == 1 && n < lag.KeptCheckpoints:
		// The first checkpoints of a backfill may come before it has got going.
	case behind && course.Direction > 0, current && change > s.Noise() && (grewEachTime(t) || (behind && course.Direction == 0)):
		s.Trend = alerts.FallingBehind
	case current && behind && course.Direction < 0 && change <= s.Noise():
		shrinking = -course.Pace
	case n >= lag.KeptCheckpoints || course.Direction < 0:
		s.Trend = alerts.Steady
	}
	if shrinking > 0 && last.Backlog > 0 {
		left := lag.Seconds(float64(last.Backlog) / shrinking)
		s.Trend, s.Drain = alerts.CatchingUp, max(left-s.Now.Since(last.At), min(left, t.Cycle))
	} else if shrinking > 0 {
		s.Trend = alerts.Steady
	}
}

func grewEachTime(t *lag.Flow) bool {
	for i := 1; i < len(t.Checkpoints); i++ {
		if t.Checkpoints[i].Backlog <= t.Checkpoints[i-1].Backlog {
			return false
		}
	}
	return len(t.Checkpoints) >= lag.KeptCheckpoints
}
