package signal

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func recordsLost(s *Subject) alerts.Finding {
	f := atLeast(s, alerts.RecordsLost, alerts.Threshold[int64]{Page: 1}, func(p *lag.Partition) int64 { return p.ConfirmedLost })
	loss := &s.Reader.Flow.Loss
	if skipped := loss.Lately(s.Now); s.Rules.Trends && skipped > f.Measured {
		return alerts.Finding{Signal: alerts.RecordsLost, Level: alerts.Page, Partition: int32(loss.Partition), Measured: skipped, Bound: 1, Skipped: true}
	}
	return f
}
