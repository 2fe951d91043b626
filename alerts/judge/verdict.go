package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// Verdict is what was decided about one group on one topic.
type Verdict struct {
	Findings []alerts.Finding // the highest level first
	Limits   *signal.Limits   // shared with the verdict before, unless they have changed
	Levels   []alerts.Level   // what each partition's own values reach; nil where all are ok

	Trend          alerts.Trend  // empty until known
	Drain          time.Duration // 0 when nothing waits; Unknown unless the backlog shrinks
	UsualWait      time.Duration
	UsualWriteRate float64 // as in baseline.Usual

	StandingSince lag.Instant // when the longest wait of a standing partition began; 0 if none stands
	Recovered     bool        // every partition is measured, none stands, and the delay is at its usual

	Diagnosis alerts.Diagnosis // zero unless there are findings, or the group is replaying, or an earlier stage starves it

	Capacity  *baseline.Sizing // nil until it has been behind
	EndToEnd  *time.Duration   // nil unless an earlier stage writes the topic; Unknown if one is unmeasured
	StarvedBy string           // the group that the cause upstream names, if it is in this cluster

	Rules   *alerts.Rules
	Routing alerts.Routing
}

// Level is the highest level of the findings.
func (v *Verdict) Level() alerts.Level {
	if len(v.Findings) == 0 {
		return alerts.OK
	}
	return v.Findings[0].Level
}

// Finding returns the finding of a signal, whose level is OK if there is none.
func (v *Verdict) Finding(signal alerts.Signal) alerts.Finding {
	if i := slices.IndexFunc(v.Findings, func(f alerts.Finding) bool { return f.Signal == signal }); i >= 0 {
		return v.Findings[i]
	}
	return alerts.Finding{}
}

// Add puts a finding in its place, instead of any other of its signal.
func (v *Verdict) Add(f alerts.Finding) {
	v.Findings = append(slices.DeleteFunc(v.Findings, func(old alerts.Finding) bool { return old.Signal == f.Signal }), f)
	slices.SortStableFunc(v.Findings, func(a, b alerts.Finding) int { return cmp.Compare(b.Level, a.Level) })
}

// PartitionLevel also counts the findings about the whole topic that name the partition as their worst.
func (v *Verdict) PartitionLevel(id int) (level alerts.Level) {
	if v.Levels != nil {
		level = v.Levels[id]
	}
	if i := v.FindingOn(id); i >= 0 {
		level = max(level, v.Findings[i].Level)
	}
	return level
}

// FindingOn is the index of the worst finding that names the partition, or -1.
func (v *Verdict) FindingOn(partition int) int {
	return slices.IndexFunc(v.Findings, func(f alerts.Finding) bool { return int(f.Partition) == partition })
}

// Harm ranks verdicts of one level. The lowest is the worst.
type Harm int

// The kinds of harm.
const (
	LosingRecords Harm = iota
	AboutToLoseRecords
	Stopped // or missing
	FallingBehind
	OtherHarm
	CatchingUp
)

// stoppingCauses are those under which some work does not move at all.
var stoppingCauses = []alerts.Cause{
	alerts.CauseStopped, alerts.CauseNotCommitting, alerts.CauseStuckPartition, alerts.CauseStuckMember, alerts.CauseCrashLoop,
	alerts.CauseTaskFailed, alerts.CauseTaskPaused,
}

// Harm is the worst that is happening.
func (v *Verdict) Harm() Harm {
	switch {
	case v.raises(alerts.RecordsLost), v.raises(alerts.OffsetsReset):
		return LosingRecords
	case v.raises(alerts.RetentionNear):
		return AboutToLoseRecords
	case v.HasStopped():
		return Stopped
	case v.Trend == alerts.FallingBehind, v.raises(alerts.Behind):
		return FallingBehind
	case v.Trend == alerts.CatchingUp && len(v.Findings) > 0:
		return CatchingUp
	default:
		return OtherHarm
	}
}

// HasStopped reports whether some work does not move at all.
func (v *Verdict) HasStopped() bool {
	return v.Trend == alerts.Stalled || slices.Contains(stoppingCauses, v.Diagnosis.Cause) || v.raises(alerts.CheckpointOverdue)
}

// raises reports whether the signal is one of those that give the verdict its level.
func (v *Verdict) raises(signal alerts.Signal) bool {
	return slices.ContainsFunc(v.Findings, func(f alerts.Finding) bool { return f.Signal == signal && f.Level == v.Level() })
}
