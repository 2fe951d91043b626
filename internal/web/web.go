// Package web serves the status page, its JSON, the runbook and the probes. It reads
// snapshots and never touches a source.
package web

import (
	"embed"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
)

//go:embed static templates
var files embed.FS

// Options is what Handler serves.
type Options struct {
	Snapshots   func() []*collector.Snapshot // an entry is nil before that cluster's first cycle
	Metrics     http.Handler
	MetricsPath string
}

type server struct {
	Options

	turns chan struct{} // holds a value for each answer that is being rendered

	mu      sync.Mutex
	indexed []*collector.Snapshot
	index   *report.Index
}

func (s *server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for path, handler := range map[string]http.HandlerFunc{
		"/{$}":                s.streamed(s.serveList),
		"/group":              s.streamed(s.serveGroup),
		"/api/v1/groups":      s.streamed(s.serveGroupsAPI),
		"/incidents":          s.streamed(s.serveHistory),
		"/incident":           s.streamed(s.serveIncident),
		"/api/v1/incidents":   s.streamed(s.serveIncidentsAPI),
		"/api/v1/offsets.csv": s.streamed(s.serveOffsets),
		"/runbook":            s.streamed(s.serveRunbook),
		"/":                   s.streamed(s.serveNotFound),
		"/healthz":            serveHealth,
		"/-/healthy":          serveHealth,
		"/-/ready":            s.serveReady,
	} {
		mux.Handle("GET "+path, handler)
	}
	for _, path := range []string{"/static/icon.svg", "/static/morph.js", "/static/refresh.js", "/static/status.css"} {
		mux.Handle("GET "+path, http.FileServerFS(files))
	}
	return mux
}

// Serves reports whether a page has this path, so that the gauges cannot.
func Serves(path string) bool {
	_, pattern := new(server).routes().Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}})
	return pattern != "GET /"
}

// Handler serves every route. All its links are relative, so it works behind any path prefix.
func Handler(options Options) http.Handler {
	s := &server{Options: options, turns: make(chan struct{}, renderedAtOnce)}
	mux := s.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Metrics != nil && r.URL.Path == s.MetricsPath {
			s.Metrics.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}

func serveHealth(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

// serveReady stays ready through an outage: Prometheus must go on scraping to see it.
func (s *server) serveReady(w http.ResponseWriter, _ *http.Request) {
	measured := func(s *collector.Snapshot) bool { return s != nil && !s.LastSuccess.IsZero() }
	if !slices.ContainsFunc(s.Snapshots(), measured) {
		http.Error(w, "no cluster has been measured yet", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ready\n")
}

// latest returns the index of the latest snapshots. It is built once for each cycle that someone looks at.
func (s *server) latest() *report.Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	if snapshots := s.Snapshots(); s.index == nil || !slices.Equal(snapshots, s.indexed) {
		s.indexed, s.index = slices.Clone(snapshots), report.NewIndex(snapshots...)
	}
	return s.index
}

func (s *server) find(q report.Query) *report.Selection {
	q.Now = time.Now()
	return s.latest().Select(q)
}
