package web

import (
	"iter"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/internal/report"
)

// These keep the page of a large group light. A link lifts them.
const (
	partitionsShown = 50 // of each topic
	membersShown    = 12
	chartsShown     = 6
)

type groupView struct {
	frame
	Group         *report.Group
	Marks         report.Marks
	AllURL        string
	Current, Past []incidentView
	showAll       bool
}

type topicView struct {
	*report.Topic
	Page       *groupView
	First      bool
	ChartShown bool
}

type partitionView struct {
	*report.Partition
	Topic   *topicView
	Picture []segment
}

// GroupURL links to a group's page.
func (f frame) GroupURL(cluster, group string) string {
	return f.linkWithWayBack("group", groupParameters(cluster, group))
}

// linkWithWayBack links to a page that then leads back to the list as the reader left it.
func (f frame) linkWithWayBack(page string, parameters url.Values) string {
	all := url.Values{}
	maps.Copy(all, parameters)
	if _, query, filtered := strings.Cut(f.ListURL, "?"); filtered {
		all.Set("list", query)
	}
	return withQuery(f.Root+page, all)
}

func groupParameters(cluster, group string) url.Values {
	return url.Values{"cluster": {cluster}, "group": {group}}
}

// listURL is the way back that linkWithWayBack gave to the page.
func listURL(r *http.Request) string {
	return withQuery("./", listParameters(r.URL.Query().Get("list")))
}

func (s *server) serveGroup(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		s.refuse(w, r, err.Error())
		return
	}
	if q.Group == nil {
		s.refuse(w, r, "Name a group, as in group?group=billing.")
		return
	}
	found := s.find(report.Query{Cluster: q.Cluster, Group: q.Group})
	if found.Total != 1 {
		s.serveNoSingleGroup(w, r, q)
		return
	}

	g := slices.Collect(found.Each())[0]
	v := &groupView{frame: s.liveFrame(r, report.Text(g.Name), found.Listing, g.Cluster), Group: g, showAll: r.URL.Query().Get("partitions") == "all"}
	v.group = groupParameters(g.Cluster, g.Name)
	v.ListURL, v.APIURL = listURL(r), withQuery(v.APIURL, v.group)
	v.AllURL = v.GroupURL(g.Cluster, g.Name) + "&partitions=all"
	for _, incident := range v.incidentViews(s.latest().Incidents(report.Query{Cluster: g.Cluster, Group: &g.Name, Now: q.Now}, math.MaxInt64).Incidents) {
		switch {
		case incident.To == nil && incident.Shared: // one of its own is told in full below
			v.Current = append(v.Current, incident)
		case incident.To != nil && len(v.Past) < leadingIncidents:
			v.Past = append(v.Past, incident)
		}
	}
	for t := range g.EachTopic() {
		v.Marks.Add(t.Figures)
	}
	render(w, http.StatusOK, "group.html", v)
}

func (v *groupView) OwnHistoryURL() string {
	return withQuery(v.Root+"incidents", v.group) + "&since=30d"
}

// shown is how many of all items the page has, given their limit.
func (v *groupView) shown(all, limit int) int {
	if v.showAll {
		return all
	}
	return min(all, limit)
}

// LabelURL links to the list of the groups that have a label.
func (v *groupView) LabelURL(name, value string) string {
	return withQuery(v.Root, url.Values{"label": {report.Label{Name: name, Value: value}.String()}})
}

func (v *groupView) Members() []report.Member {
	return v.Group.MemberList[:v.shown(len(v.Group.MemberList), membersShown)]
}

// MostLag is the scale of the members' bars.
func (v *groupView) MostLag() int64 {
	most := int64(1)
	for _, m := range v.Group.MemberList {
		if m.Lag != nil {
			most = max(most, *m.Lag)
		}
	}
	return most
}

// Lead is the topic whose diagnosis heads the page.
func (v *groupView) Lead() *topicView { return &topicView{Topic: &v.Group.Topics[0], Page: v} }

func (v *groupView) Topics() iter.Seq[*topicView] {
	return func(yield func(*topicView) bool) {
		charts := v.shown(len(v.Group.Topics), chartsShown)
		for i := range v.Group.Topics {
			if !yield(&topicView{Topic: &v.Group.Topics[i], Page: v, First: i == 0, ChartShown: i < charts}) {
				return
			}
		}
	}
}

// Charts is nil if there is nothing to draw.
func (t *topicView) Charts() *charts {
	points, now := t.History()
	return newCharts(points, t.Waiting, now.Unix(), usual{int64(orZero(t.UsualWait)), int64(orZero(t.UsualDelay)), orZero(t.UsualWriteRate)})
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

func (t *topicView) RowCount() int { return t.Page.shown(t.PartitionCount(), partitionsShown) }

func (t *topicView) Rows() iter.Seq[partitionView] {
	return func(yield func(partitionView) bool) {
		left := t.RowCount()
		for p := range t.WorstPartitions() {
			row := partitionView{Partition: p, Topic: t}
			if t.Page.Group.HasCommits() {
				row.Picture = picture(p)
			}
			if left--; left < 0 || !yield(row) {
				return
			}
		}
	}
}
