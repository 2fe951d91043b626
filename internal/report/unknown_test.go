package report_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

func groupOf(s *collector.Snapshot, name string) *collector.Group {
	return &s.Groups[slices.IndexFunc(s.Groups, func(g collector.Group) bool { return g.Name == name })]
}

// idle is a group that has read all of clicks and audit. Its topics are in the order audit, clicks.
func idle() *collector.Snapshot {
	g := reporttest.Group("g", "clicks", time.Minute, 100, 20_000)
	g.Commits["audit"] = reporttest.Group("", "audit", time.Minute, 900).Commits["audit"]
	return reporttest.Measure("prod", nil, g)
}

// An idle topic or partition must not say "0" for one that is unknown.
func TestUnknownIsNotZero(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(*collector.GroupTopic, *lag.Partition)
		age, overdue string // of the group, of its topic clicks, and of that topic's partition 1
	}{
		"all known":       {func(*collector.GroupTopic, *lag.Partition) {}, "0s", "0s"},
		"an unknown age":  {func(_ *collector.GroupTopic, p *lag.Partition) { p.Age = lag.Unknown }, "-", "0s"},
		"age at least 0":  {func(_ *collector.GroupTopic, p *lag.Partition) { p.AgeAtLeast = true }, "-", "0s"},
		"wait at least 0": {func(_ *collector.GroupTopic, p *lag.Partition) { p.OverdueAtLeast = true }, "0s", "-"},
		"unmeasured": {func(t *collector.GroupTopic, p *lag.Partition) {
			p.Lag, p.Age, p.Overdue, t.MaxLag, t.Unmeasured = lag.Unknown, lag.Unknown, lag.Unknown, lag.Unknown, 1
		}, "-", "-"},
		"lower bounds": {func(t *collector.GroupTopic, p *lag.Partition) {
			p.Age, p.AgeAtLeast, p.Overdue, p.OverdueAtLeast = time.Hour, true, time.Minute, true
			t.MaxAge, t.MaxOverdue = p.Age, p.Overdue
		}, "≥1h", "≥1m"},
	} {
		s := idle()
		clicks := &s.Groups[0].Topics[1]
		c.change(clicks, &clicks.Partitions[1])
		g := decoded(t, s).Groups[0]
		topic := g.Topics[slices.IndexFunc(g.Topics, func(t report.Topic) bool { return t.Name == "clicks" })]
		for level, f := range map[string]report.Figures{"group": g.Figures, "topic": topic.Figures, "partition": topic.Partitions[1].Figures} {
			if f.AgeText() != c.age || f.OverdueText() != c.overdue {
				t.Errorf("%s: the %s has age %s and overdue %s, want %s and %s", name, level, f.AgeText(), f.OverdueText(), c.age, c.overdue)
			}
		}
		if got := g.MemberList[0].OverdueText(); got != c.overdue {
			t.Errorf("%s: the member has overdue %s, want %s", name, got, c.overdue)
		}
		if unmeasured := clicks.Unmeasured > 0; (topic.MaxLag == nil) != unmeasured || (g.MemberList[0].Lag == nil) != unmeasured {
			t.Errorf("%s: max_lag %s and the member's lag %s", name, report.Number(topic.MaxLag), report.Number(g.MemberList[0].Lag))
		}
	}
}

func TestNoOKWithoutEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*collector.Snapshot)
		verdict report.Verdict
		code    int
		says    string
	}{
		"commit times are loading": {func(s *collector.Snapshot) { s.Groups[0].Topics[0].TimesPending = true }, report.Unknown, 3, "commit times had not loaded"},
		"stalls cannot be judged":  {func(s *collector.Snapshot) { s.Groups[0].Topics[1].Unjudged = 1 }, report.OK, 0, "stalls were not judged on 1 of 2 partitions"},
		"an ACL hides the group": {func(s *collector.Snapshot) {
			s.Groups, s.Unmeasured = nil, []collector.Unmeasured{{Name: "g", Reason: collector.Denied, Err: lag.ErrDenied}}
		}, report.Unknown, 3, "lacks the ACL Describe on this group"},
	} {
		s := idle()
		c.change(s)
		g, table := decoded(t, s).Groups[0], written(t, report.Table, s)
		if g.Verdict != c.verdict || (len(g.Reasons) == 0) != (c.verdict == report.OK) || report.ExitCode(s) != c.code || !strings.Contains(table, c.says) {
			t.Errorf("%s: %s with %d reasons and exit code %d; want %s, %d and %q in:\n%s", name, g.Verdict, len(g.Reasons), report.ExitCode(s), c.verdict, c.code, c.says, table)
		}
	}
}

func TestOldFiguresAreNotOK(t *testing.T) {
	s := idle()
	for late, want := range map[time.Duration]report.Verdict{0: report.OK, time.Second: report.Unknown} {
		found := report.NewIndex(s).Select(report.Query{Now: s.LastSuccess.Add(s.StaleAfter() + late)})
		g := slices.Collect(found.Each())[0]
		if stale := late > 0; found.Verdict != want || found.Clusters[0].Stale != stale || g.Stale != stale {
			t.Errorf("%v after StaleAfter: %s, stale %v and %v", late, found.Verdict, found.Clusters[0].Stale, g.Stale)
		}
	}
}

func TestShareGroupHasNothingOfACommit(t *testing.T) {
	s := reporttest.Incidents()
	s.Groups = []collector.Group{*groupOf(s, "workers")}
	s.Unmeasured = nil
	g := decoded(t, s).Groups[0]
	p := g.Topics[0].Partitions[1]
	for _, f := range []report.Figures{g.Figures, g.Topics[0].Figures, p.Figures} {
		if report.Number(f.Lag) != "300" || f.Window != nil || f.CheckpointAge != nil || f.Lost != nil || f.Ahead != nil {
			t.Errorf("figures = %+v", f)
		}
	}
	if p.Commit != nil || p.LastCommit != nil || p.Owner != nil || len(g.MemberList) != 1 || g.MemberList[0].Lag != nil {
		t.Errorf("partition = %+v, members = %+v", p, g.MemberList)
	}
}
