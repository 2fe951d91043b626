package signal

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func commitAhead(s *Subject) alerts.Finding {
	if s.Ahead <= 0 {
		return alerts.Finding{}
	}
	return atLeast(s, alerts.CommitAhead, alerts.Threshold[int64]{Warn: 1}, func(p *lag.Partition) int64 {
		if !p.Measured() {
			return lag.Unknown
		}
		return p.Ahead()
	})
}
