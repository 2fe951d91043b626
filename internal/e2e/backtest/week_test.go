package backtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const weekScrape = 4 * time.Minute

// slows reads at a quarter of the pace for three hours, and then catches up in one.
func slows(second int64, partition int) int64 {
	const from = 5*day + 8*hour
	behind := max(0, min(3*(second-from)/4, 9*(from+4*hour-second)/4))
	return prompt(second-behind, partition)
}

func TestAWeekGivesTheSameIncidentsUnderEachExportersNames(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h, w := history{}, &world{began: began, consumers: []consumer{
		{"nightly", "a", nightly}, {"hangs", "a", hangs(4*day+3*hour, 0)}, {"sticks", "b", hangs(6*day, 1)}, {"slows", "b", slows},
	}}
	exporters := map[string]exporter{"kafka_exporter": kafkaExporter, "AWS": aws, "KMinion": kminion, "Burrow": burrow, "kafka-lag-exporter": kafkaLagExporter}
	atAuto := w.lagwatch(weekScrape, collector.Automatic)
	for ; w.second <= 7*day; w.second += int64(weekScrape.Seconds()) {
		for name, by := range exporters {
			w.scrape(h, by, fmt.Sprintf("job=%q", name))
		}
		atAuto(h, `job="lagwatch"`)
	}

	for server, url := range h.andVictoriaMetrics(t, h.serve(t)) {
		under := func(name string) backtest.Report {
			return replay(t, url, fmt.Sprintf("--prometheus.selector=job=%q", name), until(7*24*time.Hour))
		}
		want := under("kafka_exporter")
		t.Log(strings.Join(story(want, true), "\n"))
		for name := range exporters {
			// Burrow and kafka-lag-exporter do not count members, which some causes rest on.
			withCauses := name != "Burrow" && name != "kafka-lag-exporter"
			if diff := cmp.Diff(story(want, withCauses), story(under(name), withCauses)); diff != "" {
				t.Errorf("%s on %s (-kafka_exporter +%[1]s):\n%[3]s", name, server, diff)
			}
		}
		t.Log(strings.Join(story(under("lagwatch"), true), "\n"))
	}
}

func story(report backtest.Report, withCauses bool) (lines []string) {
	for _, a := range report.Alerts {
		line := fmt.Sprint(a.Group, " ", a.Verdict, " ", a.Signal, " ", a.From.Sub(began), " ", a.To.Sub(began))
		if withCauses {
			line += " " + string(a.Cause)
		}
		lines = append(lines, line)
	}
	return lines
}
