package web

import (
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/report"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":     report.Text,
	"number":   report.Number,
	"span":     report.Span,
	"clock":    report.Clock,
	"rate":     report.Rate,
	"ranges":   report.Ranges,
	"cause":    report.Spaced[alerts.Cause],
	"trend":    report.Spaced[alerts.Trend],
	"split":    strings.Split,
	"count":    func(n int) string { return words.Count(int64(n)) },
	"positive": func(s *report.Seconds) bool { return s != nil && *s > 0 },
	"capital":  capital,
}).ParseFS(files, "templates/*.html"))

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

// frame is what every page has around its content.
type frame struct {
	Title           string
	Root            string     // the relative address of the list
	ListURL         string     // the list as the reader left it
	group           url.Values // names the group whose page the reader is on, or came from
	MetricsURL      string
	APIURL          string
	RefreshSeconds  int // 0 for a page that shows no figures
	Faults, Notices []banner
	MeasuredAt      *time.Time // of the cluster measured longest ago

	// Of the clusters that the page is about, Stale names those whose figures are old or gone, and Fresh counts the others.
	Stale []string
	Fresh int

	// Incomplete says that groups may be missing from the page, and so from its counts.
	Incomplete bool

	ManyClusters bool
}

// banner is one reason to doubt the figures.
type banner struct {
	Key               string // stays the same while the text changes
	Headline, Details string
}

func (s *server) newFrame(r *http.Request, title string) frame {
	root := "./"
	if depth := strings.Count(r.URL.EscapedPath(), "/") - 1; depth > 0 {
		root = strings.Repeat("../", depth)
	}
	f := frame{Title: title, Root: root, ListURL: root, APIURL: root + "api/v1/groups"}
	if s.Metrics != nil {
		f.MetricsURL = root + strings.TrimPrefix(s.MetricsPath, "/")
	}
	return f
}

// HistoryURL links to the incidents under the filters of the reader's list.
func (f frame) HistoryURL() string {
	_, query, _ := strings.Cut(f.ListURL, "?")
	parameters := listParameters(query)
	parameters.Del("page")
	parameters.Del("verdict")
	return withQuery(f.Root+"incidents", parameters)
}

// liveFrame is for a page that refreshes itself. It has banners for the named cluster, or for all if the name is empty.
func (s *server) liveFrame(r *http.Request, title string, found report.Listing, cluster string) frame {
	const fastest, slowest = 2 * time.Second, 15 * time.Second
	f := s.newFrame(r, title)
	refresh := slowest
	for _, snapshot := range s.Snapshots() {
		if snapshot != nil {
			refresh = min(refresh, max(snapshot.Interval, fastest))
		}
	}
	if found.PendingClusters > 0 {
		refresh, f.Incomplete = fastest, cluster == "" || !slices.ContainsFunc(found.Clusters, func(c report.Cluster) bool { return c.Name == cluster })
		f.Notices = append(f.Notices, banner{"pending", "Still measuring.", "The first look at a cluster is not finished, so its groups are not here yet."})
	}
	f.RefreshSeconds, f.ManyClusters = int(refresh/time.Second), len(found.Clusters) > 1
	for _, c := range found.Clusters {
		if cluster == "" || cluster == c.Name {
			f.addCluster(c)
		}
	}
	return f
}

func (f *frame) addCluster(c report.Cluster) {
	name := report.Text(c.Name)
	if c.MeasuredAt != nil && (f.MeasuredAt == nil || c.MeasuredAt.Before(*f.MeasuredAt)) {
		f.MeasuredAt = c.MeasuredAt
	}
	f.Incomplete = f.Incomplete || c.Stale || c.ListingError != ""
	if c.Stale {
		f.Stale, f.Faults = append(f.Stale, name), append(f.Faults, staleBanner(c))
	} else {
		f.Fresh++
	}
	if c.ListingError != "" {
		f.Faults = append(f.Faults, banner{"listing " + name, "Some groups of " + name + " may be missing.", report.Text(c.ListingError)})
	}
	for _, feature := range c.MissingFeatures {
		f.Notices = append(f.Notices, banner{feature.Name + " " + name, "Limited view of " + name + ".", feature.Sentence()})
	}
}

func staleBanner(c report.Cluster) banner {
	name := report.Text(c.Name)
	if c.MeasuredAt == nil {
		return banner{"stale " + name, "Cluster " + name + " has not been reached yet.", report.Text(c.Error)}
	}
	ago := words.Duration(time.Since(*c.MeasuredAt)) + " ago."
	if c.Up {
		return banner{"stale " + name, "Stale: cluster " + name + " was last measured " + ago, "The current cycle is taking too long."}
	}
	return banner{"stale " + name, "Stale: cluster " + name + " was last reached " + ago, report.Text(c.Error)}
}

func render(w http.ResponseWriter, status int, name string, view any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store") // or Back would show a cached copy as if it were live
	w.WriteHeader(status)
	abortOn(templates.ExecuteTemplate(w, name, view))
}
