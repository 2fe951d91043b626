package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func retentionNear(s *Subject) alerts.Finding {
	if s.Rules.Trends && !s.draining {
		if f := atMost(s, alerts.RetentionNear, alerts.Page, lossNotice, s.timeToLoss); f.Level != alerts.OK {
			return f
		}
	}
	if s.Limits.Headroom == alerts.Off {
		return alerts.Finding{}
	}
	return atMost(s, alerts.RetentionNear, alerts.Warn, s.Limits.Headroom, func(p *lag.Partition) time.Duration { return p.Headroom })
}

// drainsInTime reports whether the backlog will be gone within hours, and before retention deletes any of it.
func (s *Subject) drainsInTime() bool {
	for i := range s.Partitions {
		if left := s.timeToLoss(&s.Partitions[i]); left != lag.Unknown && left <= s.Drain {
			return false
		}
	}
	return s.Drain <= longestDrain
}

// timeToLoss is how soon, at the present pace, retention deletes records that the
// partition has not checkpointed. It is Unknown if it never does, or if that is unknown.
func (s *Subject) timeToLoss(p *lag.Partition) time.Duration {
	if p.Delay <= 0 {
		return lag.Unknown
	}
	usual, log := s.UsualWait, &s.Reader.Topic.Partitions[p.ID]
	if p.Headroom != lag.Unknown && p.Headroom < usual-p.Overdue && p.Delay < usual {
		return p.Headroom // the next run comes too late
	}
	pace := p.CommitRate
	if s.Standing(p) {
		pace = 0
	} else if pace == lag.Unknown {
		return lag.Unknown
	}

	soonest := time.Duration(lag.Unknown)
	// race takes the time that is left, and the share of it that the consumer wins back as time passes.
	race := func(left time.Duration, regained float64) {
		const pause, year = 4 * time.Minute, 365 * 24 * time.Hour // a pause, as in a deployment, is no race
		if regained >= 1 || p.Delay < usual+min(pause, (p.Delay+left)/2) {
			return
		}
		until := time.Duration(min(float64(max(0, left))/(1-regained), float64(year)))
		soonest = lag.Least(soonest, until)
	}

	if p.Headroom != lag.Unknown {
		rate := log.RateAt(p.FirstWaiting)
		if rate == 0 {
			rate = s.LongWriteRate(log)
		}
		switch {
		case pace == 0:
			race(p.Headroom, 0)
		case rate > 0:
			race(p.Headroom, pace/rate)
		}
	}
	if front, rate := log.Deletion.Front(s.Now); rate > 0 && !s.Reader.Flow.Loss.Trimmed && p.Commit >= 0 {
		race(lag.Seconds((float64(p.Commit)-front)/rate), pace/rate)
	}
	return soonest
}
