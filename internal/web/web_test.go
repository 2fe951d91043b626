package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

func serving(snapshots ...*collector.Snapshot) http.Handler {
	return Handler(Options{
		Snapshots:   func() []*collector.Snapshot { return snapshots },
		Metrics:     http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the metrics") }),
		MetricsPath: "/probe/{metrics",
	})
}

// get fails unless the answer has the status and holds each text.
func get(t testing.TB, h http.Handler, target string, status int, texts ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	body := w.Body.String()
	if w.Code != status {
		t.Fatalf("%s: status %d, want %d:\n%s", target, w.Code, status, body)
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			t.Errorf("%s lacks %q:\n%s", target, text, body)
		}
	}
	return body
}

func api(t *testing.T, h http.Handler, query string) (d report.Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(get(t, h, "/api/v1/groups?"+query, 200)), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestProbesAndBanners(t *testing.T) {
	never := &collector.Snapshot{Cluster: "east", Err: errors.New("connection refused")}
	lost := &collector.Snapshot{Cluster: "east", Err: never.Err, LastSuccess: time.Now().Add(-3 * time.Hour)}
	stuck := &collector.Snapshot{Cluster: "east", Interval: time.Second, LastSuccess: lost.LastSuccess}
	partial := &collector.Snapshot{Cluster: "east", Interval: time.Hour, LastSuccess: time.Now(), ListingError: errors.New("loading")}
	for _, c := range []struct {
		snapshots []*collector.Snapshot
		ready     int
		banner    string
	}{
		{[]*collector.Snapshot{nil}, 503, "Still measuring."},
		{[]*collector.Snapshot{never}, 503, "Cluster east has not been reached yet.</strong> connection refused"},
		{[]*collector.Snapshot{lost}, 200, "Stale: cluster east was last reached 3h ago."},
		{[]*collector.Snapshot{stuck}, 200, "Stale: cluster east was last measured 3h ago."},
		{[]*collector.Snapshot{partial}, 200, "Some groups of east may be missing."},
		{[]*collector.Snapshot{nil, never, reporttest.Sample()}, 200, "Read on the topic audit"},
	} {
		h := serving(c.snapshots...)
		get(t, h, "/healthz", 200)
		get(t, h, "/-/healthy", 200)
		get(t, h, "/-/ready", c.ready)
		get(t, h, "/", 200, c.banner)
	}
}

func TestOnlyGroupsOfAStaleClusterAreMarked(t *testing.T) {
	down := reporttest.Measure("staging", nil, reporttest.Group("billing", "audit", 0, 0))
	down.Err = errors.New("connection refused")
	h := serving(reporttest.Sample(), down)
	for target, want := range map[string]int{"/": 1, "/group?cluster=staging&group=billing": 1, "/group?cluster=prod&group=billing": 0} {
		if got := strings.Count(get(t, h, target, 200), `class="stale"`); got != want {
			t.Errorf("%s has %d marks, want %d", target, got, want)
		}
	}
}

func TestRoutes(t *testing.T) {
	h := serving(reporttest.Sample())
	get(t, h, "/probe/%7Bmetrics", 200, "the metrics")
	get(t, h, "/static/status.css", 200, ".verdict")
	for _, target := range []string{"/nothing", "/static/", "/static/none.js", "/templates/list.html", "/static/..%2ftemplates%2flist.html"} {
		w := httptest.NewRecorder()
		if h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil)); w.Code < 400 {
			t.Errorf("%s: status %d", target, w.Code)
		}
	}
}

func TestEveryGroupHasAPageOfRelativeLinks(t *testing.T) {
	h := serving(reporttest.Sample())
	pages := []string{get(t, h, "/?per_page=2&page=2", 200), get(t, h, "/incidents", 200), get(t, h, "/incident?id=consumer:billing", 200)}
	for _, g := range api(t, h, "").Groups {
		pages = append(pages, get(t, h, "/group?group="+g.Name, 200, `class="verdict `+string(g.Verdict)))
	}
	if link := regexp.MustCompile(`(href|src|action)="(/|\w+:|#)[^"]*`).FindString(strings.Join(pages, "")); link != "" {
		t.Errorf("this link breaks behind a path prefix: %s", link)
	}
}

func TestGroupPage(t *testing.T) {
	staging := reporttest.Measure("staging", nil, reporttest.Group("billing", "audit", 0, 0))
	h := serving(reporttest.Sample(), staging)
	get(t, h, "/group?cluster=prod&group=billing", 200, "partition 1 is 125,000 records behind", "worker-1", reporttest.Trace, "offset <b>355000</b>")
	get(t, h, "/group?group=billing", 200, "group?cluster=prod&amp;group=billing", "group?cluster=staging&amp;group=billing")
	get(t, h, "/group?group=auditor", 200, "~50", "marks an estimate")
	get(t, h, "/group?group=mailer", 200, "commit <b>none</b>")
	get(t, h, "/group?group=payouts", 200, "expected group is missing", "take it out of expected_groups")
	get(t, h, "/group?group=reconciler", 200, "could not be read")
	get(t, h, "/group?cluster=staging&group=mailer", 404, "no figures for this group")
	get(t, h, "/group", 400, "Name a group")
	get(t, serving(&collector.Snapshot{Err: errors.New("down")}), "/group?group=billing", 404, "until its cluster is measured")
	if page := get(t, h, "/group?cluster=staging&group=billing", 200, "start <b>0</b>", "commit <b>0</b>"); strings.Contains(page, "Limited view") {
		t.Error("a group's page has the banner of another cluster")
	}
}

func TestWideTopicShowsItsWorstPartitions(t *testing.T) {
	s := reporttest.Measure("prod", nil, reporttest.Group("g", "audit", 0, 900))
	topic := &s.Groups[0].Topics[0]
	for range 99 {
		topic.Partitions = append(topic.Partitions, topic.Partitions[0])
	}
	topic.Partitions[87].Lag = 7
	const row = `data-label="Partition">`
	few, all := get(t, serving(s), "/group?group=g", 200, "worst 50 of 100"), get(t, serving(s), "/group?group=g&partitions=all", 200)
	if _, first, _ := strings.Cut(few, row); !strings.HasPrefix(first, "87<") || strings.Count(few, row) != 50 || strings.Count(all, row) != 100 {
		t.Errorf("%d and %d rows, the first is %.3s; want 50, 100 and 87", strings.Count(few, row), strings.Count(all, row), first)
	}
}

func TestAPIHasTheShapeOfCheck(t *testing.T) {
	s := reporttest.Sample()
	s.Incidents = nil // check adds them to the groups, and the API has a route for them
	var indented, check bytes.Buffer
	if err := errors.Join(report.JSON(&indented, s), json.Compact(&check, indented.Bytes())); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(check.String()+"\n", get(t, serving(s), "/api/v1/groups", 200)); diff != "" {
		t.Errorf("(-check +API):\n%s", diff)
	}
}

func TestFiltersAndPaging(t *testing.T) {
	h := serving(reporttest.Sample(), reporttest.Measure("staging", nil, reporttest.Group("billing", "audit", 0, 900)))
	for query, want := range map[string]string{
		"verdict=page":                   "3 in 1: prod/archiver prod/billing prod/payouts",
		"verdict=+PAGE&per_page=2":       "3 in 2: prod/archiver prod/billing",
		"verdict=page&per_page=2&page=2": "3 in 2: prod/payouts",
		"verdict=page&per_page=3&page=2": "3 in 1:",
		"q=+BILL+":                       "2 in 1: prod/billing staging/billing",
		"q=bill+aud":                     "1 in 1: staging/billing",
		"cluster=staging":                "1 in 1: staging/billing",
		"group=bill":                     "0 in 1:",
		"topic=clicks":                   "3 in 1: prod/archiver prod/search-indexer prod/mailer",
	} {
		d := api(t, h, query)
		got := []string{fmt.Sprintf("%d in %d:", d.Total, d.Pages)}
		for _, g := range d.Groups {
			got = append(got, g.Cluster+"/"+g.Name)
		}
		if strings.Join(got, " ") != want || d.Verdict != report.Page {
			t.Errorf("%s: %s, and the whole is %s; want %s", query, got, d.Verdict, want)
		}
	}
	get(t, h, "/?per_page=5&page=99", 200, "Page 3 of 3")
	get(t, h, "/?q=nothing", 200, "No group matches")
}

func TestBadQueriesAreNamed(t *testing.T) {
	h := serving(reporttest.Sample())
	for query, want := range map[string]string{
		"page=0":                         "page must be a whole number",
		"page=99999999999999999999":      "page must be a whole number",
		"per_page=1001":                  "from 1 to 1000",
		"label=team":                     "label must be NAME=VALUE",
		strings.Repeat("label=a=b&", 11): "more than 10 times",
		"verdict=bad":                    "verdict must be one of",
		"q=%zz":                          "not URL-encoded",
		"q=" + strings.Repeat("x", 1000): "longer than 500 bytes",
	} {
		get(t, h, "/api/v1/groups?"+query, 400, `{"error":`, want)
		get(t, h, "/?"+query, 400, want)
	}
	get(t, h, "/api/v1/groups?grop=billing", 400, "unknown parameter")
	get(t, h, "/?utm_source=chat", 200, "billing")
}

func TestFollowsNewSnapshots(t *testing.T) {
	snapshots := []*collector.Snapshot{nil}
	h := Handler(Options{Snapshots: func() []*collector.Snapshot { return snapshots }})
	get(t, h, "/api/v1/groups", 200, `"verdict":"unknown"`, `"pending_clusters":1`)
	snapshots[0] = reporttest.Sample()
	get(t, h, "/api/v1/groups", 200, `"group":"billing"`)
}

func BenchmarkTwentyThousandGroups(b *testing.B) {
	var groups []lag.GroupReading
	for i := range int64(20_000) {
		groups = append(groups, reporttest.Group(fmt.Sprint("service-", i), "orders", time.Second, 500_000-i*7919%120_000, 480_000, 510_000))
	}
	s := reporttest.Measure("prod", nil, groups...)
	b.Run("first after a cycle", func(b *testing.B) {
		for b.Loop() {
			get(b, serving(s), "/", 200)
		}
	})
	h := serving(s)
	for name, target := range map[string]string{
		"last page": "/?page=400", "filter": "/?q=Service-19", "group": "/group?group=service-19999", "api": "/api/v1/groups?page=200",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				get(b, h, target, 200)
			}
		})
	}
}

func TestFilterByLabel(t *testing.T) {
	h := serving(reporttest.Incidents())
	for query, want := range map[string]string{
		"label=team=data":                     "enricher backfill",
		"label=+team+%3D+payments":            "billing payroll",
		"label=team=data&q=back":              "backfill",
		"label=team=data&label=team=payments": "",
		"label=team=&verdict=warn":            "connect-s3",
	} {
		var got []string
		for _, g := range api(t, h, query).Groups {
			got = append(got, g.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %v, want %s", query, got, want)
		}
	}
}

func TestEachKindOfConsumerShowsWhatIsTrueOfIt(t *testing.T) {
	h := serving(reporttest.Incidents())
	get(t, h, "/group?group=connect-s3", 200, "Connector s3 is RUNNING, with 2 tasks: 1 failed, 0 paused")
	get(t, h, "/group?group=streams-totals", 200, "48,000 records of its changelogs to go")
	get(t, h, "/group?group=payroll", 200, "lacks the ACL Describe on this group")
	if page := get(t, h, "/group?group=spark:etl/daily", 200, "batch of 800 records is in flight"); strings.Contains(page, "no owner") {
		t.Error("a Spark query is said to lack an owner")
	}
	share := get(t, h, "/group?group=workers", 200, "worker-1", ">300<")
	if untrue := regexp.MustCompile(`Replay window|Checkpoint age|commit <b>|Held by|no owner`).FindString(share); untrue != "" {
		t.Errorf("a share group's page has %q", untrue)
	}
}
