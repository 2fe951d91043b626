package collector

import (
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/cause"
)

// diagnose gathers the evidence about a topic that has findings.
func (c *cycle) diagnose(t *measurement, g *groupMemory) alerts.Diagnosis {
	r, f, group := t.reader, t.figures, t.group
	e := cause.Evidence{
		Now: c.now.Time(), Group: group.Name, Topic: t.Topic, Findings: t.Findings,
		Members: group.Members, HadMembers: g.Membership.HadMembers, EmptySince: g.Membership.EmptySince.Time(),
		Rebalances: g.Membership.ongoing(c.now), CommitsShown: group.ReportedLag == nil,
		Trend: f.Trend, WriteRate: f.WriteRate, CommitRate: f.CommitRate, Drain: f.Drain, Headroom: t.Headroom,
		RestsOnLastRead: f.RestsOnLastRead, Restoring: g.Restore.advancing(c.now), Connector: (*cause.Connector)(group.Connector),
	}
	if group.Memberless() || group.NoMembership {
		e.Members = 0
	}
	if f.CommitRate >= f.WriteRate {
		// Between two bursts of writes, only the long view shows that the group is too slow.
		e.WriteRate, e.CommitRate = r.Trend.WriteMean, r.Trend.ReadMean
	}
	if group.LeftToRestore != nil {
		e.LeftToRestore = *group.LeftToRestore
	}
	if back := r.Trend.Rewinds; f.Rewinding {
		e.Rewind = &cause.Rewind{Partition: back.Partition, Low: back.Low, High: back.High, Times: back.Count}
	}
	if len(c.reading.Brokers) > 0 && slices.Contains([]string{"classic", "consumer"}, group.Type) {
		e.Server = c.reading.Brokers[0].Address
	}

	e.Partitions = make([]cause.Partition, len(t.signals))
	for i, s := range t.signals {
		p, look := &t.Partitions[s.ID], &t.look.Partitions[s.ID]
		e.Partitions[i] = cause.Partition{
			ID: s.ID, Committed: p.Committed(), FirstWaiting: t.clocks[s.ID].Window.From, Waiting: p.Window, Overdue: p.Overdue,
			Standing: f.Partitions[s.ID].Standing, Behind: f.Partitions[s.ID].Behind, WriteRate: r.Trend.WriteRate(t.look, look),
			Moved: look.Moved.Time(), LastCommit: p.LastCommit, Owner: (*cause.Member)(p.Owner),
		}
		if p.Window == 0 {
			e.Partitions[i].HeldBack = s.OpenTransaction
		}
	}
	return cause.Diagnose(&e)
}
