// Package release checks that the flags, config keys, routes, gauges, JSON fields and alert
// names of the last release are still there. testdata lists them: never edit it to make a test pass.
package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestFlagsAndConfigKeys(t *testing.T) {
	dir := operatorsFiles(t)
	for _, line := range fixture(t, "flags.txt") {
		args := strings.Fields(strings.ReplaceAll(line, "$DIR", dir) + " --config.check")
		if r := (testbed.Env{"KAFKA_PASSWORD=secret"}).Run(t, args...); r.Code != 0 {
			t.Errorf("lagwatch %s\nexits %d: %s", line, r.Code, r.Stderr)
		}
	}
}

func TestAlertNames(t *testing.T) {
	rules, err := os.ReadFile("../../rules/alerts.yml")
	must(t, err)
	for _, name := range fixture(t, "alerts.txt") {
		if !strings.Contains(string(rules), "alert: "+name+"\n") {
			t.Errorf("the rules have lost %s", name)
		}
	}
}

func TestRoutesGaugesAndJSON(t *testing.T) {
	s := stageScene(t)
	hold(t, "gauges.txt", func() []string { return describeGauges(t, get(t, s.URL+"/metrics").body) })
	hold(t, "routes.txt", func() (lines []string) {
		for _, line := range fixture(t, "routes.txt") {
			route := strings.Fields(line)[0]
			r := get(t, s.URL+route)
			mediaType, _, _ := strings.Cut(r.contentType, ";")
			lines = append(lines, fmt.Sprint(route, " ", r.status, " ", mediaType))
		}
		return lines
	})

	// With these flags the clusters have a shard and a missing feature.
	reduced := testbed.Serve(t, s.config, "--shard=0/2", "--collect.fetch-budget=0")
	reduced.Await(testbed.Is(1, "lagwatch_up", "kafka_cluster", "main"))
	hold(t, "json.txt", func() []string {
		var lines []string
		for _, url := range []string{s.URL + "/api/v1/groups", s.URL + "/api/v1/groups?group=stalled", s.URL + "/api/v1/groups?page=x", reduced.URL + "/api/v1/groups?q=none"} {
			lines = append(lines, describeJSON(t, "api", get(t, url).body)...)
		}
		checked := testbed.Run(t, "check", s.config, "--output=json")
		return slices.Concat(lines, describeJSON(t, "check", checked.Stdout), []string{fmt.Sprint("check exits ", checked.Code)})
	})
}

// fixture returns the lines of a file in testdata, without comments and empty lines.
func fixture(t *testing.T, name string) []string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	lines := slices.DeleteFunc(strings.Split(string(content), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	if len(lines) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return lines
}

// hold waits until observe returns every line of the fixture. It may return more.
func hold(t *testing.T, name string, observe func() []string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		found := observe()
		if lost := slices.DeleteFunc(fixture(t, name), func(line string) bool { return slices.Contains(found, line) }); len(lost) > 0 {
			return fmt.Errorf("lost from %s:\n%s", name, strings.Join(lost, "\n"))
		}
		return nil
	})
}

// Queries select on the values of these labels, so the values are part of the promise.
var enumeratedLabels = []string{"level", "reason", "feature"}

// describeGauges gives each series' name, type and exact set of labels: one label more would break users' joins.
func describeGauges(t *testing.T, scrape string) (lines []string) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	must(t, err)
	for name, family := range families {
		if strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_") {
			continue // client_golang's own
		}
		for _, metric := range family.Metric {
			var labels []string
			for _, pair := range metric.Label {
				label := pair.GetName()
				if slices.Contains(enumeratedLabels, label) {
					label += "=" + pair.GetValue()
				}
				labels = append(labels, label)
			}
			slices.Sort(labels)
			lines = append(lines, fmt.Sprintf("%s{%s} %s", name, strings.Join(labels, ","), family.GetType()))
		}
	}
	return lines
}

// describeJSON gives the path and type of each value that is not null, and the values that scripts select on.
func describeJSON(t *testing.T, source, text string) (lines []string) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for key, field := range value {
				walk(path+"."+key, field)
			}
		case []any:
			for _, item := range value {
				walk(path+"[]", item)
			}
		default:
			if strings.HasSuffix(path, "verdict") || strings.HasSuffix(path, ".signal") {
				lines = append(lines, fmt.Sprintf("%s = %v", path, value))
			} else {
				lines = append(lines, fmt.Sprintf("%s %T", path, value))
			}
		}
	}
	var document any
	must(t, json.Unmarshal([]byte(text), &document))
	walk(source+" ", document)
	return lines
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
