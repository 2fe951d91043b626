package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/internal/report"
)

// messageView is a page that has no group to show.
type messageView struct {
	frame
	Message string
	Choices []*report.Group // groups that the reader may have meant
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, problem string) {
	render(w, http.StatusBadRequest, "message.html", messageView{frame: s.newFrame(r, "This address is not valid"), Message: problem})
}

// serveNotFound offers the group where the path looks like a guess at a group's address.
func (s *server) serveNotFound(w http.ResponseWriter, r *http.Request) {
	v := messageView{frame: s.newFrame(r, "Page not found"), Message: "lagwatch has no page at this address."}
	if name, ok := strings.CutPrefix(r.URL.Path, "/group/"); ok {
		if v.Choices = slices.Collect(s.find(report.Query{Group: &name}).Each()); len(v.Choices) > 0 {
			v.Message += " Did you mean this group?"
		}
	}
	render(w, http.StatusNotFound, "message.html", v)
}

// serveNoSingleGroup answers when no cluster that the query names has the group, or several have.
func (s *server) serveNoSingleGroup(w http.ResponseWriter, r *http.Request, q report.Query) {
	anywhere := s.find(report.Query{Group: q.Group})
	v := messageView{frame: s.liveFrame(r, report.Text(*q.Group), anywhere.Listing, q.Cluster), Choices: slices.Collect(anywhere.Each())}
	v.ListURL = listURL(r)
	status := http.StatusNotFound
	switch {
	case q.Cluster == "" && len(v.Choices) > 1:
		status, v.Message = http.StatusOK, "More than one cluster has a group of this name."
	case len(v.Stale) > 0 || anywhere.PendingClusters > 0:
		v.Message = "There are no figures for this group until its cluster is measured."
	case len(v.Choices) > 0:
		v.Message = "There are no figures for this group in cluster " + report.Text(q.Cluster) + ", but it is in another."
	default:
		v.Message = "There are no figures for this group. It may be deleted or filtered out, or belong to another shard."
	}
	render(w, status, "message.html", v)
}
