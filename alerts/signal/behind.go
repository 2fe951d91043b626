package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// fallingBehind asks of each partition whether it is too late. One that is catching up warns where it would have paged.
func fallingBehind(s *Subject) alerts.Finding {
	f, threshold := alerts.Finding{Signal: alerts.Behind}, s.Limits.Behind
	for i := range s.Partitions {
		p := &s.Partitions[i]
		level := threshold.Judge(p.Delay)
		if level == alerts.OK || s.judgedAsStall(p, level) {
			continue
		}
		if s.catchesUp(p) {
			level--
		}
		if threshold.At(level) != alerts.Off {
			s.count(&f, i, level, int64(p.Delay), int64(p.Delay) > f.Measured)
		}
	}
	f.Bound, f.Auto = int64(threshold.At(f.Level)), s.Rules.Behind.At(f.Level) == alerts.Auto
	return f
}

// judgedAsStall leaves a stall to the checkpoint threshold, unless the user has turned that off and set this one.
func (s *Subject) judgedAsStall(p *lag.Partition, level alerts.Level) bool {
	insteadOfIt := s.Rules.Checkpoint.At(level) == alerts.Off && s.Rules.Behind.At(level) != alerts.Auto
	return !insteadOfIt && float64(s.Stood(p)) > alerts.StallShare*float64(p.Delay)
}

// catchesUp reports whether a partition's backlog will be gone within hours, and before
// retention deletes any of it. Until its pace is known, it gets the benefit of the doubt.
func (s *Subject) catchesUp(p *lag.Partition) bool {
	resting := s.Stood(p) >= max(alerts.RestFrom, alerts.UnusualWaits*s.Usual.LastWait)
	switch {
	case s.losingGround, s.Stood(p) >= s.Limits.Patience, s.Reader.Flow.Rewinds.Repeated(alerts.RewindsFrom, s.Now):
		return false
	case s.Trend == "", p.CommitRate == lag.Unknown:
		return true
	case resting:
		return false
	}
	return s.drainTime(p) <= alerts.LongestDrain && s.timeToLoss(p) == lag.Unknown
}

// drainTime is when one partition's backlog is gone, at the present rates.
func (s *Subject) drainTime(p *lag.Partition) time.Duration {
	written := s.Reader.Topic.Partitions[p.ID].WriteRate(max(s.Reader.Flow.Cycle, s.Usual.LastWait), s.Now)
	return lag.Seconds(float64(max(1, p.Window)) / max(0, p.CommitRate-written))
}

// Recovered reports whether there is evidence that the subject is back at its usual.
func (s *Subject) Recovered() bool {
	u := &s.Usual
	for i := range s.Partitions {
		p := &s.Partitions[i]
		stood := s.Stood(p)
		var late, usual time.Duration
		switch {
		case !p.Measured(), s.Standing(p), p.DelayAtLeast && !p.NothingSinceJoining():
			return false
		case u.Job: // a run must leave little for the next one
			late, usual = min(p.Delay, u.Left), u.Wait/alerts.LeftByRunParts
		case stood < alerts.RestFrom:
			late, usual = p.Delay-stood, u.Delay
		default:
			late = p.Delay - stood
		}
		if late > usual+alerts.LateMargin {
			return false
		}
	}
	return true
}
