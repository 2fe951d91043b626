package signal

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// These bounds have no setting.
const (
	expiryNotice         = 24 * time.Hour
	stoppedAfter         = time.Hour
	abandonedAfter       = 24 * time.Hour
	transactionStuckFrom = 20 * time.Minute // brokers abort after 15 minutes at most, by default
	lossNotice           = 20 * time.Minute
	stormFrom            = 5 // rebalances within lag.RebalanceWindow
)

func lagInRecords(s *Subject) alerts.Finding {
	return atLeast(s, alerts.Lag, s.Limits.Lag, func(p *lag.Partition) int64 { return p.Lag })
}

func lagInSeconds(s *Subject) alerts.Finding {
	return atLeast(s, alerts.LagSeconds, s.Limits.LagSeconds, func(p *lag.Partition) time.Duration { return p.Age })
}

func checkpointOverdue(s *Subject) alerts.Finding {
	return atLeast(s, alerts.CheckpointOverdue, s.Limits.Checkpoint, func(p *lag.Partition) time.Duration { return p.Overdue })
}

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

func transactionOpen(s *Subject) alerts.Finding {
	return atLeast(s, alerts.TransactionOpen, alerts.Threshold[time.Duration]{Warn: transactionStuckFrom},
		func(p *lag.Partition) time.Duration { return p.OpenTransaction })
}

func offsetsExpiring(s *Subject) alerts.Finding {
	left := s.Group.OffsetsExpire.Sub(s.Now.Time())
	if s.Group.OffsetsExpire.IsZero() || left > expiryNotice || s.MaxOverdue < stoppedAfter {
		return alerts.Finding{}
	}
	longest := slices.IndexFunc(s.Partitions, func(p lag.Partition) bool { return p.Overdue == s.MaxOverdue })
	return alerts.Finding{Signal: alerts.OffsetsExpiring, Level: alerts.Warn, Partition: int32(longest), Measured: int64(left), Bound: int64(expiryNotice)}
}

func topicSilent(s *Subject) alerts.Finding {
	if s.Limits.Silence == alerts.Off {
		return alerts.Finding{}
	}
	silence := s.Reader.Topic.Silence()
	level := alerts.Threshold[time.Duration]{Page: s.Limits.Silence}.Judge(silence)
	return alerts.Finding{Signal: alerts.TopicSilent, Level: level, Partition: alerts.NoPartition, Measured: int64(silence), Bound: int64(s.Limits.Silence)}
}

func rebalanceStorm(s *Subject) alerts.Finding {
	rebalances := s.Seen.Membership.Ongoing(s.Now)
	heldUp := s.Trend == alerts.Stalled || s.Trend == alerts.FallingBehind || s.Limits.Checkpoint.Judge(s.MaxOverdue) != alerts.OK
	if !s.Rules.Trends || rebalances < stormFrom || !heldUp {
		return alerts.Finding{}
	}
	return alerts.Finding{Signal: alerts.RebalanceStorm, Level: alerts.Warn, Partition: alerts.NoPartition, Measured: int64(rebalances), Bound: stormFrom}
}

func recordsLost(s *Subject) alerts.Finding {
	f := atLeast(s, alerts.RecordsLost, alerts.Threshold[int64]{Page: 1}, func(p *lag.Partition) int64 { return p.ConfirmedLost })
	loss := &s.Reader.Flow.Loss
	if skipped := loss.Lately(s.Now); s.Rules.Trends && skipped > f.Measured {
		return alerts.Finding{Signal: alerts.RecordsLost, Level: alerts.Page, Partition: int32(loss.Partition), Measured: skipped, Bound: 1, Skipped: true}
	}
	return f
}

func fallingBehind(s *Subject) (f alerts.Finding) {
	m, threshold := s.Memory, s.Limits.Behind
	delay := func(p *lag.Partition) time.Duration { return p.Delay }
	fires := m.BehindSince != 0 && s.Now.Since(m.BehindSince) >= alerts.Behind.For(alerts.Page)
	holds := fires && threshold.Page != alerts.Off && (!s.draining || !s.recovering)
	if holds {
		// A batch dips under the threshold with each run. It has recovered only when a run leaves little behind.
		f = atLeast(s, alerts.Behind, alerts.Threshold[time.Duration]{Page: max(1, threshold.Page-s.UsualWait)}, delay)
		f.Bound = int64(threshold.Page)
	}
	if f.Level != alerts.Page && (holds || s.losingGround) {
		f = atLeast(s, alerts.Behind, threshold, delay)
	}
	if f.Level == alerts.Page {
		m.BehindSince = cmp.Or(m.BehindSince, s.Now)
	} else if s.Unmeasured == 0 {
		m.BehindSince = 0
	}
	return f
}
