package signal

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// checkpointOverdue asks of each partition whether work has stood too long.
func checkpointOverdue(s *Subject) alerts.Finding {
	set, inSteps := s.Rules.Checkpoint, s.Reader.Flow.Slack() > 1
	f := atLeast(s, alerts.CheckpointOverdue, s.Limits.Checkpoint, func(p *lag.Partition) time.Duration {
		if inSteps && set.Judge(p.Overdue) == alerts.OK {
			return s.Stood(p)
		}
		return p.Overdue
	})
	f.Auto = set.At(f.Level) == alerts.Auto
	return f
}

// offsetsExpiring warns before the broker drops the commits of a group that stopped with a backlog.
func offsetsExpiring(s *Subject) alerts.Finding {
	if s.Group.OffsetsExpire.IsZero() || s.MaxOverdue < alerts.StoppedAfter {
		return alerts.Finding{}
	}
	left := s.Group.OffsetsExpire.Sub(s.Now.Time())
	if left > alerts.ExpiryNotice {
		return alerts.Finding{}
	}
	longest := slices.IndexFunc(s.Partitions, func(p lag.Partition) bool { return p.Overdue == s.MaxOverdue })
	return alerts.Finding{Signal: alerts.OffsetsExpiring, Level: alerts.Warn, Partition: int32(longest), Measured: int64(left), Bound: int64(alerts.ExpiryNotice)}
}
