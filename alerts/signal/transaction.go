package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func transactionOpen(s *Subject) alerts.Finding {
	return atLeast(s, alerts.TransactionOpen, alerts.Threshold[time.Duration]{Warn: alerts.TransactionStuckFrom},
		func(p *lag.Partition) time.Duration { return p.OpenTransaction })
}
