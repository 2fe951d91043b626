package backtest_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/report"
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
		// The nightly job pages until it has been seen to rest twice.
		if diff := cmp.Diff([]string{"nightly", "hangs", "slows", "sticks"}, paged(want)); diff != "" || want.Incidents[len(want.Incidents)-1].Cause != alerts.CauseStuckPartition {
			t.Errorf("%s\n%s", diff, strings.Join(story(want, true), "\n"))
		}
		for name := range exporters {
			// Burrow and kafka-lag-exporter do not count members, which some causes rest on.
			withCauses := name != "Burrow" && name != "kafka-lag-exporter"
			if diff := cmp.Diff(story(want, withCauses), story(under(name), withCauses)); diff != "" {
				t.Errorf("%s on %s (-kafka_exporter +%[1]s):\n%[3]s", name, server, diff)
			}
		}
		if diff := cmp.Diff(paged(want), paged(under("lagwatch"))); diff != "" {
			t.Errorf("on %s (-kafka_exporter +lagwatch's sums):\n%s", server, diff)
		}
		late := testbed.Run(t, "backtest", "--prometheus.url="+url, "--prometheus.selector=job=\"kafka_exporter\"",
			"--from="+began.Add(84*time.Hour).Format(time.RFC3339), until(7*24*time.Hour)).Stdout
		if strings.Contains(late, "nightly") || strings.Contains(late, "learning") || !strings.Contains(late, "3 of 4 groups paged") {
			t.Errorf("the days before the range were not learnt from:\n%s", late)
		}
	}
}

// paged lists the subjects of the incidents that paged, without repeats in a row.
func paged(r backtest.Report) (subjects []string) {
	for _, in := range r.Incidents {
		if in.Level == report.Page {
			subjects = append(subjects, in.Subject)
		}
	}
	return slices.Compact(subjects)
}

func story(r backtest.Report, withCauses bool) (lines []string) {
	for _, in := range r.Incidents {
		if !withCauses {
			in.Cause, in.Evidence, in.NextStep = "", "", ""
		}
		in.Cluster = ""
		line, _ := json.Marshal(in)
		lines = append(lines, string(line))
	}
	return lines
}
