package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/lagwatch/lagwatch/internal/report"
)

type listView struct {
	frame
	Doc        *report.Document
	Query      report.Query
	parameters url.Values
}

// tab is a link that narrows the list to one verdict, or with none, to all.
type tab struct {
	Verdict report.Verdict
	Count   int
	URL     string
	Current bool
}

func (s *server) serveList(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		s.refuse(w, err.Error())
		return
	}
	q.WithoutPartitions = true
	snapshots, index := s.current()
	d := index.Select(q)
	if d.Page > d.Pages { // the list has shrunk under an open page
		q.Page = d.Pages
		d = index.Select(q)
	}

	v := listView{frame: s.newFrame(snapshots, d, q.Cluster), Doc: d, Query: q, parameters: url.Values{}}
	given := r.URL.Query()
	for _, name := range apiParameters {
		if value := given.Get(name); value != "" {
			v.parameters.Set(name, value)
		}
	}
	v.Title = "Consumer groups"
	if len(v.parameters) > 0 {
		v.APIURL += "?" + v.parameters.Encode()
	}
	render(w, http.StatusOK, "list.html", v)
}

// with links to the first page of this list with one parameter changed.
func (v listView) with(name, value string) string {
	parameters := url.Values{}
	for key, values := range v.parameters {
		if key != name && key != "page" {
			parameters[key] = values
		}
	}
	if value != "" {
		parameters.Set(name, value)
	}
	if len(parameters) == 0 {
		return "./"
	}
	return "./?" + parameters.Encode()
}

func (v listView) Tabs() []tab {
	tabs := []tab{{URL: v.with("verdict", ""), Current: v.Query.Verdict == ""}}
	for _, verdict := range report.Verdicts {
		n, current := v.Doc.Counts[verdict], v.Query.Verdict == verdict
		tabs[0].Count += n
		if n > 0 || current {
			tabs = append(tabs, tab{verdict, n, v.with("verdict", string(verdict)), current})
		}
	}
	return tabs
}

func (v listView) ClusterURL(name string) string { return v.with("cluster", name) }

// PageURL links to the page that lies step pages on, and is empty if there is none.
func (v listView) PageURL(step int) string {
	if page := v.Doc.Page + step; page >= 1 && page <= v.Doc.Pages {
		return v.with("page", strconv.Itoa(page))
	}
	return ""
}

// Kept has the parameters that a new search keeps.
func (v listView) Kept() map[string]string {
	kept := map[string]string{}
	for name := range v.parameters {
		if name != "q" && name != "page" {
			kept[name] = v.parameters.Get(name)
		}
	}
	return kept
}

func (v listView) Filtered() bool { return v.with("per_page", "") != "./" }

func (v listView) Estimated() bool {
	return slices.ContainsFunc(v.Doc.Groups, func(g report.Group) bool { return g.Estimated })
}
