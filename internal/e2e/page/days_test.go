package page_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/sim"
	"github.com/lagwatch/lagwatch/lag"
)

// moment replays a simulated day through the collector, and stops it once a condition has held for a while.
type moment struct {
	kind, group, topic, team string
	holds                    func(*collector.GroupTopic) bool
	since                    time.Duration
}

// withBroker gives the cluster an address, which the command that skips a record needs.
type withBroker struct{ lag.Source }

func (s withBroker) Read(ctx context.Context) (*lag.Reading, error) {
	reading, err := s.Source.Read(ctx)
	if err == nil {
		reading.Brokers = []lag.Broker{{ID: 1, Address: "kafka-1:9092"}}
	}
	return reading, err
}

func (m moment) replay(t *testing.T, began time.Time) *collector.Snapshot {
	day := sim.New(m.kind, 1)
	day.Group, day.Topic, day.Began = m.group, m.topic, began
	policy := day.Policy()
	policy.Overrides = append(policy.Overrides, alerts.Override{Routing: &alerts.Routing{Labels: map[string]string{"team": m.team}}, Descriptive: true})
	c := collector.New(withBroker{day.Source(sim.FullSight)}, collector.Settings{Cluster: "prod", Interval: day.Interval, Policy: policy, Now: day.Now}, nil)
	for from := began; day.Next(); {
		s := c.Collect(t.Context())
		if len(s.Groups) == 0 || !m.holds(&s.Groups[0].Topics[0]) {
			from = day.Now()
		} else if day.Now().Sub(from) >= m.since {
			return s
		}
	}
	t.Fatalf("the day %s never comes to its moment", day)
	return nil
}

// docs/images/group.png is this test's screenshot "day-billing".
func TestSimulatedDaysShowTheirTrendCauseAndChart(t *testing.T) {
	pages := func(t *collector.GroupTopic) bool { return t.Level() == alerts.Page }
	drains := func(t *collector.GroupTopic) bool { return t.Trend == alerts.CatchingUp }
	anyTime := func(*collector.GroupTopic) bool { return true }
	cluster := &collector.Snapshot{Cluster: "prod", Interval: time.Hour, LastSuccess: time.Now()}
	base, b := serveSnapshots(t, cluster), startBrowser(t)
	for _, m := range []moment{
		{"poison", "billing", "orders", "payments", pages, 10 * time.Minute},
		{"half-speed", "search-indexer", "products", "search", pages, time.Minute},
		{"rebalance-storm", "mailer", "signups", "growth", pages, 5 * time.Minute},
		{"backfill", "warehouse-sync", "orders", "data", drains, 8 * time.Minute},
		{"flink", "sessions", "clicks", "data", anyTime, 3*time.Hour + 4*time.Minute},
		{"steady", "fraud-check", "payments", "payments", anyTime, 2 * time.Hour},
	} {
		// The first replay finds how long it takes, so that the second ends now.
		epoch := time.Unix(1_700_000_000, 0)
		took := m.replay(t, epoch).LastSuccess.Sub(epoch)
		cluster.Groups = slices.Concat(cluster.Groups, m.replay(t, cluster.LastSuccess.Add(-took)).Groups)
	}

	b.open(base)
	b.awaitText("(pages at 5m, learnt from checkpoints every", "Stuck partition.", "Too slow.", "Rebalancing.", "stalled", "falling behind", "catching up", "drains in", "steady")
	b.look("days")

	const drawn = `[...document.querySelectorAll(".chart path")].filter(p => p.getBBox().width > 0 && !p.matches(".usual")).map(p => p.getAttribute("class"))`
	for group, texts := range map[string][]string{
		"billing": {"Stuck partition", "Next step.", "--reset-offsets", "Members"}, "search-indexer": {"Too slow"}, "mailer": {"rebalances in the last 10 minutes"},
		"warehouse-sync": {"drains in"}, "sessions": {"learnt from checkpoints every"},
	} {
		b.open(base + "/group?group=" + group)
		b.awaitText(texts...)
		want := []string{"backlog", "checkpoints", "written", "committed"}
		if group == "mailer" || group == "warehouse-sync" { // a rewind needs a restart
			want = slices.Insert(want, 1, "rebalances")
		}
		if got := eval[[]string](b, drawn); !slices.Equal(got, want) {
			t.Errorf("the charts of %s draw %v, want %v", group, got, want)
		}
		b.look("day-" + group)
	}
}
