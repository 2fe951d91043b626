package collector

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

var update = flag.Bool("update", false, "rewrite the golden scrape")

// scrape gives the text that the exporter would serve.
func scrape(t *testing.T, snapshots ...*Snapshot) string {
	t.Helper()
	body, reply := exposition.New(nil), httptest.NewRecorder()
	if err := body.Replace(prometheus.NewRegistry(), Gauges(snapshots...)); err != nil {
		t.Fatal(err)
	}
	body.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func countSeries(text, pattern string) int {
	return len(regexp.MustCompile("(?m)^"+pattern).FindAllStringIndex(text, -1))
}

// everyKind has watched groups in many states for a minute.
func everyKind(t *testing.T) *Collector {
	hourAgo, looks := time.Now().Add(-time.Hour), int64(0)
	source := sourceFunc(func() *lag.Reading {
		looks++
		return &lag.Reading{
			Features: []lag.Feature{{Name: "commit_times"}, {Name: "record_times", Missing: "Read"}},
			Logs: map[string]*lag.Log{
				"orders": {Partitions: []lag.LogPartition{{End: 100, Stable: 100}, {Start: 60, End: 100, Stable: 90}}},
				"broken": {Partitions: []lag.LogPartition{{End: 5, Stable: 5}, {Start: lag.Unknown, End: lag.Unknown, Stable: lag.Unknown}}},
				"clicks": {Retention: time.Hour, Partitions: []lag.LogPartition{{End: 30_000 * looks, Stable: 30_000 * looks}}},
			},
			Groups: []lag.GroupReading{
				{Name: `a.b+"c"`, State: "Stable", Type: "classic", ProtocolType: "consumer", Members: 1, Commits: map[string][]lag.Commit{
					"orders": {{Offset: 90, Time: lag.At(hourAgo), Owner: &lag.Owner{ClientID: "client", Host: "127.0.0.1"}}, {Offset: lag.NoCommit}},
				}},
				{Name: "partial", State: "Empty", Type: "classic", OffsetsExpire: hourAgo.Add(168 * time.Hour), Commits: map[string][]lag.Commit{
					"broken": {{Offset: 7}, {Offset: 3}},
				}},
				{Name: "web-slow", State: "Stable", Type: "consumer", Members: 1, Commits: map[string][]lag.Commit{"clicks": {{Offset: 15_000 * looks}}}},
				{Name: "failed", Err: errors.New("not coordinator")},
				{Name: "hidden", Err: lag.ErrDenied},
				{Name: "queue", Type: "share", Err: errors.ErrUnsupported},
				{Name: "bad\xff"},
			},
		}
	})
	policy := alerts.Learning()
	policy.Expected = []string{"partial", "failed", "missing"}
	policy.Overrides = []alerts.Override{{
		Match: alerts.Match{Group: regexp.MustCompile(`^(\w+)-slow$`)}, Lag: alerts.Change[int64]{Warn: new(int64(50_000))},
		Routing: &alerts.Routing{Labels: map[string]string{"team": "$1"}, RunbookURL: "https://wiki.example.com/$1"},
	}}
	c := New(source, Settings{Cluster: "prod", Interval: interval, Policy: policy, PartitionOwners: true}, nil)
	for c.Collect(t.Context()); looks < 5; c.Collect(t.Context()) {
		time.Sleep(interval)
	}
	return c
}

func TestGoldenScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const path = "testdata/scrape.txt"
		text := scrape(t, everyKind(t).Snapshot(), nil)
		if *update {
			want(t, "write", os.WriteFile(path, []byte(text), 0o644), nil)
		}
		golden, err := os.ReadFile(path)
		if diff := cmp.Diff(string(golden), text); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}

		problems, err := promlint.New(strings.NewReader(text)).Lint()
		problems = slices.DeleteFunc(problems, func(p promlint.Problem) bool {
			return p.Metric == "kafka_consumergroup_lag_sum" || p.Metric == "kafka_consumergroup_current_offset_sum"
		})
		if err != nil || len(problems) > 0 {
			t.Errorf("lint: %v %v", err, problems)
		}
	})
}

func TestSeriesCapDropsInAStableOrder(t *testing.T) {
	names := []string{"zz-named", "d", "console-consumer-1", "b", "pattern-1", "e", "a", "zz-expected"}
	settings := Settings{Interval: interval, Policy: alerts.Policy{Defaults: alerts.Defaults(), Expected: []string{"zz-expected"}, Overrides: []alerts.Override{
		{Match: alerts.Match{Group: regexp.MustCompile("^(?s:zz-named)$")}},
		{Match: alerts.Match{Group: regexp.MustCompile("^(?s:pattern-.*)$")}},
		{Match: alerts.Match{Group: regexp.MustCompile(".*")}, Descriptive: true},
	}}}
	var seen []string
	for settings.MaxSeries = 1000; settings.MaxSeries > 0; settings.MaxSeries -= 10 {
		slices.Reverse(names)
		snapshot := New(sourceFunc(func() *lag.Reading { return groupsNamed(names...) }), settings, nil).Collect(t.Context())
		var kept []string
		for _, g := range snapshot.Groups {
			kept = append(kept, g.Name)
		}
		seen = append(seen, strings.Join(kept, " "))
		want(t, "dropped", len(snapshot.Unmeasured), len(names)-len(kept))
		if series := countSeries(scrape(t, snapshot), groupPrefix); series > settings.MaxSeries && len(kept) > 2 {
			t.Errorf("%d series under a cap of %d", series, settings.MaxSeries)
		}
	}
	want(t, "kept, as the cap falls", strings.Join(slices.Compact(seen), "\n"), `a b console-consumer-1 d e pattern-1 zz-expected zz-named
a b d e pattern-1 zz-expected zz-named
a b d pattern-1 zz-expected zz-named
a b pattern-1 zz-expected zz-named
a pattern-1 zz-expected zz-named
pattern-1 zz-expected zz-named
zz-expected zz-named`)
}

func TestDetailGoesWhereSomeoneWillLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lags := map[string]int64{"asked": 1, "healthy": 1, "a-warns": 10_000, "pages": 100_000}
		source := sourceFunc(func() *lag.Reading {
			r := &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: slices.Repeat([]lag.LogPartition{{End: 100_000, Stable: 100_000}}, 100)}}}
			for name, behind := range lags {
				r.Groups = append(r.Groups, lag.GroupReading{Name: name, Members: 1, Commits: map[string][]lag.Commit{"t": slices.Repeat([]lag.Commit{{Offset: 100_000 - behind}}, 100)}})
			}
			return r
		})
		settings := Settings{
			Interval: interval, Granularity: Automatic, Policy: alerts.Policy{Defaults: alerts.Thresholds{Lag: alerts.Defaults().Lag},
				Overrides: []alerts.Override{{Match: alerts.Match{Group: regexp.MustCompile("asked")}, Detail: new(true)}}},
		}
		c := New(source, settings, nil)
		detailed := func(budget int) (text, names string) {
			settings.DetailBudget = budget
			c.Configure(settings)
			text = scrape(t, c.Collect(t.Context()))
			var found []string
			for _, match := range regexp.MustCompile(`consumergroup_lag\{.*consumergroup="(.*?)".*partition="0"`).FindAllStringSubmatch(text, -1) {
				found = append(found, match[1])
			}
			return text, fmt.Sprint(found)
		}

		text, names := detailed(5000)
		want(t, "with room", names, "[a-warns asked pages]")
		want(t, "a healthy group has a few series", countSeries(text, `.*consumergroup="healthy"`) <= 10, true)

		text, names = detailed(2000)
		want(t, "under a tight budget", names, "[asked pages]")
		want(t, "within the budget", countSeries(text, `kafka_(consumergroup|topic)_.*partition="\d+"\} `) <= 2000, true)
		want(t, "what the alert needs", countSeries(text, groupPrefix+`(max_lag|lag_threshold|finding|cause_info)\{.*"a-warns"`), 5)
		want(t, "counted", countSeries(text, `lagwatch_over_detail_budget.* 1$`), 1)

		lags["pages"] = 0
		for range alerts.TroubleRemembered / time.Minute {
			_, names = detailed(5000)
			time.Sleep(time.Minute)
		}
		want(t, "soon after a page", names, "[a-warns asked pages]")
		_, names = detailed(5000)
		want(t, "long after", names, "[a-warns asked]")
	})
}
