package judge

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// localCauses are those that more members do not mend.
var localCauses = []alerts.Cause{
	alerts.CauseHotPartition, alerts.CauseSlowPartition, alerts.CauseStuckPartition, alerts.CauseSlowMember, alerts.CauseStuckMember, alerts.CauseCrashLoop,
}

// size lets the capacity learn from this look, and holds it against the rest of the verdict.
func size(s *signal.Subject, c *baseline.Capacity, v *Verdict) *baseline.Sizing {
	c.Observe(s.Measurement)
	sizing := c.Size(s.Measurement, baseline.Condition{
		Standing: s.Standing, Local: slices.Contains(localCauses, v.Diagnosis.Cause), Recovered: v.Recovered, Drain: v.Drain, Peak: s.Usual.PeakWriteRate,
	})
	if v.Diagnosis.Cause == alerts.CauseTooSlow && sizing != nil {
		v.Diagnosis.NextStep = cmp.Or(cause.Resize(sizing), v.Diagnosis.NextStep)
	}
	return sizing
}

// MembersNeeded adds up a group's topics, one call of Add for each.
type MembersNeeded struct {
	most             int
	written, unsized float64 // records a second: on all topics, and on those of unknown capacity
	unknown          bool
}

// Add takes in one topic.
func (m *MembersNeeded) Add(p *lag.Progress, v *Verdict) {
	switch m.written += max(0, p.WriteRate); {
	case p.MovedOn:
	case v.Capacity == nil:
		m.unsized, m.unknown = m.unsized+max(0, p.WriteRate), m.unknown || !v.Recovered
	default:
		m.most, m.unknown = max(m.most, v.Capacity.Needed), m.unknown || v.Capacity.Needed == lag.Unknown
	}
}

// Result is what the neediest topic needs, since each pace was measured while the others took their share
// of the members' time. A group does not shrink by that alone while it has much other work. It may be Unknown.
func (m *MembersNeeded) Result(members int) int {
	switch {
	case m.unknown || m.most == 0:
		return lag.Unknown
	case m.unsized > alerts.MinorTopicShare*m.written:
		return max(m.most, members)
	}
	return m.most
}
