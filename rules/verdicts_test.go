package rules

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
)

// Each granularity is scraped as a cluster of that name.
var granularities = map[string]collector.Granularity{"partition": collector.ByPartition, "topic": collector.ByTopic, "auto": collector.Automatic}

// These are parts of promtool's test file.
type (
	inputSeries struct{ Series, Values string }
	exprTest    struct {
		Expr     string
		EvalTime string   `yaml:"eval_time"`
		Want     []sample `yaml:"exp_samples"`
	}
	sample struct {
		Labels string
		Value  float64
	}
)

// Real snapshots go through promtool as gauges. At every minute and granularity, the alerts must
// be those that Go has open, and the overview dashboard must show the same.
func TestRulesAndGoGiveTheSameVerdicts(t *testing.T) {
	if testing.Short() {
		t.Skip("runs promtool; left out by -short")
	}
	alertNames := map[alerts.Signal]string{}
	for _, rule := range alertRules(t) {
		alertNames[rule.signal()] = rule.Alert
	}
	readers := read(t, "alerts.yml") + read(t, "../dashboards/overview.json")
	seen := map[alerts.Signal]bool{}
	var inputs []inputSeries
	verdicts := make([][]sample, scriptMinutes)
	for cluster, granularity := range granularities {
		snapshots := play(t.Context(), collector.Settings{
			Cluster: cluster, Granularity: granularity, DetailBudget: 100, Policy: scriptPolicy(),
		})
		inputs = append(inputs, scrape(snapshots, readers)...)
		for minute, snapshot := range snapshots {
			verdicts[minute] = append(verdicts[minute], wantedAlerts(snapshot, alertNames, seen)...)
		}
	}
	checks := sameOverview(t)
	for minute, want := range verdicts {
		checks = append(checks, exprTest{highestAlerts, fmt.Sprint(minute, "m"), want})
	}
	runPromtool(t, inputs, checks)
	for _, signal := range constants(t, "../alerts/finding.go", "Signal") {
		if s := alerts.Signal(signal); !seen[s] && s != alerts.BrokerFault { // that one has no alert of its own
			t.Errorf("the script never raises %s", signal)
		}
	}
}

const highestAlerts = `max without (alertstate, severity) (
	2 * ALERTS{alertname=~"Kafka.+", severity="critical"} or ALERTS{alertname=~"Kafka.+", severity="warning"})`

// wantedAlerts gives what highestAlerts should be by the snapshot's incidents, and marks their signals as seen.
func wantedAlerts(s *collector.Snapshot, alertNames map[alerts.Signal]string, seen map[alerts.Signal]bool) (want []sample) {
	add := func(level alerts.Level, routing alerts.Routing, labels model.LabelSet) {
		labels["kafka_cluster"], labels["team"] = model.LabelValue(s.Cluster), model.LabelValue(routing.Labels["team"])
		maps.DeleteFunc(labels, func(_ model.LabelName, value model.LabelValue) bool { return value == "" })
		want = append(want, sample{labels.String(), float64(level)})
	}
	for _, in := range s.Incidents {
		for _, notice := range in.Notices {
			add(notice.Level, notice.Routing, model.LabelSet{"alertname": "KafkaIncident", "incident": model.LabelValue(in.ID)})
		}
		for _, hit := range in.Groups {
			for _, a := range hit.Alerts {
				seen[a.Signal] = seen[a.Signal] || a.Firing != alerts.OK
				if a.Firing == alerts.OK || a.Folded {
					continue
				}
				labels := model.LabelSet{
					"alertname": model.LabelValue(alertNames[a.Signal]), "consumergroup": model.LabelValue(hit.Group), "topic": model.LabelValue(hit.Topic),
				}
				switch a.Signal {
				case alerts.OffsetsExpiring:
					delete(labels, "topic")
				case alerts.TransactionOpen:
					delete(labels, "consumergroup")
				}
				add(a.Firing, hit.Routing, labels)
			}
		}
	}
	return want
}

// scrape gives the series that Prometheus would store from one snapshot a minute.
// To save time, it leaves out the gauges that the text of the readers never names.
func scrape(snapshots []*collector.Snapshot, readers string) (inputs []inputSeries) {
	named := regexp.MustCompile(`(kafka|lagwatch)_\w+`).FindAllString(readers, -1)
	values := map[string][]string{}
	for minute, snapshot := range snapshots {
		for family := range collector.Gauges(snapshot) {
			if !slices.Contains(named, family.Name) {
				continue
			}
			for _, m := range family.Series {
				series := family.Name + "{" + string(m.Labels) + "}"
				if values[series] == nil {
					values[series] = slices.Repeat([]string{"_"}, len(snapshots)+1)
				}
				values[series][minute] = strconv.FormatFloat(m.Value, 'f', -1, 64)
				values[series][minute+1] = "stale"
			}
		}
	}
	for _, series := range slices.Sorted(maps.Keys(values)) {
		inputs = append(inputs, inputSeries{series, strings.Join(values[series], " ")})
	}
	return inputs
}

// sameOverview checks that no query of the overview has a sample at one granularity that it lacks at another.
func sameOverview(t *testing.T) (checks []exprTest) {
	t.Helper()
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	decode(t, "../dashboards/overview.json", &board)
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			at := func(cluster string) string {
				// Which ten of equal rows are the worst is chance, so every row is compared.
				filled := strings.NewReplacer("${cluster:regex}", cluster, "${label}", "team", "k(10,", "k(1000,").Replace(target.Expr)
				// So is which alert words an incident, and which row gets the -1 that keeps a column from being empty.
				return "(sum without (kafka_cluster, summary) (" + regexp.MustCompile(`\$\{\w+:regex\}`).ReplaceAllString(filled, ".*") + ") != -1)"
			}
			differences := fmt.Sprintf("(%[1]s or %[2]s) unless %[1]s == %[2]s", at("partition"), at("auto"))
			for minute := 1; minute < scriptMinutes; minute += 30 {
				checks = append(checks, exprTest{Expr: differences, EvalTime: fmt.Sprint(minute, "m")})
			}
		}
	}
	return checks
}

func runPromtool(t *testing.T, inputs []inputSeries, checks []exprTest) {
	t.Helper()
	cases, err := yaml.Marshal(map[string]any{
		"rule_files":       []string{"alerts.yml"},
		"group_eval_order": []string{"lagwatch-consumers", "lagwatch-warnings"}, // or promtool picks one at random
		"tests":            []any{map[string]any{"interval": "1m", "input_series": inputs, "promql_expr_test": checks}},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Annotations take most of the time, and other cases hold them.
	var rules struct {
		Groups []struct {
			Name  string
			Rules []struct {
				Alert, Record string `yaml:",omitempty"`
				Expr          string
				Labels        map[string]string `yaml:",omitempty"`
			}
		}
	}
	decode(t, "alerts.yml", &rules)
	bare, err := yaml.Marshal(rules)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range map[string][]byte{"alerts.yml": bare, "cases.yml": cases} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(t, "promtool", "test", "rules", filepath.Join(dir, "cases.yml"))
}
