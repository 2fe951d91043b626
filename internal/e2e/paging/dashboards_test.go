package paging

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func testDashboards(t *testing.T, s *stack.Stack, since time.Time) {
	for _, cluster := range clusters {
		open := func(file string, groups ...string) *view {
			return openView(t, s, file, since, map[string][]string{"cluster": {cluster}, "group": groups})
		}
		overview := open("overview.json")
		overview.wantData()
		overview.wantValue("Groups", "A", float64(len(steady))) // with stalling, without never-started
		overview.wantValue("Groups that page", "A", 3)
		overview.wantValue("Groups that warn", "A", 2)
		team := openView(t, s, "overview.json", since, map[string][]string{"cluster": {cluster}, "value": {"shop"}})
		team.wantValue("Groups", "A", 2)
		team.wantValue("Groups that page", "A", 1)
		open("overview.json", "behind").wantValue("Worst groups first", "A", 1)   // the verdict
		open("overview.json", "behind").wantValue("Worst groups first", "F", 100) // the total lag, not doubled by replicas
		open("overview.json", stalling).wantValue("Groups", "A", 1)
		open("overview.json", stalling, "idle").wantValue("Groups", "A", 2)

		// stalling has recovered, and is in no pipeline. Whether its capacity is known by now is chance.
		lacking := []string{"Why it is not ok", "End-to-end delay", "Headroom", "Members needed", "Capacity A"}
		if cluster != byPartition {
			lacking = append(lacking, "Re-delivery") // the consumer's position names that cluster
		}
		if cluster == byNeed {
			lacking = append(lacking, "Time to catch up") // its series begin with the trouble, and no scrape may see it drain
		}
		open("group.json", stalling).wantData(lacking...)
		open("group.json", "buried").wantValue("Why it is not ok", "A", 1)
		open("group.json", stalling).wantValue("Members", "A", 1)
		open("group.json", "robbed").wantValue("Lost", "A", 40)
		open("group.json", "ahead").wantValue("Past the end", "A", 490)
	}
}

func TestDashboardsShowIncidentsTheChainAndTheHeadroom(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	gauges := []string{watching(60), brokerFault("under_min_isr", "Shared."), groupPage("clean", "payments", "Its own.")}
	for _, series := range []string{
		`max_alert_level{%s"ingest",topic="raw"} 2`, `max_lag_seconds{%s"ingest",topic="raw"} 40`, `output_topic_info{%s"ingest",topic="in"} 1`,
		`max_alert_level{%s"clean",topic="in"} 2`, `end_to_end_delay_seconds{%s"clean",topic="in"} 45`, `output_topic_info{%s"clean",topic="out"} 1`,
		`max_alert_level{%s"load",topic="out"} 2`, `labels_info{%s"load",topic="out",team="search"} 1`,
		`written_records_per_second{%s"clean",topic="in"} 75`, `capacity_records_per_second{%s"clean",topic="in"} 100`, `members_needed{%s"clean"} 3`,
	} {
		gauges = append(gauges, "kafka_consumergroup_"+fmt.Sprintf(series, `kafka_cluster="k",consumergroup=`))
	}
	p := startPager(t, newScripted(t, gauges...).addr, newScripted(t, gauges...).addr)
	awaitValue(t, p.Stack, 2, "count(lagwatch_up)")

	group := openView(t, p.Stack, "group.json", time.Now(), map[string][]string{"cluster": {"k"}, "group": {"clean"}})
	group.wantValue("Headroom", "A", 0.25)
	group.wantValue("Members needed", "A", 3)
	group.wantRows("Chain",
		`{consumergroup="clean", stage="2. this group", topic="in"} 45`,
		`{consumergroup="ingest", stage="1. upstream", topic="raw"} 40`,
		`{consumergroup="load", stage="3. downstream", topic="out"} -1`)

	const shared = `{cause="under_min_isr", incident="broker 3", kafka_cluster="k", level="page", summary="Shared."} 10`
	openView(t, p.Stack, "overview.json", time.Now(), nil).wantRows("Open incidents", shared, `{kafka_cluster="k", level="page", summary="Its own."} 1`)
	openView(t, p.Stack, "overview.json", time.Now(), map[string][]string{"value": {"search"}}).wantRows("Open incidents", shared)
}

func (v *view) wantRows(title string, want ...string) {
	v.t.Helper()
	samples, err := v.stack.Query(v.t.Context(), v.panel(title).Targets[0].Expr)
	var got []string
	for _, sample := range samples {
		got = append(got, sample.Metric.String()+" "+sample.Value.String())
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		v.t.Errorf("%s has %q, want %q: %v", title, got, want, err)
	}
}

// view does Grafana's part: it fills in a dashboard's variables and runs its queries.
type view struct {
	t      *testing.T
	stack  *stack.Stack
	since  time.Time
	chosen map[string][]string // none means All

	Templating struct{ List []variable }
	Panels     []panel
}

type variable struct{ Name, Type, Query, Regex, AllValue string }

type panel struct {
	Title   string
	Targets []struct {
		RefID, Expr string
		Instant     bool
	}
	Transformations json.RawMessage
}

var (
	labelValues = regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`)
	queryResult = regexp.MustCompile(`^query_result\((.+)\)$`)
)

// openView also checks that each variable offers the values chosen for it.
func openView(t *testing.T, s *stack.Stack, file string, since time.Time, chosen map[string][]string) *view {
	t.Helper()
	v := &view{t: t, stack: s, since: since, chosen: chosen}
	if err := json.Unmarshal([]byte(read(t, "dashboards/"+file)), v); err != nil {
		t.Fatal(err)
	}
	for _, variable := range v.Templating.List {
		if variable.Type != "query" {
			continue
		}
		offered, err := v.options(variable)
		lacking := slices.ContainsFunc(chosen[variable.Name], func(value string) bool { return !slices.Contains(offered, value) })
		if err != nil || len(offered) == 0 || lacking {
			t.Fatalf("%s: $%s offers %q, want %q: %v", file, variable.Name, offered, chosen[variable.Name], err)
		}
	}
	for _, panel := range v.Panels {
		for i, target := range panel.Targets {
			panel.Targets[i].Expr = v.interpolate(target.Expr)
		}
	}
	return v
}

// options takes label_values only with no matchers, since Grafana may rewrite those.
func (v *view) options(of variable) (offered []string, err error) {
	if query := labelValues.FindStringSubmatch(of.Query); query != nil {
		err = v.stack.API(v.t.Context(), "label/"+query[2]+"/values", url.Values{"match[]": {query[1]}}, &offered)
		return offered, err
	}
	samples, err := v.stack.Query(v.t.Context(), v.interpolate(queryResult.FindStringSubmatch(of.Query)[1]))
	for _, sample := range samples {
		for name, value := range sample.Metric {
			text := fmt.Sprintf(`{%s="%s"} 1 0`, name, value) // Grafana escapes nothing
			offered = append(offered, regexp.MustCompile(strings.Trim(of.Regex, "/")).FindStringSubmatch(text)[1])
		}
	}
	return offered, err
}

// interpolate follows Grafana's regex format. Any other use of a variable stays in the query and fails it.
func (v *view) interpolate(query string) string {
	pairs := []string{"$__rate_interval", "5s", "$__range_s", "600", "$__range", "10m", "${label}", "team"}
	for _, variable := range v.Templating.List {
		var values []string
		for _, value := range v.chosen[variable.Name] {
			values = append(values, regexp.QuoteMeta(value))
		}
		pattern := strings.Join(values, "|")
		if len(values) == 0 {
			pattern = variable.AllValue
		} else if len(values) > 1 {
			pattern = "(" + pattern + ")"
		}
		pairs = append(pairs, "${"+variable.Name+":regex}", pattern)
	}
	return strings.NewReplacer(pairs...).Replace(query)
}

// wantData waits for data from each query. An exception is a title, or a title and the letter of one query.
func (v *view) wantData(except ...string) {
	v.t.Helper()
	for _, panel := range v.Panels {
		for _, target := range panel.Targets {
			if slices.Contains(except, panel.Title) || slices.Contains(except, panel.Title+" "+target.RefID) {
				continue
			}
			path, params := "query", url.Values{"query": {target.Expr}}
			if !target.Instant {
				path = "query_range"
				maps.Copy(params, url.Values{"start": {fmt.Sprint(v.since.Unix())}, "end": {fmt.Sprint(time.Now().Unix())}, "step": {"1"}})
			}
			testbed.Eventually(v.t, func() error {
				var data struct{ Result []struct{} }
				err := v.stack.API(v.t.Context(), path, params, &data)
				if err == nil && len(data.Result) == 0 {
					return fmt.Errorf("panel %q has no data for %s", panel.Title, params.Get("query"))
				}
				return err
			})
		}
	}
}

func (v *view) wantValue(title, refID string, want float64) {
	v.t.Helper()
	awaitValue(v.t, v.stack, want, v.panel(title).Targets[refID[0]-'A'].Expr)
}

func (v *view) panel(title string) panel {
	v.t.Helper()
	i := slices.IndexFunc(v.Panels, func(p panel) bool { return p.Title == title && len(p.Targets) > 0 })
	if i < 0 {
		v.t.Fatalf("no panel %q", title)
	}
	return v.Panels[i]
}
