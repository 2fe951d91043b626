// Package signal judges one group on one topic: it sets the thresholds in force, and finds what has reached them.
package signal

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

// Subject is one group on one topic at one look.
type Subject struct {
	*lag.Measurement
	Leftover
	Usual  baseline.Usual
	Rules  *alerts.Rules
	Memory *Memory

	// Judge sets the rest.
	Limits          Limits
	Levels          []alerts.Level // by partition; nil unless one warns or pages
	Trend           alerts.Trend
	Drain           time.Duration // 0 when nothing waits; Unknown unless the backlog shrinks
	StallAfter      time.Duration // from this wait on, a partition is Standing
	LateAfter       time.Duration // past this delay, it is Late
	RestsOnLastRead bool          // an off-by-one commit leaves a lag of 1, and nothing else waits for long

	losingGround bool // the backlog of the late partitions keeps reaching new highs
}

// Memory is what judging keeps of a subject between looks.
type Memory struct {
	Peak Peak
}

// signals has the most harmful first. Each gives a Finding at the level OK if it finds nothing.
// lagInRecords must follow those that judge time, because it reads the Levels that they set.
var signals = []func(*Subject) alerts.Finding{
	offsetsReset, recordsLost, checkpointOverdue, fallingBehind, lagInRecords, lagInSeconds, retentionNear,
	commitAhead, transactionOpen, offsetsExpiring, topicSilent, rebalanceStorm,
}

// Judge returns at most one finding for each signal, the highest level first.
func Judge(s *Subject) (findings []alerts.Finding) {
	s.Limits = s.fit()
	s.setBounds()
	s.followTrend()
	if s.capLimits(); s.Unmeasured == len(s.Partitions) {
		return nil
	}
	for _, signal := range signals {
		f := signal(s)
		if f.Level = min(f.Level, s.Limits.Ceiling); f.Level != alerts.OK {
			findings = append(findings, f)
		}
	}
	slices.SortStableFunc(findings, func(a, b alerts.Finding) int { return cmp.Compare(b.Level, a.Level) })
	return findings
}

// setBounds says from when a partition stands or is late. Both come sooner than any alert.
func (s *Subject) setBounds() {
	usual, cycle := &s.Usual, s.Reader.Flow.Cycle
	s.StallAfter, s.LateAfter = s.Limits.Patience, time.Duration(alerts.Alike*float64(usual.Wait))+alerts.LateCycles*cycle
	if usual.Kind == baseline.Checkpoints {
		s.StallAfter = min(s.StallAfter, max(alerts.StandingWaits*usual.Wait, usual.Wait+alerts.StandingCycles*cycle))
	}
}

// Standing reports whether work has waited far longer than usual.
func (s *Subject) Standing(p *lag.Partition) bool { return p.Window > 0 && s.Stood(p) >= s.StallAfter }

// StandingSince is when the longest wait of a standing partition began, or 0.
func (s *Subject) StandingSince() (since lag.Instant) {
	for i := range s.Partitions {
		if p := &s.Partitions[i]; s.Standing(p) && (since == 0 || s.Now.Add(-s.Stood(p)) < since) {
			since = s.Now.Add(-s.Stood(p))
		}
	}
	return since
}

// Late reports whether the delay is more than the usual wait explains.
func (s *Subject) Late(p *lag.Partition) bool { return p.Delay > s.LateAfter }

// atLeast finds the partition with the highest value, if that has reached the threshold.
func atLeast[T ~int64](s *Subject, signal alerts.Signal, t alerts.Threshold[T], value func(*lag.Partition) T) alerts.Finding {
	f := alerts.Finding{Signal: signal}
	for i := range s.Partitions {
		if v := value(&s.Partitions[i]); v > 0 {
			s.count(&f, i, t.Judge(v), int64(v), int64(v) > f.Measured)
		}
	}
	f.Bound = int64(t.At(f.Level))
	return f
}

// atMost finds the partition with the least time left, if that is down to the bound.
func atMost(s *Subject, signal alerts.Signal, level alerts.Level, bound time.Duration, timeLeft func(*lag.Partition) time.Duration) alerts.Finding {
	f := alerts.Finding{Signal: signal, Bound: int64(bound)}
	for i := range s.Partitions {
		if left := timeLeft(&s.Partitions[i]); left != lag.Unknown && left <= bound {
			s.count(&f, i, level, int64(left), int64(left) < f.Measured)
		}
	}
	return f
}

// count adds one partition to a finding, and notes the partition's own level.
func (s *Subject) count(f *alerts.Finding, id int, level alerts.Level, value int64, worse bool) {
	if level == alerts.OK {
		return
	}
	if s.Levels == nil {
		s.Levels = make([]alerts.Level, len(s.Partitions))
	}
	s.Levels[id] = max(s.Levels[id], min(level, s.Limits.Ceiling))
	if level > f.Level {
		f.Level, f.Partitions, worse = level, 0, true
	}
	if level == f.Level {
		if f.Partitions++; worse {
			f.Partition, f.Measured = int32(id), value
		}
	}
}
