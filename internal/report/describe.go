package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
)

func describeCluster(s *collector.Snapshot) Cluster {
	c := Cluster{
		Name: s.Cluster, Up: s.Err == nil, Error: oneLine(s.Err), ListingError: oneLine(s.ListingError),
		MeasuredAt: instant(s.LastSuccess), MissingFeatures: []MissingFeature{},
	}
	if s.Shard.Count > 1 {
		c.Shard = fmt.Sprintf("%d/%d", s.Shard.Index, s.Shard.Count)
	}
	for _, f := range s.Features {
		if f.Missing != "" {
			c.MissingFeatures = append(c.MissingFeatures, MissingFeature{f.Name, f.Missing})
		}
	}
	return c
}

func oneLine(err error) string {
	if err == nil {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")
}

func (e *entry) describe(withPartitions bool) Group {
	g := Group{Cluster: e.snapshot.Cluster, Name: e.name, Verdict: e.verdict, Reasons: e.reasons(), Topics: []Topic{}}
	m := e.measured
	if m == nil {
		return g
	}
	g.State, g.Type, g.ProtocolType = m.State, m.Type, m.ProtocolType
	g.Members, g.OffsetsExpire = known(m.Members), instant(m.OffsetsExpire)
	for i := range m.Topics {
		g.Topics = append(g.Topics, describeTopic(e.snapshot, &m.Topics[i], withPartitions))
		g.include(g.Topics[i].Figures, i == 0)
	}
	slices.SortStableFunc(g.Topics, func(a, b Topic) int {
		return cmp.Or(worseFirst(a.Verdict, b.Verdict), cmp.Compare(orZero(b.MaxLag), orZero(a.MaxLag)))
	})
	return g
}

func worseFirst(a, b Verdict) int {
	return cmp.Compare(slices.Index(Verdicts, a), slices.Index(Verdicts, b))
}

func describeTopic(s *collector.Snapshot, t *collector.GroupTopic, withPartitions bool) Topic {
	out := Topic{
		Name: t.Topic, Verdict: topicVerdict(t), MaxLag: t.MaxLag, Headroom: optionalSeconds(t.Headroom),
		Uncommitted: t.Uncommitted, Unmeasured: t.Unmeasured, Fallbacks: t.EventTimeFallbacks,
		MovedOn: t.MovedOn, MaxVerdict: verdictOf(t.Limits.Ceiling, true),
		Figures: Figures{
			Lag: t.LagSum, Age: optionalSeconds(t.MaxAge), Overdue: optionalSeconds(t.MaxOverdue), Lost: t.Lost, Ahead: t.Ahead,
			CheckpointAge: age(t.NewestCommit, s.LastSuccess), Estimated: t.Estimated > 0,
		},
		Thresholds: Thresholds{
			Lag:     levels(t.Limits.Lag, func(n int64) *int64 { return &n }),
			Age:     levels(t.Limits.LagSeconds, seconds),
			Overdue: levels(t.Limits.Checkpoint, seconds),
		},
	}
	var window int64
	for id := range t.Partitions {
		window = saturatingSum(window, t.Partitions[id].Window)
		if withPartitions {
			out.Partitions = append(out.Partitions, describePartition(s, id, &t.Partitions[id]))
		}
	}
	if t.Unmeasured == 0 {
		out.Window = &window
	}
	return out
}

func levels[T ~int64, U any](t alerts.Threshold[T], convert func(T) *U) (l Levels[U]) {
	if t.Warn != alerts.Off {
		l.Warn = convert(t.Warn)
	}
	if t.Page != alerts.Off {
		l.Page = convert(t.Page)
	}
	return l
}

func describePartition(s *collector.Snapshot, id int, p *collector.Partition) Partition {
	out := Partition{ID: id, Measured: p.Measured, Commit: known(p.Commit), LastCommit: instant(p.LastCommit)}
	out.CheckpointAge = age(p.LastCommit, s.LastSuccess)
	if p.Owner != nil {
		out.Owner = &Owner{p.Owner.ClientID, p.Owner.Host}
	}
	if !p.Measured {
		return out
	}
	out.Start, out.Stable, out.End = known(p.Start), known(p.Stable), known(p.End)
	out.Lag, out.Window, out.Overdue, out.Ahead = &p.Lag, &p.Window, seconds(p.Overdue), new(p.Ahead())
	out.Estimated = p.Estimated
	if out.Start != nil {
		out.Lost = new(p.Lost())
	}
	if p.AgeKnown {
		out.Age = seconds(p.Age)
	}
	if p.First != nil {
		out.First = &Record{p.First.Offset, instant(p.First.Time), p.First.Headers}
	}
	return out
}
