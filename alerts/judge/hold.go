package judge

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// hold keeps a page at a learnt threshold among the findings until the group has recovered, or the config says otherwise.
func (j *Judge) hold(t *lag.Measurement, v *Verdict) {
	if v.Recovered || v.Limits.AutoCeiling < alerts.Page || j.Paging == nil {
		return
	}
	f, paging := j.Paging(t.Group.Name, t.Topic)
	if !paging || !v.Rules.LearnsPage(f.Signal) || v.Finding(f.Signal).Level == alerts.Page {
		return
	}
	f.Level, f.Held, f.Measured, f.Partitions = alerts.Page, true, 0, 1
	for i := range t.Partitions {
		if delay := int64(t.Partitions[i].Delay); delay > f.Measured {
			f.Partition, f.Measured = int32(i), delay
		}
	}
	v.Add(f)
}
