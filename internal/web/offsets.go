package web

import (
	"net/http"

	"github.com/lagwatch/lagwatch/internal/report"
)

var offsetsParameters = []string{"cluster", "group", "topic"}

// serveOffsets gives the offsets from before a reset. It never answers with an empty file, which Kafka's tool would take in silence.
func (s *server) serveOffsets(w http.ResponseWriter, r *http.Request) {
	q, err := parseAPIQuery(r, offsetsParameters)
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

// offsetsView is the offsets from before a reset, with a link to them as a file.
type offsetsView struct {
	Moves shortList[report.Move]
	URL   string
}

// Offsets keeps the page light, as the table of partitions does. The file has them all.
func (f frame) Offsets(cluster, group, topic string, reset *report.Reset) offsetsView {
	parameters := groupParameters(cluster, group)
	parameters.Set("topic", topic)
	return offsetsView{shorten(reset.Moves, partitionsShown), withQuery(f.Root+"api/v1/offsets.csv", parameters)}
}
