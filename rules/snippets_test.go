package rules

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	yamlBlock         = regexp.MustCompile("(?s)```ya?ml\n(.*?)```")
	prometheusConfig  = regexp.MustCompile(`(?m)^(rule_files|scrape_configs|alerting):`)
	alertmanagerRoute = regexp.MustCompile(`(?m)^route:`)
	ruleGroups        = regexp.MustCompile(`(?m)^groups:`)
)

// Each snippet is saved beside rules/, as a reader would, and loaded by its program's own checker.
func TestTheManualsSnippetsLoad(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.Symlink(here, filepath.Join(dir, "rules")); err != nil {
		t.Fatal(err)
	}
	file, loaded := filepath.Join(dir, "snippet.yml"), map[string]bool{}
	for _, page := range append(pages, "../README.md") {
		for _, block := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			snippet := strings.ReplaceAll(block[1], "/usr/share/lagwatch/", "") // where the packages put rules/
			var checker []string
			switch {
			case prometheusConfig.MatchString(snippet):
				checker = []string{"promtool", "check", "config"}
			case ruleGroups.MatchString(snippet):
				checker = []string{"promtool", "check", "rules"}
			case alertmanagerRoute.MatchString(snippet):
				checker = []string{"amtool", "check-config"}
			default:
				continue
			}
			loaded[checker[0]] = true
			t.Run(filepath.Base(page), func(t *testing.T) {
				if err := os.WriteFile(file, []byte(snippet), 0o600); err != nil {
					t.Fatal(err)
				}
				out := run(t, checker[0], append(checker[1:], file)...)
				if strings.Contains(snippet, "rule_files:") && !strings.Contains(out, "alerts.yml") {
					t.Errorf("this loads no alerts:\n%s", snippet)
				}
			})
		}
	}
	if !loaded["promtool"] || !loaded["amtool"] {
		t.Errorf("found snippets only for %v", loaded)
	}
}

func TestTheKEDAQueryIsOneValueOrNone(t *testing.T) {
	query := regexp.MustCompile(`(?s)query: >-(.+?)threshold:`).FindStringSubmatch(read(t, "../docs/automation.md"))[1]
	const labels = `{kafka_cluster="prod",consumergroup="billing",instance=`
	const needed, members = "kafka_consumergroup_members_needed" + labels, "kafka_consumergroup_members" + labels
	runPromtool(t,
		[]inputSeries{{needed + `"a"}`, "7 stale"}, {needed + `"b"}`, "7 stale"}, {members + `"a"}`, "3 3 stale"}},
		[]exprTest{{query, "0m", []sample{{"{}", 7}}}, {query, "1m", []sample{{"{}", 3}}}, {query, "2m", nil}})
}
