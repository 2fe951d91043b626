package collector

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

// crowd has 2,000 groups of four teams on one topic of 25 partitions. It costs next to nothing to
// read, where Kafka would add the same to a healthy cycle and to a sick one.
type crowd struct {
	now                  time.Time
	end, commit          int64
	writes, pace, inSync int64 // the first two are for each cycle
	reading              lag.Reading
	collector            *Collector
}

func newCrowd() *crowd {
	c := &crowd{now: time.Date(2026, 1, 5, 6, 0, 0, 0, time.UTC), writes: 100, pace: 200, inSync: 2}
	for g := range 2000 {
		c.reading.Groups = append(c.reading.Groups, lag.GroupReading{
			Name: fmt.Sprintf("%d-%04d", g/500, g), Members: 1, Commits: map[string][]lag.Commit{"orders": make([]lag.Commit, 25)},
		})
	}
	policy := alerts.Learning()
	policy.For, policy.Defaults.Checkpoint.Page, policy.Behind.Page = new(time.Duration), 3*time.Minute, 2*time.Minute
	policy.Overrides = []alerts.Override{{
		Match: alerts.Match{Group: regexp.MustCompile(`^(\d)-`)}, Routing: &alerts.Routing{Labels: map[string]string{"team": "$1"}}, Descriptive: true,
	}}
	c.collector = New(c, Settings{Cluster: "k", Interval: 2 * interval, Policy: policy, Granularity: Automatic, Now: func() time.Time { return c.now }}, nil)
	return c
}

func (c *crowd) Read(context.Context) (*lag.Reading, error) {
	c.now, c.end = c.now.Add(2*interval), c.end+c.writes
	c.commit = min(c.commit+c.pace, c.end-1-c.writes/10)
	partition := lag.LogPartition{Stable: c.end, End: c.end, Replicas: []int32{0, 1}, InSync: int(c.inSync), Missing: []int32{0, 1}[c.inSync:]}
	if c.writes == 0 {
		c.commit = c.end
	}
	c.reading.Logs = map[string]*lag.Log{"orders": {MinInSync: 2, Partitions: slices.Repeat([]lag.LogPartition{partition}, 25)}}
	for _, g := range c.reading.Groups {
		commits := g.Commits["orders"]
		for p := range commits {
			commits[p].Offset = c.commit
		}
	}
	return &c.reading, nil
}

func (*crowd) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From}
	}
}

func (c *crowd) run(cycles int) (last *Snapshot) {
	for range cycles {
		last = c.collector.Collect(context.Background())
	}
	return last
}

// cpuOf includes collecting the garbage that work leaves, and does not depend on what else the machine runs.
func cpuOf(b *testing.B, work func()) float64 {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	runtime.GC()
	before := used()
	work()
	return float64(used() - before)
}

// BenchmarkOneIncident reports how many times the CPU of a healthy cycle it takes while every group is in one incident,
// and the same for encoding the gauges.
func BenchmarkOneIncident(b *testing.B) {
	healthy, body := newCrowd(), exposition.New(nil)
	healthy.run(12)
	for cause, fault := range map[alerts.Cause]func(*crowd){
		alerts.CauseUnderMinISR:     func(c *crowd) { c.writes, c.inSync = 0, 1 },
		alerts.CauseTrafficSurge:    func(c *crowd) { c.writes *= 10 },
		alerts.CauseStalledTogether: func(c *crowd) { c.pace = 0 },
	} {
		b.Run(string(cause), func(b *testing.B) {
			sick := newCrowd()
			sick.run(12)
			fault(sick)
			if s := sick.run(10); len(s.Incidents) != 1 || s.Incidents[0].Cause != cause || s.Incidents[0].Paged.IsZero() || s.Incidents[0].GroupCount() != 2000 {
				b.Fatalf("there are %d incidents, and no one page for all groups", len(s.Incidents))
			}
			var cycle, encoding [2]float64
			for b.Loop() {
				for i, c := range []*crowd{healthy, sick} {
					cycle[i] += cpuOf(b, func() { c.run(5) })
					encoding[i] += cpuOf(b, func() {
						if err := body.Replace(prometheus.NewRegistry(), Gauges(c.collector.Snapshot())); err != nil {
							b.Fatal(err)
						}
					})
				}
			}
			b.ReportMetric(cycle[1]/cycle[0], "x-cycle")
			b.ReportMetric(encoding[1]/encoding[0], "x-encoding")
			b.ReportMetric(cycle[1]/5e6/float64(b.N), "ms/cycle")
			b.ReportMetric(encoding[1]/1e6/float64(b.N), "ms/encoding")
		})
	}
}
