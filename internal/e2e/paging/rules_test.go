package paging

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// wantAlertInputs holds every gauge that alerts.yml names against what lagwatch exports at topic
// granularity. promtool cannot: its cases bring their own series.
func wantAlertInputs(t *testing.T, p *pager) {
	t.Helper()
	gauges := regexp.MustCompile(`[\w:]*(kafka_consumergroup|kafka_topic|lagwatch)_\w+`).FindAllString(read(t, "rules/alerts.yml"), -1)
	slices.Sort(gauges)
	for _, gauge := range slices.Compact(gauges) {
		if gauge == "lagwatch_url" || strings.Contains(gauge, ":") { // a label, or a recorded series
			continue
		}
		found, err := p.Query(t.Context(), "last_over_time("+gauge+`{kafka_cluster="`+byTopic+`"}[10m])`)
		if err != nil || len(found) == 0 {
			t.Errorf("the alerts use %s, which lagwatch does not export at topic granularity: %v", gauge, err)
		}
	}
}

func wantHealthyRules(t *testing.T, p *pager) {
	t.Helper()
	var loaded struct {
		Groups []struct {
			Rules []struct{ Name, Health, LastError string }
		}
	}
	if err := p.API(t.Context(), "rules", nil, &loaded); err != nil {
		t.Fatal(err)
	}
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			if rule.Health != "ok" {
				t.Errorf("rule %s is %s: %s", rule.Name, rule.Health, rule.LastError)
			}
			if strings.HasPrefix(rule.Name, "consumergroup_topic:") {
				awaitValue(t, p.Stack, 1, "group(last_over_time("+rule.Name+"[10m]))")
			}
		}
	}
}
