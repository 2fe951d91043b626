package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func retentionNear(s *Subject) alerts.Finding {
	if s.Rules.Trends {
		if f := atMost(s, alerts.RetentionNear, alerts.Page, alerts.LossNotice, s.timeToLoss); f.Level != alerts.OK {
			return f
		}
	}
	if s.Limits.Headroom == alerts.Off {
		return alerts.Finding{}
	}
	return atMost(s, alerts.RetentionNear, alerts.Warn, s.Limits.Headroom, func(p *lag.Partition) time.Duration { return p.Headroom })
}

// timeToLoss is how soon, at the present pace, retention deletes records that the
// partition has not checkpointed. It is Unknown if it never does, or if that is unknown.
func (s *Subject) timeToLoss(p *lag.Partition) time.Duration {
	if p.Delay <= 0 {
		return lag.Unknown
	}
	usual, log := s.Usual.Wait, &s.Reader.Topic.Partitions[p.ID]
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
		const year = 365 * 24 * time.Hour
		if regained >= 1 || p.Delay < usual+min(alerts.RacePause, (p.Delay+left)/2) {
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
	if soonest != lag.Unknown && !s.Standing(p) && !s.losingGround && s.drainTime(p) < soonest {
		return lag.Unknown
	}
	return soonest
}
