package collector_test

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// outbox is a source that is not Kafka: a table with a sequence, and the row that a relay has got to.
type outbox struct{ relayed, lastRow int64 }

func (o outbox) Read(context.Context) (*lag.Reading, error) {
	return &lag.Reading{
		Logs: map[string]*lag.Log{
			"outbox": {Partitions: []lag.LogPartition{{Start: lag.Unknown, Stable: o.lastRow, End: o.lastRow}}},
		},
		Groups: []lag.GroupReading{{
			Name: "relay", Members: lag.Unknown,
			Commits: map[string][]lag.Commit{"outbox": {{Offset: o.relayed}}},
		}},
	}, nil
}

// Peek may leave every probe unanswered. Lag in seconds is then estimated from sampled ends.
func (outbox) Peek(context.Context, []lag.Probe) {}

func ExampleSource() {
	c := collector.New(outbox{relayed: 500, lastRow: 25_500}, collector.Settings{Cluster: "shop", Policy: alerts.Learning()}, nil)
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.Metrics())

	// A server would call Run, and hand the registry to promhttp.
	for _, f := range c.Collect(context.Background()).Groups[0].Topics[0].Findings {
		fmt.Println(f.Level, f.Signal, f.Value(), f.Threshold())
	}
	families, _ := registry.Gather()
	for _, family := range families {
		if family.GetName() == "kafka_consumergroup_lag" {
			fmt.Println(family.GetName(), family.Metric[0].GetGauge().GetValue())
		}
	}
	// Output:
	// warn lag 25000 10000
	// kafka_consumergroup_lag 25000
}
