package report_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

func finding(signal alerts.Signal, level alerts.Level) []alerts.Finding {
	return []alerts.Finding{{Signal: signal, Level: level, Partition: alerts.NoPartition}}
}

func TestGroupsAreOrderedByHarmBeforeLag(t *testing.T) {
	behind := finding(alerts.Lag, alerts.Page)
	s := reporttest.Measure("prod", []string{"missing"})
	for i, topic := range []struct {
		name string
		judge.Verdict
	}{ // each with more lag than the one before
		{"lost", judge.Verdict{Findings: finding(alerts.RecordsLost, alerts.Page), Trend: alerts.CatchingUp}},
		{"nearly-lost", judge.Verdict{Findings: finding(alerts.RetentionNear, alerts.Page)}},
		{"stopped", judge.Verdict{Findings: behind, Diagnosis: alerts.Diagnosis{Cause: alerts.CauseStopped}}},
		{"falling", judge.Verdict{Findings: behind, Trend: alerts.FallingBehind}},
		{"no-trend", judge.Verdict{Findings: behind}},
		{"draining", judge.Verdict{Findings: behind, Trend: alerts.CatchingUp}},
		{"only-warns", judge.Verdict{Findings: finding(alerts.RecordsLost, alerts.Warn)}},
	} {
		topic.Limits = new(signal.Limits)
		topics := []collector.GroupTopic{{Progress: lag.Progress{MaxLag: int64(i + 1)}, Verdict: topic.Verdict}}
		s.Groups = append(s.Groups, collector.Group{Group: lag.Group{Name: topic.name}, Topics: topics})
	}
	var got []string
	for _, g := range decoded(t, s).Groups {
		got = append(got, g.Name)
	}
	if want := strings.Fields("lost nearly-lost stopped missing falling no-trend draining only-warns"); !slices.Equal(got, want) {
		t.Errorf("order = %v, want %v", got, want)
	}
}

func TestTheTopicThatStoppedFirstLeads(t *testing.T) {
	now := time.Now()
	stopped := func(name string, level alerts.Level, ago time.Duration) collector.GroupTopic {
		return collector.GroupTopic{
			Progress: lag.Progress{Topic: name, MaxLag: int64(time.Hour / ago)},
			Verdict:  judge.Verdict{Limits: new(signal.Limits), Findings: finding(alerts.CheckpointOverdue, level), Diagnosis: alerts.Diagnosis{Cause: alerts.CauseNotCommitting, Evidence: name, Since: now.Add(-ago)}},
		}
	}
	left, lost := stopped("left", alerts.Warn, 99*time.Hour), stopped("lost", alerts.Page, time.Minute)
	left.MovedOn, lost.Findings = true, finding(alerts.RecordsLost, alerts.Page)
	for want, topics := range map[string][]collector.GroupTopic{
		"first second":      {stopped("second", alerts.Page, time.Minute), stopped("first", alerts.Page, time.Hour)},
		"quiet busy left":   {left, stopped("busy", alerts.Page, time.Minute), stopped("quiet", alerts.Warn, time.Hour)},
		"lost earlier fine": {{Progress: lag.Progress{Topic: "fine"}, Verdict: judge.Verdict{Limits: new(signal.Limits)}}, stopped("earlier", alerts.Page, time.Hour), lost},
	} {
		g := decoded(t, &collector.Snapshot{Groups: []collector.Group{{Topics: topics}}}).Groups[0]
		var got []string
		for _, topic := range g.Topics {
			got = append(got, topic.Name)
		}
		if strings.Join(got, " ") != want || g.Evidence != got[0] || g.Reasons[0].Verdict != report.Page {
			t.Errorf("topics = %v with the diagnosis of %s and first a %s, want %s", got, g.Evidence, g.Reasons[0].Verdict, want)
		}
	}
}

func TestTrendAndDrainTimeOfAGroup(t *testing.T) {
	going := func(trend alerts.Trend, drain time.Duration) collector.GroupTopic {
		return collector.GroupTopic{Verdict: judge.Verdict{Limits: new(signal.Limits), Trend: trend, Drain: drain}}
	}
	var (
		drained  = going(alerts.Steady, time.Duration(0))
		steady   = going(alerts.Steady, lag.Unknown)
		draining = going(alerts.CatchingUp, time.Minute)
		slowly   = going(alerts.CatchingUp, time.Hour)
		stalled  = going(alerts.Stalled, lag.Unknown)
		unknown  = going("", lag.Unknown)
	)
	for _, c := range []struct {
		topics []collector.GroupTopic
		want   string
	}{
		{[]collector.GroupTopic{drained, drained}, "steady 0s"},
		{[]collector.GroupTopic{drained, steady}, "steady -"},
		{[]collector.GroupTopic{steady, draining, slowly}, "catching_up 1h"},
		{[]collector.GroupTopic{draining, stalled}, "stalled -"},
		{[]collector.GroupTopic{unknown, stalled}, "stalled -"},
		{[]collector.GroupTopic{draining, unknown}, "null -"},
		{nil, "null -"},
	} {
		g := decoded(t, &collector.Snapshot{Groups: []collector.Group{{Topics: c.topics}}}).Groups[0]
		trend := "null"
		if g.Trend != nil {
			trend = string(*g.Trend)
		}
		if got := trend + " " + report.Span(g.Drain); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
