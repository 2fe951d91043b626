package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Peak follows the backlog of the partitions that are late. Where records are written in spurts or read
// in runs, a backlog shrinks most of the time even if the group loses ground, and only its highs show that.
type Peak struct {
	High, Low, Last int64 // Low is the lowest since High
	At              lag.Instant
	Gap, LongestGap time.Duration // the two longest times from one high to the next
}

func (p *Peak) add(backlog int64, now lag.Instant) {
	if p.Last, p.Low = backlog, min(p.Low, backlog); backlog <= p.High {
		return
	}
	if p.At != 0 {
		gap := now.Since(p.At)
		p.Gap, p.LongestGap = max(p.Gap, min(p.LongestGap, gap)), max(p.LongestGap, gap)
	}
	p.High, p.Low, p.At = backlog, backlog, now
}

// rises reports whether new highs keep coming. One long gap is just a second burst on top of the first.
func (p *Peak) rises(now lag.Instant) bool {
	return p.Gap > 0 && float64(now.Since(p.At)) <= alerts.NextHighWithin*float64(p.Gap) && p.Last >= p.High/alerts.FallenParts
}

// followTrend finds which way the backlog goes, and when it will be drained.
func (s *Subject) followTrend() {
	flow, peak := &s.Reader.Flow, &s.Memory.Peak
	var stood, delay time.Duration
	var lateBacklog int64
	moved := flow.ReadAt // a source with commit times also knows of moves from before lagwatch looked
	for i := range s.Partitions {
		p := &s.Partitions[i]
		stood, delay, moved = max(stood, s.Stood(p)), max(delay, p.Delay), max(moved, p.Moved)
		if s.Late(p) {
			lateBacklog = lag.Sum(lateBacklog, p.Window)
		}
	}
	standing, late := stood >= s.StallAfter, delay > s.LateAfter
	if s.Restarted || !late && s.Unmeasured == 0 {
		*peak = Peak{}
	} else if s.Waited > 0 && s.Unmeasured == 0 {
		peak.add(lateBacklog, s.Now)
	}
	s.RestsOnLastRead = flow.OffByOne() && !standing && !late
	s.losingGround = late && (peak.rises(s.Now) || flow.Rewinds.Repeated(alerts.LosingRewinds, s.Now))

	switch s.Drain = lag.Unknown; {
	case s.Unmeasured > 0:
	case s.Waiting == 0:
		s.Trend, s.Drain = alerts.Steady, 0
	case delay == 0 && (s.Delay == lag.Unknown && flow.Watched > 0 || flow.Slack() >= s.MaxWindow):
		s.Trend = alerts.Steady // only markers wait, or what the group always leaves
	case standing && s.Now.Since(moved) >= s.StallAfter:
		s.Trend, s.CommitRate = alerts.Stalled, min(s.CommitRate, 0)
	case stood >= s.Limits.Patience:
		s.Trend = alerts.Stalled // however well the other partitions do, this backlog never drains
	case s.losingGround:
		s.Trend = alerts.FallingBehind
	default:
		s.compareCheckpoints(late)
	}
}

// compareCheckpoints goes by the last few where they are clear, and else by the peak.
func (s *Subject) compareCheckpoints(late bool) {
	flow, peak, noise := &s.Reader.Flow, &s.Memory.Peak, s.Noise()
	n := len(flow.Checkpoints)
	if n < 2 {
		return
	}

	// After a turn for the better, the pace counts from the top.
	from, last := &flow.Checkpoints[0], &flow.Checkpoints[n-1]
	for i := 1; i < n-1 && last.Backlog < flow.Checkpoints[n-2].Backlog; i++ {
		if flow.Checkpoints[i].Backlog >= from.Backlog {
			from = &flow.Checkpoints[i]
		}
	}
	change, current := last.Backlog-from.Backlog, flow.ShortViewHolds(s.Now)

	var shrinking float64 // offsets a second
	switch {
	case current && change < -noise && last.At > from.At:
		shrinking = float64(-change) / last.At.Since(from.At).Seconds()
	case flow.Rewinds.Count == 1 && n < lag.KeptCheckpoints:
		// The first checkpoints of a backfill may come before it has got going.
	case current && change > noise && (late || grewEachTime(flow)), peak.Last-peak.Low > 2*noise:
		s.Trend = alerts.FallingBehind
	case current && peak.High-peak.Last > 2*noise && last.At > peak.At:
		shrinking = float64(peak.High-peak.Last) / last.At.Since(peak.At).Seconds()
	case n >= lag.KeptCheckpoints:
		s.Trend = alerts.Steady
	}
	if shrinking > 0 && last.Backlog > 0 {
		left := lag.Seconds(float64(last.Backlog) / shrinking)
		s.Trend, s.Drain = alerts.CatchingUp, max(left-s.Now.Since(last.At), min(left, flow.Cycle))
	} else if shrinking > 0 {
		s.Trend = alerts.Steady
	}
}

func grewEachTime(flow *lag.Flow) bool {
	for i := 1; i < len(flow.Checkpoints); i++ {
		if flow.Checkpoints[i].Backlog <= flow.Checkpoints[i-1].Backlog {
			return false
		}
	}
	return len(flow.Checkpoints) >= lag.KeptCheckpoints
}
