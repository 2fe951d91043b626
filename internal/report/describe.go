package report

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// shareType is the Type of a share group. It has no commits, and its members do not own partitions.
const shareType = "share"

func describeCluster(s *collector.Snapshot, now time.Time) Cluster {
	c := Cluster{
		Name: s.Cluster, Up: s.Err == nil, Error: oneLine(s.Err), ListingError: oneLine(s.ListingError),
		MeasuredAt: instant(s.LastSuccess), Stale: stale(s, now), StaleAfter: *seconds(s.StaleAfter()), MissingFeatures: []MissingFeature{},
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

func stale(s *collector.Snapshot, now time.Time) bool {
	return s.Err != nil || now.Sub(s.LastSuccess) > s.StaleAfter()
}

func oneLine(err error) string {
	if err == nil {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")
}

func (e *entry) describe(now time.Time) *Group {
	g := &Group{Cluster: e.snapshot.Cluster, Name: e.name, Verdict: e.verdict, Stale: stale(e.snapshot, now), Routing: e.routingWithoutTopic()}
	if e.missing != nil {
		g.NextStep = cause.MissingAdvice
	}
	if e.measured == nil {
		g.Reasons = []Reason{e.reasonWithoutFigures()}
		return g
	}
	m := e.measured.Unpacked()
	g.State, g.Type, g.ProtocolType = m.State, m.Type, m.ProtocolType
	g.Members, g.OffsetsExpire, g.LeftToRestore = known(m.Members), instant(m.OffsetsExpire), known(m.LeftToRestore)
	if g.Members != nil { // rebalances are seen only in a group that can be described
		g.Rebalances, g.RecentRebalances = &m.Rebalances, &m.RecentRebalances
	}
	if c := m.Connector; c != nil {
		g.Connector = &Connector{c.Name, c.State, c.Tasks, c.Failed, c.Paused}
	}
	g.MembersNeeded, g.Chain = known(m.MembersNeeded()), describeChain(e.snapshot, m.Name)
	g.Topics = make([]Topic, len(m.Topics))
	for i := range m.Topics {
		g.Topics[i] = describeTopic(e.snapshot, m, &m.Topics[i])
		g.include(g.Topics[i].Figures, i == 0)
	}
	sortTopics(g.Topics)
	if len(g.Topics) > 0 {
		g.Diagnosis, g.Routing = g.Topics[0].Diagnosis, g.Topics[0].Routing
	}
	g.Progress, g.Reasons, g.MemberList = groupProgress(g.Topics), groupReasons(m, g.Topics), describeMembers(m)
	return g
}

// routingWithoutTopic is the routing of a group that has no topic to take it from.
func (e *entry) routingWithoutTopic() Routing {
	switch {
	case e.missing != nil:
		return describeRouting(e.missing.Routing)
	case e.unmeasured != nil:
		return describeRouting(orZero(e.unmeasured.Routing))
	default:
		return describeRouting(orZero(e.measured.Routing))
	}
}

func describeRouting(r alerts.Routing) Routing { return Routing{r.Labels, r.RunbookURL} }

// HasCommits is false for a share group, which so has no replay window and no checkpoint age.
func (g *Group) HasCommits() bool { return g.Type != shareType }

// MutedUntil is when the last of its topics ceases to be muted, or nil if none is muted for a time.
func (g *Group) MutedUntil() (until *time.Time) {
	for t := range g.EachTopic() {
		if t.MutedUntil != nil && t.MutedUntil.After(orZero(until)) {
			until = t.MutedUntil
		}
	}
	return until
}

// DoneWord is what the group does to records that it is done with: a share group commits nothing.
func (t *Topic) DoneWord() string {
	if t.group.Type == shareType {
		return "finished"
	}
	return "committed"
}

// EachTopic goes through Topics without copying them.
func (g *Group) EachTopic() iter.Seq[*Topic] {
	return func(yield func(*Topic) bool) {
		for i := range g.Topics {
			if !yield(&g.Topics[i]) {
				return
			}
		}
	}
}

func describeTopic(s *collector.Snapshot, g *collector.Group, t *collector.GroupTopic) Topic {
	d := t.Diagnosis
	out := Topic{
		snapshot: s, group: g, measured: t,
		Name: t.Topic, Verdict: verdictOf(t.Level(), t.Complete()), MaxVerdict: verdictOf(t.Limits.Ceiling, true), MovedOn: t.MovedOn,
		MaxLag: known(t.MaxLag), Headroom: seconds(t.Headroom), InFlight: known(t.InFlight),
		UsualWait: seconds(t.UsualWait), Delay: seconds(t.Delay), WriteRate: rate(t.WriteRate), CommitRate: rate(t.CommitRate),
		Unmeasured: t.Unmeasured, Unjudged: t.Unjudged, Fallbacks: known(t.EventTimeFallbacks),
		Progress:   Progress{Trend: nilIfZero(t.Trend), Drain: seconds(t.Drain), Waiting: known(t.Waiting)},
		Diagnosis:  Diagnosis{d.Cause, d.Evidence, d.NextStep, d.Command, instant(d.Since)},
		Routing:    describeRouting(t.Routing),
		Thresholds: describeThresholds(t.Limits),
		Figures:    Figures{Lag: known(t.LagSum), Estimated: t.Estimated > 0},
		Capacity:   describeCapacity(t.Capacity),
		Habit:      describeHabit(t.Limits), UsualWriteRate: rate(t.UsualWriteRate), UsualDelay: seconds(cmp.Or(max(t.Limits.UsualDelay, t.Limits.Habit.Wait), lag.Unknown)),
	}
	if t.EndToEnd != nil {
		out.EndToEnd = seconds(*t.EndToEnd)
	}
	if t.Rules != nil {
		out.MutedUntil = instant(t.Rules.MutedUntil)
	}

	var ageAtLeast, overdueAtLeast bool
	for id := range t.Partitions {
		p := &t.Partitions[id]
		ageAtLeast = ageAtLeast || p.Age == lag.Unknown || p.AgeAtLeast
		overdueAtLeast = overdueAtLeast || !p.Measured() || p.OverdueAtLeast
	}
	out.Age, out.AgeAtLeast = bounded(seconds(t.MaxAge), ageAtLeast)
	out.Overdue, out.OverdueAtLeast = bounded(seconds(t.MaxOverdue), overdueAtLeast)

	if g.Type == shareType {
		return out
	}
	out.Lost, out.Ahead, out.Skipped, out.Uncommitted = known(t.Lost), known(t.Ahead), &t.Skipped, t.Uncommitted
	out.CheckpointAge = age(t.NewestCommit, s.LastSuccess)
	out.Window, out.Reset = known(t.Waiting), describeReset(&t.Progress)
	return out
}

func describeThresholds(l *signal.Limits) Thresholds {
	return Thresholds{
		Lag:     levels(l.Lag, l.Basis(alerts.Lag), func(n int64) *int64 { return &n }),
		Age:     levels(l.LagSeconds, l.Basis(alerts.LagSeconds), seconds),
		Overdue: levels(l.Checkpoint, l.Basis(alerts.CheckpointOverdue), seconds),
		Behind:  levels(l.Behind, l.Basis(alerts.Behind), seconds),
		Silence: seconds(cmp.Or(l.Silence, lag.Unknown)),
	}
}

func levels[T ~int64, U any](t alerts.Threshold[T], learnt string, convert func(T) *U) Levels[U] {
	l := Levels[U]{Learnt: learnt}
	if t.Warn != alerts.Off {
		l.Warn = convert(t.Warn)
	}
	if t.Page != alerts.Off {
		l.Page = convert(t.Page)
	}
	return l
}

// History is the last hour or more, oldest first. Its last point holds until the time that is returned.
func (t *Topic) History() ([]lag.Point, time.Time) {
	return t.measured.History.Unpack(nil), t.snapshot.LastSuccess
}
