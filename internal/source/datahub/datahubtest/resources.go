package datahubtest

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Save stores a checkpoint as the client does. The consumer id must be plain ASCII.
func (s *Server) Save(consumer, offsetID string, at time.Time) {
	s.SaveBlob(consumer, jsonText(map[string]any{"VERSION": 1, "offset_id": offsetID, "timestamp": at.Unix()}))
}

// SaveBlob stores any text as a consumer's state.
func (s *Server) SaveBlob(consumer, blob string) {
	key := jsonText(map[string]string{"consumer_id": consumer, "platform": "urn:li:dataPlatform:datahub", "state_resource_name": "state"})
	s.SaveResource(fmt.Sprintf("urn:li:platformResource:%x", md5.Sum([]byte(key))), jsonText(map[string]any{
		"resourceType": "eventConsumerState", "primaryKey": consumer, "value": map[string]string{"blob": blob, "contentType": "JSON"},
	}))
}

// SaveResource stores any JSON as a platformResourceInfo aspect.
func (s *Server) SaveResource(urn, info string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resources[urn] = json.RawMessage(info)
}

// SetIndexed says whether the listing shows resources. DataHub's search index can trail its store.
func (s *Server) SetIndexed(indexed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unindexed = !indexed
}

// scroll ignores the body's filter, as older servers do.
func (s *Server) scroll(w http.ResponseWriter, r *http.Request) {
	var body struct{ Entities, Aspects []string }
	count, _ := strconv.Atoi(r.FormValue("count"))
	if json.NewDecoder(r.Body).Decode(&body) != nil || count < 1 ||
		!slices.Contains(body.Entities, "platformResource") || !slices.Contains(body.Aspects, "platformResourceInfo") {
		http.Error(w, "bad scroll request", http.StatusBadRequest)
		return
	}
	urns := slices.Sorted(maps.Keys(s.resources))
	if s.unindexed {
		urns = nil
	}
	from, _ := strconv.Atoi(r.FormValue("scrollId"))
	from = min(from, len(urns))
	until := min(from+count, len(urns))
	entities := []any{}
	for _, urn := range urns[from:until] {
		entities = append(entities, map[string]any{"urn": urn, "platformResourceInfo": map[string]any{"value": s.resources[urn]}})
	}
	page := map[string]any{"totalCount": len(urns), "entities": entities, "scrollId": nil}
	if until < len(urns) {
		page["scrollId"] = strconv.Itoa(until)
	}
	reply(w, page)
}

func (s *Server) readAspect(w http.ResponseWriter, r *http.Request) {
	info, ok := s.resources[r.PathValue("urn")]
	if !ok || r.FormValue("aspect") != "platformResourceInfo" {
		http.NotFound(w, r)
		return
	}
	reply(w, map[string]any{"version": 0, "aspect": map[string]any{"com.linkedin.platformresource.PlatformResourceInfo": info}})
}

func (s *Server) ingest(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Proposal struct {
			EntityURN, AspectName string
			Aspect                struct{ Value string }
		}
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Proposal.AspectName != "platformResourceInfo" {
		http.Error(w, "bad proposal", http.StatusBadRequest)
		return
	}
	s.resources[body.Proposal.EntityURN] = json.RawMessage(body.Proposal.Aspect.Value)
	reply(w, map[string]string{"value": body.Proposal.EntityURN})
}
