// Package web serves the status page, its JSON and the probes. It reads
// snapshots and never touches a source.
package web

import (
	"embed"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
)

//go:embed static templates
var files embed.FS

// Options is what Handler serves.
type Options struct {
	Snapshots   func() []*collector.Snapshot // an entry is nil before that cluster's first cycle
	Metrics     http.Handler
	MetricsPath string // wins over any other route
}

type server struct {
	Options

	mu      sync.Mutex
	indexed []*collector.Snapshot
	index   *report.Index
}

func (s *server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveList)
	mux.HandleFunc("GET /group", s.serveGroup)
	mux.HandleFunc("GET /api/v1/groups", s.serveAPI)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /-/ready", s.serveReady)
	for _, name := range []string{"icon.svg", "refresh.js", "status.css"} {
		mux.Handle("GET /static/"+name, http.FileServerFS(files))
	}
	return mux
}

// Takes reports whether the status page or a probe is served at the path.
func Takes(path string) bool {
	_, pattern := new(server).routes().Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}})
	return pattern != ""
}

// Handler serves every route. All its links are relative, so it works behind any path prefix.
func Handler(options Options) http.Handler {
	s := &server{Options: options}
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

// serveReady stays ready through an outage: Prometheus must go on scraping to see it.
func (s *server) serveReady(w http.ResponseWriter, _ *http.Request) {
	measured := func(s *collector.Snapshot) bool { return s != nil && !s.LastSuccess.IsZero() }
	if !slices.ContainsFunc(s.Snapshots(), measured) {
		http.Error(w, "no cluster has been measured yet", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ready\n")
}

// current returns the snapshots and their index, which is built once for each cycle that someone looks at.
func (s *server) current() ([]*collector.Snapshot, *report.Index) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if snapshots := s.Snapshots(); s.index == nil || !slices.Equal(snapshots, s.indexed) {
		s.indexed, s.index = slices.Clone(snapshots), report.NewIndex(snapshots...)
	}
	return s.indexed, s.index
}
