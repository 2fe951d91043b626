package signal

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func recordsLost(s *Subject) alerts.Finding {
	threshold := alerts.Threshold[int64]{Page: 1}
	if s.RestsOnLastRead { // the record that has gone was most likely read
		threshold = threshold.Capped(alerts.Warn)
	}
	f := atLeast(s, alerts.RecordsLost, threshold, func(p *lag.Partition) int64 { return p.ConfirmedLost })
	loss := &s.Reader.Flow.Loss
	if skipped := loss.Lately(s.Now); s.Rules.Trends && skipped > f.Measured {
		return alerts.Finding{Signal: alerts.RecordsLost, Level: alerts.Page, Partition: int32(loss.Partition), Measured: skipped, Bound: 1, Skipped: true}
	}
	return f
}
