package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/internal/report"
)

func (s *server) serveGroupsAPI(w http.ResponseWriter, r *http.Request) {
	q, err := parseAPIQuery(r, parameterNames)
	if beginJSON(w, err) {
		abortOn(s.latest().Select(q).WriteJSON(w, true))
	}
}

func (s *server) serveIncidentsAPI(w http.ResponseWriter, r *http.Request) {
	q, queryErr := parseAPIQuery(r, slices.Concat(parameterNames, []string{"since"}))
	since, sinceErr := parseSince(r.URL.Query().Get("since"))
	if beginJSON(w, cmp.Or(queryErr, sinceErr)) {
		abortOn(s.latest().Incidents(q, since).WriteJSON(w))
	}
}

// parseAPIQuery refuses an unknown parameter: a misspelt filter would pass for one that matches everything.
func parseAPIQuery(r *http.Request, known []string) (report.Query, error) {
	for name := range r.URL.Query() {
		if !slices.Contains(known, name) {
			return report.Query{}, fmt.Errorf("unknown parameter %q: use %s", name, strings.Join(known, ", "))
		}
	}
	return parseQuery(r.URL.RawQuery)
}

// beginJSON answers a bad request, and reports whether it was a good one.
func beginJSON(w http.ResponseWriter, bad error) bool {
	w.Header().Set("Content-Type", "application/json")
	if bad != nil {
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": bad.Error()})
	}
	return bad == nil
}
