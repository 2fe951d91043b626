package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/internal/report"
)

var offsetsParameters = []string{"cluster", "group", "topic"}

// serveOffsets gives the offsets from before a reset. It never answers with an empty file, which Kafka's tool would take in silence.
func (s *server) serveOffsets(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.RawQuery)
	for name := range r.URL.Query() {
		if !slices.Contains(offsetsParameters, name) {
			err = fmt.Errorf("unknown parameter %q: use %s", name, strings.Join(offsetsParameters, ", "))
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if q.Group == nil {
		http.Error(w, "name a group, as in offsets.csv?group=billing", http.StatusBadRequest)
		return
	}

	var topics []*report.Topic
	found := s.find(report.Query{Cluster: q.Cluster, Group: q.Group})
	for g := range found.Each() {
		topics = g.LastReset(q.Topic)
	}
	switch {
	case found.Total > 1:
		http.Error(w, "several clusters have this group: add cluster=NAME", http.StatusBadRequest)
	case found.Total == 0:
		http.Error(w, "no such group is measured now", http.StatusNotFound)
	case len(topics) == 0:
		http.Error(w, "lagwatch has seen no reset here in the last week, or it was undone", http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="offsets.csv"`)
		abortOn(report.WriteOffsets(w, topics))
	}
}

// OffsetsURL links to the topic's offsets from before its reset.
func (t *topicView) OffsetsURL() string {
	parameters := groupParameters(t.Page.Group.Cluster, t.Page.Group.Name)
	parameters.Set("topic", t.Name)
	return withQuery(t.Page.Root+"api/v1/offsets.csv", parameters)
}

// Moves keeps the page light, as the table of partitions does.
func (t *topicView) Moves() []report.Move {
	return t.Reset.Moves[:t.Page.shown(len(t.Reset.Moves), partitionsShown)]
}
