package signal

import (
	"github.com/lagwatch/lagwatch/alerts"
)

func rebalanceStorm(s *Subject) alerts.Finding {
	rebalances := s.Seen.Membership.Ongoing(s.Now)
	heldUp := s.Trend == alerts.Stalled || s.Trend == alerts.FallingBehind || s.Limits.Checkpoint.Judge(s.MaxOverdue) != alerts.OK
	if !s.Rules.Trends || rebalances < alerts.StormFrom || !heldUp {
		return alerts.Finding{}
	}
	return alerts.Finding{Signal: alerts.RebalanceStorm, Level: alerts.Warn, Partition: alerts.NoPartition, Measured: int64(rebalances), Bound: alerts.StormFrom}
}
