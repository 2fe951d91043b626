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

type listView struct {
	frame
	Doc        *report.Selection
	Query      report.Query
	Marks      *report.Marks // filled in as the rows are rendered
	parameters url.Values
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
	found := s.find(q)
	if found.Page > found.Pages { // the list has shrunk under an open page
		q.Page = found.Pages
		found = s.find(q)
	}
	v := listView{
		frame: s.liveFrame(r, "Consumer groups", found, q.Cluster),
		Doc:   found, Query: q, Marks: &report.Marks{}, parameters: listParameters(r.URL.RawQuery),
	}
	if q.Group != nil { // the empty name is a filter too
		v.parameters.Set("group", *q.Group)
	}
	v.APIURL, v.ListURL = withQuery(v.APIURL, v.parameters), withQuery(v.Root, v.parameters)
	render(w, http.StatusOK, "list.html", v)
}

func (v listView) Rows() iter.Seq[*report.Group] {
	return func(yield func(*report.Group) bool) {
		for g := range v.Doc.Each() {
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
	return withQuery(v.Root, parameters)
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
