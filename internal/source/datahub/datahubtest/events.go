package datahubtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// The logical topics.
const (
	PlatformEvents = "PlatformEvent_v1"
	Changes        = "MetadataChangeLog_Versioned_v1"
)

type topic struct {
	physical   string
	partitions [][]time.Time // when each event happened
	starts     map[int]int   // by partition
	busy       bool          // see DeleteBelow
}

// CreateTopic adds an empty topic, which polls know by its logical name and tokens by its physical one.
func (s *Server) CreateTopic(logical, physical string, partitions int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[logical] = &topic{physical: physical, partitions: make([][]time.Time, partitions), starts: map[int]int{}}
}

// Publish appends n events.
func (s *Server) Publish(logical string, partition, n int, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := &s.topics[logical].partitions[partition]
	for range n {
		*log = append(*log, at)
	}
}

// DeleteBelow moves a partition's log start, as retention would. A poll of a deleted offset resets
// to the end. If the topic is busy, a new event comes during that poll; if not, the poll is empty.
func (s *Server) DeleteBelow(logical string, partition, offset int, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[logical].starts[partition], s.topics[logical].busy = offset, busy
}

// OffsetID is the token for these offsets of partitions 0, 1 and so on.
func OffsetID(physical string, offsets ...int) string {
	entries := map[string]int{}
	for partition, offset := range offsets {
		entries[fmt.Sprintf("%s-%d", physical, partition)] = offset
	}
	return base64.StdEncoding.EncodeToString([]byte(jsonText(entries)))
}

// poll answers at once, where the real server would wait for events.
func (s *Server) poll(w http.ResponseWriter, r *http.Request) {
	logical := r.FormValue("topic")
	t := s.topics[logical]
	limit, _ := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	var from map[string]int
	raw, err := base64.StdEncoding.DecodeString(r.FormValue("offsetId"))
	switch {
	case r.FormValue("pollTimeoutSeconds") == "0":
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case t == nil || err != nil || len(raw) > 0 && json.Unmarshal(raw, &from) != nil:
		w.WriteHeader(http.StatusInternalServerError)
		return
	}

	events, next := []any{}, make([]int, len(t.partitions))
	for partition, log := range t.partitions {
		offset, ok := from[fmt.Sprintf("%s-%d", t.physical, partition)]
		if !ok {
			offset = len(log)
		}
		if offset < t.starts[partition] {
			if next[partition] = offset; !t.busy {
				continue
			}
			offset, log = len(log), append(log, time.Now())
			t.partitions[partition] = log
		}
		for ; offset < len(log) && len(events) < limit; offset++ {
			events = append(events, map[string]string{"contentType": "application/json", "value": event(logical, log[offset])})
		}
		next[partition] = offset
	}
	reply(w, map[string]any{"offsetId": OffsetID(t.physical, next...), "count": len(events), "events": events, "errorMessage": nil})
}

// event is in Avro's JSON form, which wraps an optional field in its type's name.
func event(logical string, at time.Time) string {
	const entity = "urn:li:corpuser:datahub"
	if logical != PlatformEvents {
		return jsonText(map[string]any{
			"entityType": "corpuser", "entityUrn": map[string]string{"string": entity}, "changeType": "UPSERT",
			"created": map[string]any{"com.linkedin.pegasus2avro.common.AuditStamp": map[string]any{"time": at.UnixMilli(), "actor": entity}},
		})
	}
	change := jsonText(map[string]any{
		"entityType": "corpuser", "entityUrn": entity, "category": "TAG", "operation": "ADD", "version": 0,
		"auditStamp": map[string]any{"time": at.UnixMilli(), "actor": entity},
	})
	return jsonText(map[string]any{
		"header": map[string]any{"timestampMillis": at.UnixMilli()}, "name": "entityChangeEvent",
		"payload": map[string]string{"value": change, "contentType": "application/json"},
	})
}
