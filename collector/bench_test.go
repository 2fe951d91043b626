package collector

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

// referenceSource has the shape of the cluster in docs/performance.md.
type referenceSource struct{ reading lag.Reading }

func newReference() *Collector {
	random, began := rand.New(rand.NewPCG(1, 1)), time.Now()
	r := lag.Reading{Logs: map[string]*lag.Log{}}
	for g := range 2000 {
		topic, commits := fmt.Sprintf("topic-%03d", g%200), make([]lag.Commit, 25)
		r.Logs[topic] = &lag.Log{Retention: time.Hour, Partitions: make([]lag.LogPartition, 25)}
		for p := range commits {
			r.Logs[topic].Partitions[p] = lag.LogPartition{End: 200, Stable: 200}
			commits[p] = lag.Commit{Offset: 200 - random.Int64N(2)*random.Int64N(200), Time: lag.At(began.Add(time.Duration(-g) * time.Millisecond))}
		}
		r.Groups = append(r.Groups, lag.GroupReading{Name: fmt.Sprintf("group-%05d", g), Commits: map[string][]lag.Commit{topic: commits}})
	}
	return New(&referenceSource{r}, Settings{Cluster: "127.0.0.1:9092", Interval: interval, Policy: alerts.Policy{Defaults: alerts.Defaults()}}, nil)
}

func (s *referenceSource) Read(context.Context) (*lag.Reading, error) { return &s.reading, nil }

func (*referenceSource) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From, Time: time.Now().Add(time.Duration(-i) * time.Millisecond)}
	}
}

func BenchmarkCycle(b *testing.B) {
	c := newReference()
	for b.Loop() {
		c.Collect(b.Context())
	}
}

func BenchmarkRender(b *testing.B) {
	snapshot, body := newReference().Collect(b.Context()), exposition.New(nil)
	for b.Loop() {
		if err := body.Replace(prometheus.NewRegistry(), Gauges(snapshot)); err != nil {
			b.Fatal(err)
		}
	}
}
