package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/report"
)

// These keep a page readable when one cause hits thousands of groups, or thousands have a cause each.
const (
	leadingIncidents = 5
	namesShown       = 8
	labelsShown      = 6
	hitGroupsShown   = 100
)

const defaultSince = "7d"

// incidentView is one incident in a list of them.
type incidentView struct {
	*report.Incident
	Page  frame
	Brief bool // the page tells the rest elsewhere
}

func (f frame) incidentViews(incidents []report.Incident) (views []incidentView) {
	for i := range incidents {
		views = append(views, incidentView{Incident: &incidents[i], Page: f})
	}
	return views
}

func (v incidentView) parameters() url.Values {
	return url.Values{"cluster": {v.Cluster}, "id": {v.ID}, "from": {strconv.FormatInt(v.From.UnixMilli(), 10)}}
}

func (v incidentView) URL() string { return v.Page.linkWithWayBack("incident", v.parameters()) }

func (v incidentView) Duration() string { return v.Lasted(time.Now()) }

// shortList is the first items of a list, and how many more there are.
type shortList[T any] struct {
	Items []T
	More  int
}

func shorten[T any](items []T, limit int) shortList[T] {
	return shortList[T]{items[:min(len(items), limit)], max(len(items)-limit, 0)}
}

func (v incidentView) Names() shortList[string] { return shorten(v.GroupNames(), namesShown) }

func (v incidentView) Labels() shortList[report.LabelCount] {
	return shorten(v.LabelCounts(), labelsShown)
}

// parseSince reads how far back closed incidents are wanted.
func parseSince(text string) (time.Duration, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	since, err := words.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("since must be a duration such as 12h or 7d, not %q", text)
	}
	return since, nil
}

// historyView is the page of incidents. It has the controls of the list of groups.
type historyView struct {
	listView
	Incidents []incidentView
	Since     string
}

func (s *server) serveHistory(w http.ResponseWriter, r *http.Request) {
	sinceText := cmp.Or(r.URL.Query().Get("since"), defaultSince)
	q, queryErr := parseQuery(r.URL.RawQuery)
	since, sinceErr := parseSince(sinceText)
	if err := cmp.Or(queryErr, sinceErr); err != nil {
		s.refuse(w, r, err.Error())
		return
	}
	index := s.latest()
	found := index.Incidents(q, since)
	if found.Page > found.Pages {
		q.Page = found.Pages
		found = index.Incidents(q, since)
	}
	v := historyView{listView: s.newListView(r, "Incidents", q, index, found.Listing), Since: sinceText}
	v.path, v.parameters["since"] = v.Root+"incidents", []string{sinceText}
	v.APIURL = withQuery(v.Root+"api/v1/incidents", v.parameters)
	v.Incidents = v.incidentViews(found.Incidents)
	render(w, http.StatusOK, "history.html", v)
}

func (v historyView) SinceURL(since string) string { return v.with("since", since) }

// oneIncidentView is the page of one incident.
type oneIncidentView struct {
	frame
	Incident incidentView
	Groups   shortList[report.IncidentGroup]
}

func (s *server) serveIncident(w http.ResponseWriter, r *http.Request) {
	given, index := r.URL.Query(), s.latest()
	var from time.Time
	if milliseconds, err := strconv.ParseInt(given.Get("from"), 10, 64); err == nil {
		from = time.UnixMilli(milliseconds)
	}
	f := s.liveFrame(r, "Incident not found", index.Listing(time.Now()), given.Get("cluster"))
	f.ListURL = listURL(r)
	incident := index.Incident(given.Get("cluster"), given.Get("id"), from)
	if incident == nil {
		render(w, http.StatusNotFound, "message.html", messageView{frame: f, Message: "It ended before it became an alert, or it has left the history."})
		return
	}
	f.Title, f.APIURL = capital(incident.Title()), withQuery(f.Root+"api/v1/incidents", url.Values{"cluster": {incident.Cluster}, "since": {"30d"}})
	v := oneIncidentView{f, incidentView{Incident: incident, Page: f}, shorten(incident.Groups, hitGroupsShown)}
	if given.Get("groups") == "all" {
		v.Groups = shorten(incident.Groups, len(incident.Groups))
	}
	render(w, http.StatusOK, "incident.html", v)
}
