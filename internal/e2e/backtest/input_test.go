package backtest_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	hour    = 3600 // the scenes count in seconds
	absent  = -2   // the scrape lacks the series
	awkward = `night.ly "job" (eu)+$1 #é `
)

// scene is one group on one partition, as one target shows it.
type scene struct {
	target, group string // the defaults are job="<the case>" and g
	topic         string // the default is t
	partition     int
	from, to      int64
	every         func(second int64) int64
	end, commit   func(second int64) int64 // the defaults are 5 records a second, and the end
	members       func(second int64) int64
}

func (h history) stage(job string, s scene) {
	target, group := fmt.Sprintf("job=%q%s", job, s.target), "g"
	if s.group != "" {
		group = s.group
	}
	if s.end == nil {
		s.end = written
	}
	if s.commit == nil {
		s.commit = s.end
	}
	if s.every == nil {
		s.every = always(60)
	}
	if s.members == nil {
		s.members = always(absent)
	}
	labels := partitionLabels(target, cmp.Or(s.topic, "t"), s.partition)
	for second := s.from; second <= s.to; second += s.every(second) {
		add := func(value int64, metric, labels string) {
			if value != absent {
				h.add(began.Add(time.Duration(second)*time.Second), value, metric, labels)
			}
		}
		add(s.end(second), endMetric, labels)
		add(s.commit(second), commitMetric, withGroup(labels, group))
		add(s.members(second), membersMetric, withGroup(target, group))
	}
}

type figure = func(second int64) int64

func written(second int64) int64 { return 1e6 + 5*second }
func always(value int64) figure  { return func(int64) int64 { return value } }
func stopsAt(stop int64) figure {
	return func(second int64) int64 { return written(min(second, stop)) }
}

func then(before figure, moment int64, after figure) figure {
	return func(second int64) int64 {
		if second < moment {
			return before(second)
		}
		return after(second)
	}
}

func once(usual figure, period, value int64) figure {
	return func(second int64) int64 {
		if second > 0 && second%period == 0 {
			return value
		}
		return usual(second)
	}
}

// crash is the page for a commit that stops at 5h.
const crash = "page checkpoint_overdue 5h0m"

var cases = []struct {
	name     string
	scenes   []scene
	want     string // the first page with its time rounded down to 10 minutes; "no page"; or "" for no alert at all
	cause    string
	clusters int // 0 for one
	gaps     int
}{
	{name: "a gap is no stall", scenes: []scene{{to: 5 * hour, commit: func(s int64) int64 { return written(s) - 20 }}, {from: 7 * hour, to: 8 * hour}}, gaps: 1},
	{name: "a stall outlasts a gap", scenes: []scene{{to: 5*hour + 120, commit: stopsAt(5 * hour)}, {from: 7 * hour, to: 8 * hour, commit: stopsAt(5 * hour)}},
		want: "page checkpoint_overdue 7h0m", gaps: 1},
	{name: "a group is deleted with a backlog", scenes: []scene{{to: 7 * hour, commit: then(stopsAt(5*hour), 5*hour+120, always(absent))}}},
	{name: "a group appears", scenes: []scene{{to: 6 * hour, commit: then(always(absent), hour, stopsAt(5*hour))}}, want: crash},
	{name: "a partition is added", scenes: []scene{{to: 6 * hour}, {partition: 1, from: 2 * hour, to: 6 * hour, commit: stopsAt(5 * hour)}}, want: crash, cause: "stuck_partition"},
	{name: "a group reads several topics", scenes: []scene{
		{topic: "a", to: 6 * hour, members: always(2)}, {topic: "b", to: 6 * hour}, {topic: "c", to: 6 * hour, commit: stopsAt(5 * hour)},
	}, want: crash},
	{name: "a partition goes", scenes: []scene{{to: 6 * hour}, {partition: 1, to: 5 * hour, commit: stopsAt(5*hour - 60)}}},
	{name: "no commit is no lag", scenes: []scene{{to: 6 * hour}, {partition: 1, to: 6 * hour, end: always(5e6), commit: always(-1)}}},
	{name: "no commit hides no slow neighbour", scenes: []scene{
		{to: 7 * hour, commit: then(written, 5*hour, func(s int64) int64 { return written(5*hour) + (s-5*hour)*5/2 })},
		{partition: 1, to: 7 * hour, end: always(5e6), commit: always(-1)},
	}, want: "page falling_behind 5h30m"},
	{name: "no commit on a busy partition", scenes: []scene{{to: 6 * hour}, {partition: 1, to: 6 * hour, commit: always(-1)}}},
	{name: "the first commit comes late", scenes: []scene{{to: 6 * hour, commit: then(always(-1), 5*hour, written)}}},
	{name: "a topic is created anew", scenes: []scene{
		{to: 6 * hour, end: then(written, 5*hour, func(s int64) int64 { return 5 * (s - 5*hour) })}, {partition: 1, to: 5*hour - 60},
	}},
	{name: "a stray -1", scenes: []scene{{to: 6 * hour, commit: once(written, 180, -1), end: once(written, 420, -1)}}},
	{name: "holes hide no stall", scenes: []scene{{to: 6 * hour, commit: once(stopsAt(5*hour), 120, absent)}}, want: crash},
	{name: "ends are read first", scenes: []scene{{to: 6 * hour, commit: func(s int64) int64 { return written(s) + 3 }}}},
	{name: "a commit is really past the end", scenes: []scene{{to: 6 * hour, commit: then(written, 5*hour, always(9e6))}}, want: "no page"},
	{name: "scraped each 5 s", scenes: []scene{{from: 2 * hour, to: 5*hour + 900, every: always(5), commit: stopsAt(5 * hour)}}, want: crash},
	{name: "scraped each 5 minutes", scenes: []scene{{to: 7 * hour, every: always(300), commit: stopsAt(5 * hour)}}, want: "page checkpoint_overdue"},
	{name: "healthy and scraped each 5 minutes", scenes: []scene{{to: 7 * hour, every: always(300), commit: func(s int64) int64 { return written(s) - 20 }}}},
	{name: "the scrape interval changes", scenes: []scene{{to: 6 * hour, every: then(always(15), hour, always(60)), commit: stopsAt(5 * hour)}}, want: crash},
	{name: "members are unknown", scenes: []scene{{to: 6 * hour, commit: stopsAt(5 * hour)}}, want: crash, cause: "unknown"},
	{name: "members go", scenes: []scene{{to: 6 * hour, commit: stopsAt(5 * hour), members: then(always(2), 5*hour, always(0))}}, want: crash, cause: "stopped"},
	{name: "members stay", scenes: []scene{{to: 6 * hour, commit: stopsAt(5 * hour), members: always(2)}}, want: crash, cause: "not_committing"},
	{name: "a replica trails", scenes: []scene{
		{target: `,instance="a"`, to: 6 * hour, every: always(15), commit: once(stopsAt(5*hour), 60, absent), members: always(2)},
		{target: `,instance="b"`, from: 7, to: 6 * hour, every: always(15), members: always(2),
			end: func(s int64) int64 { return written(s - 30) }, commit: func(s int64) int64 { return stopsAt(5 * hour)(s - 30) }},
	}, want: crash, cause: "not_committing"},
	{name: "a new pod keeps what was learnt", scenes: []scene{
		{target: `,instance="a",pod="a"`, to: 5*hour - 600}, {target: `,instance="b",pod="b"`, from: 5*hour - 530, to: 6 * hour, commit: stopsAt(5 * hour)},
	}, want: crash},
	{name: "one job has two clusters", scenes: []scene{
		{target: `,instance="a"`, to: 6 * hour, commit: stopsAt(5 * hour)},
		{target: `,instance="b"`, to: 6 * hour, end: func(s int64) int64 { return 3 * written(s) }},
	}, want: crash, clusters: 2},
	{name: "shards share a cluster", scenes: []scene{
		{target: `,kafka_cluster="c",shard="0"`, to: 6 * hour, commit: always(absent)},
		{target: `,kafka_cluster="c",shard="1"`, from: 25, to: 6 * hour, end: always(absent), commit: stopsAt(5 * hour)},
	}, want: crash},
}

func TestOrdinaryInput(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h := history{}
	for _, c := range cases {
		for _, s := range c.scenes {
			h.stage(c.name, s)
		}
	}
	h.stage("suggestions", scene{group: awkward, to: 80 * hour, commit: func(s int64) int64 { return written(s - (s+20*hour)%(24*hour)) }})
	h.stage("suggestions", scene{group: "leftover", to: 80 * hour, end: always(absent), commit: stopsAt(0)})
	h.stage("suggestions", scene{group: "incidents", to: 80 * hour, end: always(absent), commit: func(s int64) int64 {
		if into := s % (24 * hour); into > 6*hour && into < 7*hour {
			return written(s - into + 6*hour)
		}
		return written(s)
	}})
	// It keeps up, but trails by 200 records for eight minutes between two quarters of an hour.
	h.stage("trails", scene{to: 6 * hour, commit: then(then(written, 5*hour+180, func(s int64) int64 { return written(s) - 200 }), 5*hour+660, written)})
	h.stage("no ends", scene{to: hour, end: always(absent), commit: written})
	// So few samples for a query force backtest to shorten its slices.
	prometheus := h.serve(t, "--query.max-samples=4000")
	job := func(name string) string { return fmt.Sprintf("--prometheus.selector={job=%q}", name) }

	for server, url := range h.andVictoriaMetrics(t, prometheus, "-search.maxSamplesPerQuery=8000") {
		for _, c := range cases {
			t.Run(server+"/"+c.name, func(t *testing.T) {
				report := replay(t, url, job(c.name), until(9*time.Hour))
				got, cause := firstPage(report)
				if !strings.HasPrefix(got, c.want) || (c.want == "" && got != "") || (c.cause != "" && cause != c.cause) {
					t.Errorf("got %q with the cause %q, want %q with %q:\n%+v", got, cause, c.want, c.cause, report.Alerts)
				}
				if len(report.Clusters) != max(1, c.clusters) || len(report.Clusters[0].Gaps) != c.gaps {
					t.Errorf("clusters: %+v", report.Clusters)
				}
			})
		}
	}

	t.Run("suggestions load, and spare only their groups", func(t *testing.T) {
		table := run(t, prometheus, job("suggestions")).Stdout
		contains(t, table, "PAGE  unknown cause: incidents", "incidents on t, checkpoint_overdue: ", "cause", "next step", "3 of 3 groups paged", "runs_every: 24h", "max_level: warn")
		_, file, _ := strings.Cut(table, "# Suggested for --config.file:")
		report := replay(t, prometheus, job("suggestions"), "--config.file="+write(t, file))
		if report.Totals.GroupsPaged != 1 || len(report.Suggestions) > 0 || strings.Contains(file, "incidents") {
			t.Errorf("with\n%s\ngot %+v", file, report)
		}
	})

	t.Run("thresholds, filters and expected groups apply", func(t *testing.T) {
		if got, _ := firstPage(replay(t, prometheus, job("members go"), "--no-alert.learn")); got != "page checkpoint_overdue 5h30m" {
			t.Errorf("without learning: %q", got)
		}
		if totals := replay(t, prometheus, job("suggestions"), "--group.filter=^left").Totals; totals.Groups != 1 {
			t.Errorf("with a filter: %+v", totals)
		}
		if got, _ := firstPage(replay(t, prometheus, job("trails"), "--alert.lag.warn=200", "--alert.lag.page=200")); got != "page lag 5h0m" {
			t.Errorf("with a threshold on lag: %q", got)
		}
		expected := "--config.file=" + write(t, "expected_groups: [g]")
		if got, _ := firstPage(replay(t, prometheus, job("a group is deleted with a backlog"), expected)); got != "page group_missing 5h10m" {
			t.Errorf("with an expected group: %q", got)
		}
	})

	t.Run("what cannot be replayed exits with 3", func(t *testing.T) {
		fails(t, run(t, prometheus, job("nothing")), commitMetric, endMetric, `job="nothing"`, "2026-03-06T09:00:00Z")
		fails(t, run(t, prometheus, job("no ends")), "no samples of "+endMetric)
		fails(t, run(t, prometheus, job("members go"), "--group.filter=other"), "filters")
		fails(t, run(t, prometheus, "--prometheus.selector=job="), "parse error")
		fails(t, run(t, prometheus+"/elsewhere"), "404")
		fails(t, testbed.Run(t, "backtest", "--prometheus.url="+prometheus, "--from=1h", "--to=2h"), "must be before")
		fails(t, testbed.Run(t, "backtest", "--prometheus.url="+prometheus, "--from=yesterday"), "--from", "7d")
	})

	t.Run("a busy server, and one that has only a part, change nothing", func(t *testing.T) {
		behind, _ := url.Parse(prometheus)
		var requests atomic.Int64
		flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch n := requests.Add(1); {
			case strings.Contains(r.FormValue("query"), "__name__"):
				http.Error(w, "as Google's managed Prometheus does", http.StatusNotImplemented)
			case n == 1:
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			case n == 70: // these come after the survey of the days before
				w.WriteHeader(http.StatusServiceUnavailable)
			case n == 78:
				_, _ = fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":[]},"warnings":["a store is down"]}`)
			default:
				httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
			}
		}))
		defer flaky.Close()
		if got, want := run(t, flaky.URL, job("members go")), run(t, prometheus, job("members go")); got.Stdout != want.Stdout || got.Code != 0 || requests.Load() < 78 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})

	t.Run("it logs in, and prints no password", func(t *testing.T) {
		behind, _ := url.Parse(prometheus)
		guard := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "s3cret" {
				http.Error(w, "who are you?", http.StatusUnauthorized)
				return
			}
			httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
		}))
		defer guard.Close()
		fails(t, run(t, guard.URL, job("members go")), "401")
		replay(t, guard.URL, job("members go"), "--prometheus.http-config-file="+write(t, "basic_auth: {username: me, password: s3cret}"))
		withPassword := strings.Replace(guard.URL, "//", "//me:s3cret@", 1)
		replay(t, withPassword, job("members go"))
		guard.Close()
		if result := run(t, withPassword); result.Code != 3 || strings.Contains(result.Stderr, "s3cret") {
			t.Errorf("%+v", result)
		}
	})
}

func TestARefusedSliceIsShortened(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	t.Parallel()
	h := history{}
	h.stage("kafka", scene{to: 60 * hour, every: always(2), commit: stopsAt(59 * hour)})
	for server, address := range h.andVictoriaMetrics(t, h.serve(t, "--query.max-samples=25000"), "-search.maxSamplesPerQuery=25000") {
		behind, _ := url.Parse(address)
		var refusals atomic.Int64
		counting := httputil.NewSingleHostReverseProxy(behind)
		counting.ModifyResponse = func(r *http.Response) error {
			if r.StatusCode != http.StatusOK {
				refusals.Add(1)
			}
			return nil
		}
		proxy := httptest.NewServer(counting)
		t.Cleanup(proxy.Close)
		if got, _ := firstPage(replay(t, proxy.URL)); got != "page checkpoint_overdue 59h0m" || refusals.Load() == 0 {
			t.Errorf("%s: %q, after %d refusals", server, got, refusals.Load())
		}
	}
}

func firstPage(report backtest.Report) (page, cause string) {
	i := slices.IndexFunc(report.Alerts, func(a backtest.Alert) bool { return a.Verdict == "page" })
	switch {
	case len(report.Alerts) == 0:
		return "", ""
	case i < 0:
		return "no page", ""
	}
	a := report.Alerts[i]
	return fmt.Sprintf("page %s %s", a.Signal, strings.TrimSuffix(a.From.Sub(began).Truncate(10*time.Minute).String(), "0s")), string(a.Cause)
}

func fails(t *testing.T, result testbed.Result, parts ...string) {
	t.Helper()
	if result.Code != 3 || result.Stdout != "" {
		t.Errorf("got %+v, want exit code 3 and no output", result)
	}
	contains(t, result.Stderr, parts...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
