package reporttest

import (
	"fmt"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// SkipCommand is the command of the group billing in Incidents. It is wider than a terminal.
const SkipCommand = "kafka-consumer-groups --bootstrap-server kafka-1.example.com:9092 --group 'billing' --topic orders:1 --reset-offsets --to-offset 355001 --execute"

// Incidents is the cluster prod after an hour of watching, with each kind of consumer. What one
// cycle cannot show, such as trends, causes and histories, is written here and not measured.
func Incidents() *collector.Snapshot {
	workers := Group("workers", "clicks", time.Second, 100, 19_500)
	workers.Type, workers.ReportedLag = "share", map[string][]int64{"clicks": {0, 300}}
	s := Measure("prod", nil,
		Group("backfill", "orders", 2*time.Second, 100_000, 90_000, 505_000),
		Group("billing", "orders", time.Hour, 500_000, 355_000, 510_000),
		Group("connect-s3", "clicks", 20*time.Second, 100, 8_000),
		Group("enricher", "orders", 3*time.Second, 390_000, 375_000, 430_000),
		Group("flink-sessions", "clicks", 4*time.Minute, 100, 17_600),
		Group("spark:etl/daily", "clicks", 40*time.Second, 100, 19_000),
		Group("streams-totals", "audit", time.Second, 900),
		workers,
	)
	for i := range s.Groups {
		g := &s.Groups[i]
		t := &g.Topics[0]
		t.Trend, t.Diagnosis, t.UsualWait = alerts.Steady, alerts.Diagnosis{}, 5*time.Second
		stagings[g.Name](g, t, s.LastSuccess)
	}
	s.Incidents = nil // one look has left them all pending
	s.Unmeasured = []collector.Unmeasured{
		{Name: "payroll", Reason: collector.Denied, Err: lag.ErrDenied, Routing: &alerts.Routing{Labels: map[string]string{"team": "payments"}}},
	}
	return s
}

var stagings = map[string]func(g *collector.Group, t *collector.GroupTopic, now time.Time){
	"backfill": func(_ *collector.Group, t *collector.GroupTopic, now time.Time) {
		t.Trend, t.Drain, t.WriteRate, t.CommitRate = alerts.CatchingUp, 33*time.Minute, 100.0, 500.0
		t.Diagnosis = alerts.Diagnosis{Cause: alerts.CauseCatchingUp, Evidence: "The backlog shrinks, and will drain in 33m.", NextStep: "Let it run."}
		t.Routing.Labels = map[string]string{"team": "data"}
		t.History = history(now, 2_235_050, func(int) (written, committed float32) { return 100, 500 })
	},
	"billing": func(g *collector.Group, t *collector.GroupTopic, now time.Time) {
		t.Trend, t.Delay, t.WriteRate, t.CommitRate = alerts.Stalled, 45*time.Minute, 139.0, 92.6
		t.Diagnosis = alerts.Diagnosis{
			Cause: alerts.CauseStuckPartition, Evidence: "Partition 1 has stood at offset 355000 for 45m, while the other 2 move.",
			NextStep: "Read its owner's log. To skip that record, stop the group first and then run this.", Command: SkipCommand, Since: now.Add(-45 * time.Minute),
		}
		t.Routing = alerts.Routing{Labels: map[string]string{"team": "payments"}}
		g.Members, g.MemberList, g.Rebalances, g.RecentRebalances = 3, nil, 3, 1
		for i := range 3 {
			g.MemberList = append(g.MemberList, lag.Owner{ClientID: "worker", Host: "10.0.0.7", MemberID: fmt.Sprintf("worker-5f0c1e7a-%d", i)})
		}
		t.Partitions[0].Owner, t.Partitions[1].Owner, t.Partitions[2].Owner = &g.MemberList[0], &g.MemberList[1], nil
		t.History = history(now, 0, func(minute int) (written, committed float32) {
			if minute <= 15 {
				return 139, 139
			}
			return 139, 92.7
		}, 20, 21, 54)
	},
	"connect-s3": func(g *collector.Group, t *collector.GroupTopic, _ time.Time) {
		g.Connector = &lag.Connector{Name: "s3", State: "RUNNING", Tasks: 2, Failed: 1}
		t.Trend, t.Diagnosis = alerts.Stalled, alerts.Diagnosis{Cause: alerts.CauseTaskFailed, Evidence: "1 of 2 tasks has failed.", NextStep: "Restart the task."}
	},
	"enricher": func(_ *collector.Group, t *collector.GroupTopic, now time.Time) {
		t.Trend, t.Delay, t.WriteRate, t.CommitRate = alerts.FallingBehind, 30*time.Minute, 164.0, 82.0
		t.Diagnosis = alerts.Diagnosis{Cause: alerts.CauseTooSlow, Evidence: "164/s are written and 82/s committed.", NextStep: "Run 2 members."}
		t.Routing = alerts.Routing{Labels: map[string]string{"team": "data"}, RunbookURL: "https://wiki.example.com/enricher"}
		t.History = history(now, 0, func(int) (written, committed float32) { return 164, 82 })
	},
	"flink-sessions": func(g *collector.Group, t *collector.GroupTopic, now time.Time) {
		withoutMembers(g, "classic", "Empty")
		t.UsualWait, t.WriteRate, t.CommitRate = 10*time.Minute, 10.0, 10.0
		t.History = history(now, 2_400, func(minute int) (written, committed float32) {
			if minute%10 == 6 {
				return 10, 100
			}
			return 10, 0
		})
	},
	"spark:etl/daily": func(g *collector.Group, t *collector.GroupTopic, _ time.Time) {
		withoutMembers(g, "spark", "")
		g.Members, t.InFlight = lag.Unknown, 800
	},
	"streams-totals": func(g *collector.Group, t *collector.GroupTopic, _ time.Time) {
		g.Type, g.LeftToRestore, t.Drain = "streams", 48_000, 0
	},
	"workers": func(g *collector.Group, _ *collector.GroupTopic, _ time.Time) {
		g.MemberList = []lag.Owner{{ClientID: "worker-1", Host: "10.0.0.7"}}
	},
}

func withoutMembers(g *collector.Group, kind, state string) {
	g.Type, g.State, g.Members, g.MemberList = kind, state, 0, nil
	for i := range g.Topics[0].Partitions {
		g.Topics[0].Partitions[i].Owner = nil
	}
}

// history has a point for each minute of the last hour, from the rates a second in that minute.
func history(now time.Time, backlog float32, rates func(minute int) (written, committed float32), rebalancesAt ...int) lag.Points {
	var chart lag.Chart
	began := now.Unix() - 3600
	chart.Append(lag.Point{Unix: began, Backlog: backlog})
	for minute := 1; minute <= 60; minute++ {
		written, committed := rates(minute)
		backlog += 60 * (written - committed)
		p := lag.Point{Unix: began + 60*int64(minute), Backlog: backlog, Written: 60 * written, Committed: 60 * committed}
		if committed > 0 {
			p.Checkpoints = 1
		}
		if slices.Contains(rebalancesAt, minute) {
			p.Rebalances = 1
		}
		chart.Append(p)
	}
	return chart.Points()
}

// Flood is an open incident that has hit so many groups of three teams for 20 minutes. The last has recovered.
func Flood(groups int, now time.Time) incident.Incident {
	in := incident.Incident{
		ID: "traffic_surge:events", Subject: "events", Shared: true, State: incident.Open, Level: alerts.Page, From: now.Add(-20 * time.Minute), Paged: now.Add(-15 * time.Minute),
		Diagnosis: alerts.Diagnosis{Cause: "traffic_surge", Evidence: "Topic events is written at 9,000/s, 12 times its usual.", NextStep: "Ask the owner of its producers whether that is meant."},
	}
	for i := range groups {
		in.Groups = append(in.Groups, incident.Hit{
			Group: fmt.Sprintf("reader-%04d", i), Topic: "events", WorstDelay: time.Duration(i%17+3) * time.Minute, Level: alerts.Page,
			Routing: alerts.Routing{Labels: map[string]string{"team": []string{"data", "payments", "search"}[i%3]}}, Alerts: make([]incident.Alert, min(1, groups-1-i)),
		})
	}
	return in
}
