package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func lagInRecords(s *Subject) alerts.Finding {
	f := atLeast(s, alerts.Lag, s.Limits.Lag, func(p *lag.Partition) int64 {
		switch {
		case s.Rules.Lag.Judge(p.Lag) != alerts.OK:
		case s.Usual.Job && p.DelayAtLeast:
			return 0 // it has gathered since before lagwatch looked, so no rate says what to expect
		case !p.DelayAtLeast && s.Levels == nil:
			return 0 // it was judged by time, and found in order
		}
		return p.Lag
	})
	f.Auto = s.Rules.Lag.At(f.Level) == alerts.Auto
	return f
}

// lagInSeconds goes by timestamps. At auto, it ignores an old one on a record that lagwatch saw arrive just now.
func lagInSeconds(s *Subject) alerts.Finding {
	set := s.Rules.LagSeconds
	f := atLeast(s, alerts.LagSeconds, s.Limits.LagSeconds, func(p *lag.Partition) time.Duration {
		if onTime := !p.DelayAtLeast && !s.Late(p); onTime && s.Rules.Consumer.EventTime == nil && set.Judge(p.Age) == alerts.OK {
			return 0
		}
		return p.Age
	})
	f.Auto = set.At(f.Level) == alerts.Auto
	return f
}
