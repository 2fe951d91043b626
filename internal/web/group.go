package web

import (
	"net/http"
	"net/url"

	"github.com/lagwatch/lagwatch/internal/report"
)

// partitionsShown keeps the page of a group with thousands of partitions light.
const partitionsShown = 50

type groupView struct {
	frame
	Group  *report.Group
	Topics []topicView
	AllURL string
}

type topicView struct {
	*report.Topic
	Rows []partitionView
}

type partitionView struct {
	*report.Partition
	Verdict report.Verdict // of the worst reason that names it, if any
	Picture []segment
}

func (s *server) serveGroup(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		s.refuse(w, err.Error())
		return
	}
	if q.Group == nil {
		s.refuse(w, "Name a group, as in group?group=billing.")
		return
	}
	snapshots, index := s.current()
	d := index.Select(report.Query{Cluster: q.Cluster, Group: q.Group})
	name := report.Text(*q.Group)
	if len(d.Groups) != 1 {
		v := messageView{frame: s.newFrame(snapshots, d, q.Cluster), Choices: d.Groups}
		v.Title = name
		status := http.StatusNotFound
		switch {
		case len(d.Groups) > 1:
			status, v.Message = http.StatusOK, "More than one cluster has a group of this name."
		case len(v.Stale) > 0 || d.PendingClusters > 0:
			v.Message = "There are no figures for this group until its cluster is measured."
		default:
			v.Message = "There are no figures for this group. It may be deleted or filtered out, or belong to another cluster or shard."
		}
		render(w, status, "message.html", v)
		return
	}

	g := &d.Groups[0]
	address := url.Values{"cluster": {g.Cluster}, "group": {g.Name}}.Encode()
	v := groupView{frame: s.newFrame(snapshots, d, g.Cluster), Group: g, AllURL: "group?" + address + "&partitions=all"}
	v.Title = name
	v.APIURL += "?" + address
	all := r.URL.Query().Get("partitions") == "all"
	for i := range g.Topics {
		v.Topics = append(v.Topics, newTopicView(g, &g.Topics[i], all))
	}
	render(w, http.StatusOK, "group.html", v)
}

func newTopicView(g *report.Group, t *report.Topic, all bool) topicView {
	v := topicView{Topic: t}
	for i, p := range t.WorstPartitions(g.Reasons) {
		if i == partitionsShown && !all {
			break
		}
		row := partitionView{Partition: p, Picture: picture(p)}
		for _, r := range g.Reasons {
			if r.Blames(t.Name, p.ID) {
				row.Verdict = r.Verdict
				break
			}
		}
		v.Rows = append(v.Rows, row)
	}
	return v
}
