// Package reporttest makes snapshots for the tests of what presents them.
package reporttest

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// Trace is the traceparent header of each record of the topic orders.
const Trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

// source has one reading. Each record is as old as its topic says; a topic with no age cannot be read.
type source struct {
	reading *lag.Reading
	ages    map[string]time.Duration
}

func (s source) Read(context.Context) (*lag.Reading, error) { return s.reading, nil }

func (s source) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		p := &probes[i]
		if age, ok := s.ages[p.Topic]; ok {
			p.First = &lag.Record{Offset: p.From, Time: time.Now().Add(-age)}
			if len(p.Headers) > 0 {
				p.First.Headers = map[string]string{"traceparent": Trace}
			}
		}
	}
}

// Measure runs the collector once, at the default thresholds, over these groups
// and the topics orders (3 partitions), clicks (2), audit (1, unreadable) and
// ledger (2, the second without a leader).
func Measure(cluster string, expected []string, groups ...lag.GroupReading) *collector.Snapshot {
	log := func(retention time.Duration, offsets ...[3]int64) *lag.Log {
		l := &lag.Log{Retention: retention}
		for _, o := range offsets {
			l.Partitions = append(l.Partitions, lag.LogPartition{Start: o[0], Stable: o[1], End: o[2]})
		}
		return l
	}
	const week, unknown = 7 * 24 * time.Hour, lag.Unknown
	s := source{
		reading: &lag.Reading{Groups: groups, Logs: map[string]*lag.Log{
			"orders": log(week, [3]int64{0, 500_000, 500_000}, [3]int64{0, 480_000, 480_000}, [3]int64{0, 510_000, 510_050}),
			"clicks": log(week, [3]int64{60, 100, 100}, [3]int64{0, 20_000, 20_000}),
			"audit":  log(0, [3]int64{0, 900, 900}),
			"ledger": log(0, [3]int64{0, 10, 10}, [3]int64{unknown, unknown, unknown}),
		}},
		ages: map[string]time.Duration{"orders": 45 * time.Minute, "clicks": 90 * time.Second, "ledger": time.Second},
	}
	return collector.New(s, collector.Settings{
		Cluster: cluster, Interval: 15 * time.Second, Policy: alerts.Policy{Defaults: alerts.Defaults(), Expected: expected,
			Overrides: []alerts.Override{{Match: alerts.Match{Topic: regexp.MustCompile("orders")}, ShowHeaders: []string{"traceparent"}}}},
	}, nil).Collect(context.Background())
}

// Group has one member, and made its commits on the topic that long ago.
func Group(name, topic string, ago time.Duration, offsets ...int64) lag.GroupReading {
	at := time.Now().Add(-ago)
	var commits []lag.Commit
	for _, offset := range offsets {
		commits = append(commits, lag.Commit{Offset: offset, Time: lag.At(at), Advanced: lag.At(at), Owner: &lag.Owner{ClientID: "worker-1", Host: "10.0.0.7"}})
	}
	return lag.GroupReading{Name: name, Type: "classic", State: "Stable", Members: 1, Commits: map[string][]lag.Commit{topic: commits}}
}

// Sample is the cluster prod, with a group in each state that there is to show.
func Sample() *collector.Snapshot {
	search := Group("search-indexer", "clicks", 4*time.Second, 100, 7_500)
	search.Commits["audit"] = Group("", "audit", time.Minute, 900).Commits["audit"]
	s := Measure("prod", []string{"billing", "payouts"},
		Group("billing", "orders", time.Hour, 500_000, 355_000, 510_000),
		Group("archiver", "clicks", 20*time.Second, 20, 20_490),
		search,
		Group("auditor", "audit", 3*time.Second, 850),
		Group("mailer", "clicks", 2*time.Second, lag.NoCommit, 20_000),
		Group("reconciler", "ledger", time.Second, 4, 4),
		Group("a-group-with-a-very-long-name-as-frameworks-make-them-7f3a9c1e-52b4", "audit", time.Second, 900),
		lag.GroupReading{Name: "denied", Err: errors.New("not authorized")},
		lag.GroupReading{Name: "share-workers", Err: lag.Unsupported(errors.New(""))},
		lag.GroupReading{Name: "connect-cluster", Members: lag.Unknown},
	)
	s.Features = []lag.Feature{{Name: "commit_times"}, {Name: "record_times", Missing: "Read on the topic audit"}}
	return s
}
