// Package datahubtest stands in for DataHub's metadata service, which is too
// heavy to run in tests. It follows that service's published source, shares no
// code with lagwatch's reader, and is close enough for DataHub's own client.
package datahubtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Token is the only bearer token that the server takes.
const Token = "s3cret-t0ken"

// Server is a running stand-in.
type Server struct {
	URL string // has a path prefix, as DataHub Cloud's does

	mu         sync.Mutex
	resources  map[string]json.RawMessage // platformResourceInfo by URN
	unindexed  bool
	topics     map[string]*topic // by logical name
	fault      Fault
	requests   []*http.Request
	active     int
	mostAtOnce int
}

// Fault may answer a request in the server's place, and reports whether it did.
type Fault func(http.ResponseWriter, *http.Request) bool

// Start runs a server on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{resources: map[string]json.RawMessage{}, topics: map[string]*topic{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gms/config", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, map[string]any{"noCode": "true", "versions": map[string]any{"acryldata/datahub": map[string]string{"version": "v1.0.0"}}})
	})
	mux.HandleFunc("POST /gms/openapi/v3/entity/scroll", s.scroll)
	mux.HandleFunc("GET /gms/aspects/{urn}", s.readAspect)
	mux.HandleFunc("POST /gms/aspects", s.ingest)
	mux.HandleFunc("GET /gms/openapi/v1/events/poll", s.poll)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := s.enter(r)
		defer s.leave()
		switch {
		case fault != nil && fault(w, r):
		case r.Header.Get("Authorization") != "Bearer "+Token:
			http.Error(w, "bad token: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			s.mu.Lock()
			defer s.mu.Unlock()
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/gms"
	return s
}

func (s *Server) enter(r *http.Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	s.active++
	s.mostAtOnce = max(s.mostAtOnce, s.active)
	return s.fault
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
}

// SetFault puts fault before every request; nil takes it away.
func (s *Server) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Requests returns all requests so far, and the most that were open at one time.
func (s *Server) Requests() (all []*http.Request, mostAtOnce int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), s.mostAtOnce
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
