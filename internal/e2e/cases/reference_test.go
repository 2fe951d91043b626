package cases

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// notInOneScene need a framework, a quota, a fault or another granularity. The tests of those hold their values.
var notInOneScene = []string{
	"kafka_consumergroup_in_flight_records", "kafka_consumergroup_restore_records", "kafka_consumergroup_unjudged_partitions",
	"kafka_consumergroup_output_topic_info", "kafka_consumergroup_end_to_end_delay_seconds",
	"kafka_incident_alert", "kafka_incident_groups", "kafka_consumergroup_capacity_records_per_second", "kafka_consumergroup_members_needed",
	"lagwatch_kafka_throttled_seconds_total", "lagwatch_over_detail_budget", "lagwatch_state_saved_timestamp_seconds",
	"lagwatch_warm_start_failures_total",
}

func TestGaugeReferenceMatchesAScrape(t *testing.T) {
	on(t, newest, func(s *scene) {
		page, err := os.ReadFile("../../../docs/gauges.md")
		s.must(err)
		short := strings.NewReplacer(" g ", " consumergroup ", "t p ", "topic partition ")
		documented := map[string][]string{}
		for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+_\\w+)` \\|([\\w ]*)\\|(.*)").FindAllStringSubmatch(string(page), -1) {
			labels := strings.Fields(strings.Replace(short.Replace(row[2]), " t ", " topic ", 1))
			if !strings.Contains(row[3], "No `kafka_cluster`") {
				labels = append(labels, "kafka_cluster")
			}
			documented[row[1]] = slices.Sorted(slices.Values(labels))
		}

		s.backlog(10, 4, "retention.ms=86400000")
		s.Commit(s.name+"-stopped", s.name, 0, 1)
		s.join(testbed.MemberOptions{Idle: true})
		dir := s.t.TempDir()
		config := filepath.Join(dir, "lagwatch.yml")
		s.must(os.WriteFile(config, []byte("expected_groups: ["+s.name+"]\n"+`overrides:
  - {event_time: {header: ce_time}, lag: {warn: 1}, runs_every: 1h, fresh_within: 5m, labels: {team: a}, runbook_url: "https://example.com/"}`), 0o600))

		end := int64(10)
		s.serve("--collect.partition-owners", "--alert.for=0s", "--config.file="+config, "--state.file="+filepath.Join(dir, "state")).Await(func(m testbed.Metrics) error {
			s.Write(s.name, 0, 1) // trends need commits that move
			end++
			s.Commit(s.name+"-moving", s.name, 0, end)

			scraped := map[string][]string{}
			for name, samples := range m {
				if !strings.HasPrefix(name, "kafka_") && !strings.HasPrefix(name, "lagwatch_") {
					continue
				}
				var labels []string
				for _, sample := range samples {
					for label := range sample.Metric {
						if label != "__name__" && label != "team" {
							labels = append(labels, string(label))
						}
					}
				}
				slices.Sort(labels)
				scraped[name] = slices.Compact(labels)
			}
			for _, name := range notInOneScene {
				if _, ok := scraped[name]; !ok {
					scraped[name] = documented[name]
				}
			}
			// Only a shared incident gives an alert this label.
			scraped["kafka_consumergroup_alert"] = slices.Compact(slices.Sorted(slices.Values(append(scraped["kafka_consumergroup_alert"], "shared"))))
			if diff := cmp.Diff(documented, scraped); diff != "" {
				return errors.New("documented (-) and scraped (+):\n" + diff)
			}
			return nil
		})
	})
}
