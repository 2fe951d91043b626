package web

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/words"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":     report.Text,
	"number":   report.Number,
	"span":     report.Span,
	"clock":    report.Clock,
	"count":    func(n int) string { return words.Count(int64(n)) },
	"sentence": func(s string) string { return strings.ToUpper(s[:1]) + s[1:] },
	"groupURL": func(cluster, group string) string {
		return "group?" + url.Values{"cluster": {cluster}, "group": {group}}.Encode()
	},
}).ParseFS(files, "templates/*.html"))

// frame is what every page has around its content.
type frame struct {
	Title           string
	RefreshSeconds  int
	MetricsURL      string
	APIURL          string
	Clusters        []report.Cluster
	Faults, Notices []banner
	MeasuredAt      *time.Time      // of the cluster measured longest ago
	Stale           map[string]bool // by cluster
}

// banner is one reason to doubt the figures.
type banner struct {
	Headline, Details string
}

// newFrame has banners for the named cluster, or for all if the name is empty.
func (s *server) newFrame(snapshots []*collector.Snapshot, d *report.Document, cluster string) frame {
	const fastest, slowest = 2 * time.Second, 15 * time.Second
	f := frame{Clusters: d.Clusters, APIURL: "api/v1/groups", Stale: map[string]bool{}}
	if s.Metrics != nil {
		f.MetricsURL = "." + s.MetricsPath
	}
	refresh := slowest
	if d.PendingClusters > 0 {
		refresh = fastest
		f.Notices = append(f.Notices, banner{"Still measuring.", "The first look at a cluster is not finished, so its groups are not here yet."})
	}
	next := 0
	for _, snapshot := range snapshots {
		if snapshot == nil {
			continue
		}
		c := d.Clusters[next]
		next++
		refresh = min(refresh, max(snapshot.Interval, fastest))
		if cluster == "" || cluster == c.Name {
			f.addCluster(snapshot, c)
		}
	}
	f.RefreshSeconds = int(refresh / time.Second)
	return f
}

func (f *frame) addCluster(s *collector.Snapshot, c report.Cluster) {
	name, age := report.Text(c.Name), time.Since(s.LastSuccess)
	if c.MeasuredAt != nil && (f.MeasuredAt == nil || c.MeasuredAt.Before(*f.MeasuredAt)) {
		f.MeasuredAt = c.MeasuredAt
	}
	var stale banner
	switch {
	case !c.Up && c.MeasuredAt == nil:
		stale = banner{"Cluster " + name + " has not been reached yet.", report.Text(c.Error)}
	case !c.Up:
		stale = banner{"Stale: cluster " + name + " was last reached " + words.Duration(age) + " ago.", report.Text(c.Error)}
	case age > 3*(s.Interval+s.Took):
		stale = banner{"Stale: cluster " + name + " was last measured " + words.Duration(age) + " ago.", "The current cycle is taking too long."}
	}
	if stale != (banner{}) {
		f.Stale[c.Name] = true
		f.Faults = append(f.Faults, stale)
	}
	if c.ListingError != "" {
		f.Faults = append(f.Faults, banner{"Some groups of " + name + " may be missing.", report.Text(c.ListingError)})
	}
	for _, feature := range c.MissingFeatures {
		f.Notices = append(f.Notices, banner{"Limited view of " + name + ".", feature.Sentence()})
	}
}

// render sends a whole page or an error, never half a page.
func render(w http.ResponseWriter, status int, name string, view any) {
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name, view); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w)
}

// messageView is a page that has no group to show.
type messageView struct {
	frame
	Message string
	Choices []report.Group
}

func (s *server) refuse(w http.ResponseWriter, problem string) {
	snapshots, index := s.current()
	f := s.newFrame(snapshots, index.Select(report.Query{PerPage: 1, WithoutPartitions: true}), "")
	f.Title = "This address is not valid"
	render(w, http.StatusBadRequest, "message.html", messageView{frame: f, Message: problem})
}
