package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
)

func loadOverrides(t *testing.T, overrides string, args ...string) ([]Cluster, error) {
	t.Helper()
	return load(t, "overrides: ["+overrides+"]", append(args, "--kafka.server=a")...)
}

func TestKeysOfAnOverride(t *testing.T) {
	s := mustLoad(t, `overrides:
- labels: {Team: $1, service: '${rest}_x', price: $$5}
  runbook_url: https://$1.example.com/${rest}
  match: {group: '(\w+)-(?P<rest>.*)'}
  lag: {warn: AUTO, page: 5}
  checkpoint: auto
  behind: {page: 1h}
  runs_every: 1d
  expect_records_every: 10m
  max_level: warn
  detail: true
- {max_level: false, runs_every: auto, expect_records_every: off}
- {max_level: auto}
`, "--kafka.server=a")[0].Settings
	s.Policy.Overrides[0].Match = alerts.Match{}
	auto, off := new(time.Duration(alerts.Auto)), new(time.Duration(alerts.Off))
	wantEqual(t, s.Policy.Overrides, []alerts.Override{{
		Lag:        alerts.Change[int64]{Warn: new(int64(alerts.Auto)), Page: new(int64(5))},
		Checkpoint: alerts.Change[time.Duration]{Warn: auto, Page: auto},
		Behind:     alerts.Change[time.Duration]{Page: new(time.Hour)},
		RunsEvery:  new(24 * time.Hour), ExpectRecordsEvery: new(10 * time.Minute), MaxLevel: new(alerts.Warn), Detail: new(true),
		Routing: &alerts.Routing{Labels: map[string]string{"Team": "$1", "service": "${rest}_x", "price": "$$5"}, RunbookURL: "https://$1.example.com/${rest}"},
	}, {MaxLevel: new(alerts.OK), RunsEvery: off, ExpectRecordsEvery: off}, {AutoMaxLevel: true}})
}

func TestOnlyKeysThatChangeAVerdictNameAGroup(t *testing.T) {
	for keys, descriptive := range map[string]bool{
		"": false, "lag: off": false, "isolation: read_committed": false, "offset_reset: latest": false, "runs_every: 1d": false,
		"labels: {a: b}, max_level: page": false, "labels: {a: b}": true, "runbook_url: 'http://a'": true, "detail: true": true,
		"show_headers: [a], event_time: {header: b}": true,
	} {
		clusters, err := loadOverrides(t, "{match: {group: .*}, "+keys+"}")
		if err != nil || clusters[0].Settings.Policy.Overrides[0].Descriptive != descriptive {
			t.Errorf("%q: want Descriptive to be %t; error %v", keys, descriptive, err)
		}
	}
}

func TestBadOverrides(t *testing.T) {
	for override, want := range map[string]string{
		"{labels: {team: $1}}":                          "$1 needs a group pattern",
		"{match: {group: (a)}, labels: {team: $2}}":     `has no capture "2"`,
		"{match: {group: (a)}, labels: {team: $1_ops}}": "write ${1}x",
		"{match: {group: a}, runbook_url: 'http://$x'}": `has no capture "x"`,
		"{runbook_url: 'javascript:alert(1)'}":          "is not a URL",
		"{labels: {my-team: a}}":                        "is not a label name",
		"{labels: {__a: a}}":                            "is not a label name",
		"{labels: {severity: a}}":                       "is reserved",
		"{labels: {cause: a}}":                          "is reserved",
		"{labels: {env: a}}":                            "--kafka.labels already puts",
		"{labels: {team:a}}":                            "put a space after the colon",
		"{labels: [team]}":                              "expected keys",
		"{max_level: ok}":                               "is not one of auto, off, page, warn",
		"{runs_every: 24}":                              "not a time with a unit",
		"{behind: {warn: 2h, page: 1h}}":                "warn (2h) is above page (1h)",
	} {
		_, err := loadOverrides(t, override, "--kafka.labels=env=prod")
		wantError(t, err, want)
	}
}

func TestWarnAbovePageAcrossOverrides(t *testing.T) {
	const warnA = "{match: {group: a}, lag: {warn: 500000}}, "
	for overrides, want := range map[string]string{
		warnA + "{match: {group: b}, lag: {warn: 1}}":                   "page level of the flags (100000)",
		"{match: {topic: t}, checkpoint: {page: 1m}}, {lag: {warn: 1}}": "warn level of the flags (10m) is above page (1m)",

		warnA + "{match: {group: '[a-c]'}, lag: {page: 900000}}": "",
		warnA + "{lag: {page: auto}}":                            "",
		warnA + "{match: {topic: t}, lag: {page: 900000}}":       "", // it may read only t
		"{match: {group: a}, lag: {warn: 1, page: 2}}, " + warnA: "", // the second never applies
	} {
		switch _, err := loadOverrides(t, overrides); {
		case want != "":
			wantError(t, err, want)
		case err != nil:
			t.Errorf("%s: %v", overrides, err)
		}
	}
}

func TestAutoLevels(t *testing.T) {
	s := mustLoad(t, "", "--alert.lag.warn=Auto", "--alert.lag.page=5", "--alert.behind.page=1h", "--no-alert.learn",
		"--collect.granularity=auto", "--collect.detail-budget=1e3")[0].Settings
	want := alerts.Policy{Defaults: alerts.Defaults(), Behind: alerts.Threshold[time.Duration]{Page: time.Hour}}
	want.Defaults.Lag = alerts.Threshold[int64]{Warn: 5, Page: 5}
	wantEqual(t, s.Policy, want)
	wantEqual(t, s.Granularity == collector.Automatic && s.DetailBudget == 1000, true)

	if _, err := loadOverrides(t, "{lag: {page: 5}}", "--alert.lag.warn=auto"); err != nil {
		t.Error(err)
	}
	_, err := loadOverrides(t, "{lag: {warn: 50}}", "--alert.lag.warn=1", "--alert.lag.page=5")
	wantError(t, err, "above the page level of the flags (5)")
}

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// heavyFiles once took minutes or gigabytes. Each has the error that it gets, if any.
func heavyFiles() map[string][2]string {
	return map[string][2]string{
		"no hyphens":      {"overrides:\n" + repeat(2000, "  match: {group: g%d}\n  lag: {warn: 1, page: 2}\n"), "each item of a list starts with -"},
		"unknown keys":    {repeat(300_000, "k%d: 1\n"), "limit of 200 keys"},
		"aliased pattern": {"overrides:\n- match: {group: &p " + repeat(2000, "billing-%d|") + "x}\n" + strings.Repeat("- match: {group: *p}\n", 2000), ""},
		"nested merges":   {"overrides:\n- &a {}\n" + strings.Repeat("- &b {<<: [*a, *a]}\n- &a {<<: [*b, *b]}\n", 100), "excessive aliasing"},
		"huge repeats":    {"overrides:\n" + repeat(2000, "- match: {group: '%d.{1000}'}\n"), "limit of a million characters"},
		"many clusters":   {"clusters:\n" + repeat(2000, "- servers: k%d\n"), "limit of 1000 clusters"},
		"huge value":      {"overrides: [{isolation: " + strings.Repeat("x", 1<<20) + "}]", "is not one of"},
		"many overrides":  {"overrides:\n" + repeat(2000, "- {match: {group: '.*-app%d-.*'}, lag: {warn: 500000}}\n") + "- lag: {page: off}\n", ""},
	}
}

func TestHeavyFilesLoadOrGetOneShortError(t *testing.T) {
	for name, row := range heavyFiles() {
		switch _, err := load(t, row[0], "--kafka.server=a"); {
		case row[1] == "" && err != nil, err != nil && len(err.Error()) > 2*maxErrorLength:
			t.Errorf("%s: %.2000v", name, err)
		case row[1] != "":
			wantError(t, err, row[1])
		}
	}
}

func BenchmarkHeavyFiles(b *testing.B) {
	for name, row := range heavyFiles() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				parsed := file{flags: fileContext{levels: typedLevels{}.baseline()}}
				_ = parsed.parse([]byte(row[0]))
			}
		})
	}
}

func TestALabelThatIncidentsUseIsRenamed(t *testing.T) {
	clusters, err := loadOverrides(t, "{labels: {subject: a, shared: b}}", "--kafka.labels=shared=c")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, clusters[0].Settings.Policy.Overrides[0].Routing.Labels, map[string]string{"exported_subject": "a", "exported_exported_shared": "b"})
}

// A user's label with the name of one of these would make the scrape invalid.
func TestEveryLabelOfTheGoldenScrapeIsKnown(t *testing.T) {
	scrape, err := os.ReadFile("../../../collector/testdata/scrape.txt")
	if err != nil {
		t.Fatal(err)
	}
	known := slices.Concat(ownLabels, laterLabels, []string{"team"}) // an override's
	for _, label := range regexp.MustCompile(`[{,](\w+)="`).FindAllStringSubmatch(string(scrape), -1) {
		if !slices.Contains(known, label[1]) {
			t.Fatalf("add %s to laterLabels", label[1])
		}
	}
}
