package web

import (
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/lagwatch/lagwatch/internal/report"
)

// listView has the controls that the list of groups and the list of incidents share.
type listView struct {
	frame
	Doc   report.Listing
	Query report.Query

	path        string // relative, as Root is
	parameters  url.Values
	labelValues map[string][]string
}

type groupsView struct {
	listView
	Open  shortList[incidentView]
	Marks *report.Marks // filled in as the rows are rendered
	found *report.Selection
}

// tab is a link that narrows the list to one verdict, or with none, to all.
type tab struct {
	Verdict report.Verdict
	Count   int
	URL     string
	Current bool
}

// filter is a parameter that narrows the list, with a link that removes it.
type filter struct {
	Name, Value, RemoveURL string
}

func (s *server) serveList(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		s.refuse(w, r, err.Error())
		return
	}
	index := s.latest()
	found := index.Select(q)
	if found.Page > found.Pages { // the list has shrunk under an open page
		q.Page = found.Pages
		found = index.Select(q)
	}
	v := groupsView{listView: s.newListView(r, "Consumer groups", q, index, found.Listing), Marks: &report.Marks{}, found: found}
	v.APIURL = withQuery(v.APIURL, v.parameters)
	if q.Page == 1 {
		q.PerPage = 0
		open := slices.DeleteFunc(index.Incidents(q, 0).Incidents, func(i report.Incident) bool { return !i.IsOpen() })
		v.Open = shorten(v.incidentViews(open), leadingIncidents)
		for i := range v.Open.Items {
			v.Open.Items[i].Brief = !v.Open.Items[i].Shared // the group's row has the cause
		}
	}
	render(w, http.StatusOK, "list.html", v)
}

func (s *server) newListView(r *http.Request, title string, q report.Query, index *report.Index, found report.Listing) listView {
	v := listView{
		frame: s.liveFrame(r, title, found, q.Cluster),
		Doc:   found, Query: q, parameters: listParameters(r.URL.RawQuery), labelValues: index.LabelValues(),
	}
	if q.Group != nil { // the empty name is a filter too
		v.parameters.Set("group", *q.Group)
	}
	v.path, v.ListURL = v.Root, withQuery(v.Root, v.parameters)
	return v
}

func (v groupsView) Rows() iter.Seq[*report.Group] {
	return func(yield func(*report.Group) bool) {
		for g := range v.found.Each() {
			if v.Marks.Add(g.Figures); !yield(g) {
				return
			}
		}
	}
}

// with links to the first page of this list with one parameter changed, or without values, removed.
func (v listView) with(name string, values ...string) string {
	parameters := maps.Clone(v.parameters)
	parameters.Del("page")
	parameters.Del(name)
	if len(values) > 0 {
		parameters[name] = values
	}
	return withQuery(v.path, parameters)
}

func (v listView) Tabs() []tab {
	tabs := []tab{{URL: v.with("verdict"), Current: v.Query.Verdict == ""}}
	for _, verdict := range report.Verdicts {
		n, current := v.Doc.Counts[verdict], v.Query.Verdict == verdict
		tabs[0].Count += n
		if n > 0 || current {
			tabs = append(tabs, tab{verdict, n, v.with("verdict", string(verdict)), current})
		}
	}
	return tabs
}

// Blind reports that no cluster on show has fresh figures, so that a count of 0 would mislead.
func (v listView) Blind() bool {
	return v.Fresh == 0 && (len(v.Stale) > 0 || v.Doc.PendingClusters > 0)
}

func (v listView) AllClustersURL() string { return v.with("cluster") }

func (v listView) ClusterURL(name string) string { return v.with("cluster", name) }

// LabelURL links to this list narrowed to a label.
func (v listView) LabelURL(name, value string) string {
	label := report.Label{Name: name, Value: value}.String()
	return v.with("label", append(without(v.parameters["label"], label), label)...)
}

func without(values []string, unwanted string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == unwanted })
}

// PageURL links to the page that lies step pages on, and is empty if there is none.
func (v listView) PageURL(step int) string {
	if page := v.Doc.Page + step; page >= 1 && page <= v.Doc.Pages {
		return v.with("page", strconv.Itoa(page))
	}
	return ""
}

// Filters has what narrows the list, but for the verdict, whose tab shows it.
func (v listView) Filters() (filters []filter) {
	for _, name := range []string{"cluster", "group", "topic", "label", "q"} {
		for _, value := range v.parameters[name] {
			filters = append(filters, filter{name, value, v.with(name, without(v.parameters[name], value)...)})
		}
	}
	return filters
}

// Kept has the parameters that a new search keeps.
func (v listView) Kept() url.Values {
	kept := maps.Clone(v.parameters)
	kept.Del("q")
	kept.Del("page")
	kept.Del("label")
	picked := v.Pickers()
	for _, label := range v.Query.Labels {
		if !slices.ContainsFunc(picked, func(p picker) bool { return p.chosen == label }) {
			kept.Add("label", label.String())
		}
	}
	return kept
}
