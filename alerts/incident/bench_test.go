//go:build !race

package incident_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/collector/exposition"
)

// BenchmarkOneIncident runs a cluster of 2,000 groups that are all in one incident, in turns with a healthy one.
// It reports how many times as long a cycle takes, and how many times as long the encoding of its gauges.
func BenchmarkOneIncident(b *testing.B) {
	together := sharedCause{alerts.CauseStalledTogether, "stalled_together:topic:orders", "", func(w *world) {
		for _, g := range w.groups {
			g.crash()
		}
	}, nil}
	for _, c := range append([]sharedCause{together}, sharedCauses...) {
		b.Run(string(c.cause), func(b *testing.B) {
			var worlds [2]*world
			for i := range worlds {
				w := newWorld(b, teams(500, "pay", "search", "ads", "ops")...)
				w.settings.Granularity = collector.Automatic
				w.configure(func(*alerts.Policy) {})
				worlds[i] = w.run(10 * minute)
			}
			c.begin(worlds[1])
			if worlds[0].run(35 * minute); worlds[1].run(35*minute).open(c.id).GroupCount() != 2000 {
				b.Fatal("the incident lacks some groups")
			}
			var cycle, encoding [2]time.Duration
			body := exposition.New(nil)
			for b.Loop() {
				for i, w := range worlds {
					w.step()
					began := time.Now()
					snapshot := w.watcher.Collect(b.Context())
					collected := time.Now()
					if err := body.Replace(prometheus.NewRegistry(), collector.Gauges(snapshot)); err != nil {
						b.Fatal(err)
					}
					cycle[i], encoding[i] = cycle[i]+collected.Sub(began), encoding[i]+time.Since(collected)
				}
			}
			b.ReportMetric(cycle[1].Seconds()/cycle[0].Seconds(), "x-cycle")
			b.ReportMetric(encoding[1].Seconds()/encoding[0].Seconds(), "x-encoding")
		})
	}
}
