package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// transactionOpen pages only where the group has read up to the transaction, and no sooner than a stall of its own would.
func transactionOpen(s *Subject) alerts.Finding {
	f := atLeast(s, alerts.TransactionOpen, alerts.Threshold[time.Duration]{Warn: alerts.TransactionStuckFrom},
		func(p *lag.Partition) time.Duration { return p.OpenTransaction })
	if f.Level == alerts.OK || !s.Rules.Trends || s.Limits.Checkpoint.Page == alerts.Off {
		return f
	}
	page := alerts.Threshold[time.Duration]{Page: max(alerts.TransactionPagesFrom, s.Limits.Checkpoint.Page)}
	held := atLeast(s, alerts.TransactionOpen, page, func(p *lag.Partition) time.Duration {
		if p.Window > 0 {
			return 0
		}
		return p.OpenTransaction
	})
	if held.Level == alerts.Page {
		return held
	}
	return f
}
