package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// EndToEnd judges the delay through a pipeline. It is known only once every stage has been judged, so Judge does not call it.
func EndToEnd(delay time.Duration, r *alerts.Rules, ceiling alerts.Level) alerts.Finding {
	threshold := r.EndToEnd.Capped(ceiling)
	level := threshold.Judge(delay)
	return alerts.Finding{Signal: alerts.EndToEnd, Level: level, Partition: alerts.NoPartition, Measured: int64(delay), Bound: int64(threshold.At(level))}
}
