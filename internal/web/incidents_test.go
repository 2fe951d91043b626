package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

func incidents(t *testing.T, h http.Handler, query string) (l report.IncidentList) {
	t.Helper()
	if err := json.Unmarshal([]byte(get(t, h, "/api/v1/incidents?"+query, 200)), &l); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestIncidentsAreFilteredLikeGroups(t *testing.T) {
	s := reporttest.Night(time.Now())
	s.Incidents = append(s.Incidents, reporttest.Flood(30, s.LastSuccess))
	h := serving(s)
	for query, want := range map[string]string{
		"":                              "open events, open cleaner",
		"since=4h":                      "open events, open cleaner, closed mailer",
		"since=+7D+":                    "open events, open cleaner, closed mailer, closed billing",
		"since=7d&per_page=3&page=2":    "closed billing",
		"since=7d&label=team=payments":  "open events, closed billing",
		"since=7d&group=mailer":         "closed mailer",
		"since=7d&topic=orders":         "closed billing",
		"since=7d&q=SURGE":              "open events",
		"since=7d&verdict=warn":         "",
		"since=7d&cluster=staging":      "",
		"since=7d&group=migrated":       "",
		"group=reader-0001&label=team=": "",
	} {
		var got []string
		for _, in := range incidents(t, h, query).Incidents {
			got = append(got, string(in.State)+" "+in.Subject)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: %q, want %s", query, got, want)
		}
	}
	if n := len(incidents(t, h, "label=team=search").Incidents[0].Groups); n != 10 {
		t.Errorf("a team is shown %d of the flood's groups, want its 10", n)
	}
	for query, problem := range map[string]string{"since=yesterday": "such as 12h or 7d", "since=-1h": "such as 12h or 7d", "state=open": "unknown parameter"} {
		get(t, h, "/api/v1/incidents?"+query, 400, problem)
	}
	get(t, serving(nil), "/api/v1/incidents", 200, `"pending_clusters":1`, `"incidents":[]`)
}

// billing hung from seven hours before the end of the night, for 90 minutes.
func TestTheHistorySaysWhatPagedForHowLongAndWhy(t *testing.T) {
	end := time.Now().Truncate(time.Second)
	h := serving(reporttest.Night(end))
	in, hung := incidents(t, h, "since=12h&group=billing").Incidents[0], end.Add(-7*time.Hour)
	within := func(at *time.Time, from time.Time) bool {
		return at != nil && !at.Before(from) && at.Sub(from) <= 15*time.Minute
	}
	if in.Level != report.Page || in.Cause != "not_committing" || in.Evidence == "" || !within(&in.From, hung) || !within(in.PagedAt, hung) || !within(in.To, hung.Add(90*time.Minute)) {
		t.Errorf("got %+v", in)
	}
	if g := in.Groups[0]; g.Group != "billing" || g.Topic != "orders" || g.Labels["team"] != "payments" || *g.WorstDelay < 88*60 || *g.WorstDelay > 91*60 {
		t.Errorf("got %+v, with a delay of %v s", g, *g.WorstDelay)
	}
	get(t, h, "/incidents", 200, "Not committing: billing", "lasted "+in.Lasted(end))
	get(t, h, "/group?group=billing", 200, "Earlier incidents", "Not committing: billing")
}

func TestAStarvedGroupIsInTheIncidentAndHasNotRecovered(t *testing.T) {
	h := serving(reporttest.Night(time.Now()))
	if page := get(t, h, "/incident?id=consumer:cleaner", 200, "loader", "starved by <bdi>cleaner"); strings.Contains(page, "recovered") {
		t.Errorf("a group has recovered:\n%s", page)
	}
}

func TestALinkKeepsToItsIncident(t *testing.T) {
	s := reporttest.Night(time.Now())
	first, second := reporttest.Flood(1, s.LastSuccess.Add(-5*time.Hour)), reporttest.Flood(2, s.LastSuccess)
	first.State, first.To = incident.Closed, first.From.Add(time.Hour)
	s.Incidents, s.History = []incident.Incident{second}, []incident.Incident{first}
	link := func(at time.Time) string {
		return fmt.Sprint("/incident?id=traffic_surge:events&from=", at.UnixMilli())
	}

	if page := get(t, serving(s), link(first.From), 200, "lasted 1h"); strings.Contains(page, "Next step") {
		t.Error("a closed incident still gives advice")
	}
	get(t, serving(s), link(second.From.Add(-2*time.Minute)), 200, "reader-0001") // made while it was pending
	get(t, serving(s), "/incident?id=traffic_surge:events", 200, "reader-0001")
	get(t, serving(s), "/incident?id=other", 404, "left the history")
}
