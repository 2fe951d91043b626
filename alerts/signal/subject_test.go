package signal

import (
	"cmp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

// subject is the group on a topic with the given partitions, as a policy sees it with no history.
func subject(policy alerts.Policy, group string, partitions ...lag.Partition) *Subject {
	m := &lag.Measurement{
		Now: lag.At(time.Date(2026, time.March, 6, 12, 0, 0, 0, time.UTC)), Group: &lag.GroupReading{Name: group}, Seen: &lag.GroupMemory{},
		Reader: &lag.Reader{Topic: &lag.TopicMemory{Partitions: make([]lag.LogHistory, len(partitions))}}, Progress: lag.Progress{Partitions: partitions},
	}
	for i := range partitions {
		p := &partitions[i]
		p.ID, p.Headroom = int32(i), cmp.Or(p.Headroom, lag.Unknown)
		m.MaxOverdue, m.Ahead = max(m.MaxOverdue, p.Overdue), m.Ahead+p.Ahead()
	}
	rules := policy.Rules("", group, "")
	return &Subject{Measurement: m, Usual: new(baseline.Baseline).Observe(m, &rules), Rules: &rules, Memory: &Memory{}}
}

func overriding(o alerts.Override) alerts.Policy {
	p := alerts.Learning()
	p.Overrides = []alerts.Override{o}
	return p
}
