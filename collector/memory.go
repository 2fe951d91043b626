package collector

import (
	"maps"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/internal/trend"
	"github.com/lagwatch/lagwatch/lag"
)

// memory is what lagwatch keeps between cycles. The exported fields of these types are
// what SaveState stores, so their JSON names are part of the state file's format.
type memory struct {
	ClusterID string                  `json:"cluster_id,omitzero"`
	Topics    map[string]*topicMemory `json:"-"`
	Groups    map[string]*groupMemory `json:"-"`

	restored bool // it came from a file, and has not been held against the cluster yet
}

type topicMemory struct {
	ID         string       `json:"id,omitzero"`
	Produced   int64        `json:"produced,omitzero"`
	Partitions []clocks.Log `json:"partitions"`

	now clocks.Instant
}

type groupMemory struct {
	Readers    map[string]*readerMemory `json:"topics"`
	Membership membership               `json:"membership,omitzero"`
	Restore    restoreProgress          `json:"restore,omitzero"`

	FirstSeen clocks.Instant `json:"first_seen,omitzero"`
	ListedAt  clocks.Instant `json:"listed_at"`
	Type      string         `json:"type,omitzero"`
	Committed bool           `json:"committed,omitzero"` // ever, on any topic
}

// readerMemory is one group on one topic.
type readerMemory struct {
	ReportedAt  clocks.Instant     `json:"reported_at"` // when the source last named the topic for the group
	Committed   int64              `json:"committed,omitzero"`
	Partitions  clocks.Checkpoints `json:"partitions"`
	Shares      []sharePartition   `json:"shares,omitzero"`
	Trend       trend.Tracker      `json:"trend"`
	Chart       trend.Chart        `json:"chart,omitzero"`
	BehindSince clocks.Instant     `json:"behind_since,omitzero"` // falling_behind has been at page since then
	TroubleAt   clocks.Instant     `json:"trouble_at,omitzero"`   // when it last had a finding

	topic    *topicMemory
	lookedAt clocks.Instant  // when the last cycle that read its commits began; 0 after a restart
	commits  []lag.Commit    // this cycle's
	answers  []*recordLookup // the same

	unpacked bool // clocks stands in for Partitions
	clocks   []clocks.Checkpoint

	matchedIn *groupRules // where the next two came from
	rules     alerts.Rules
	consumer  consumerSettings

	advice *advice
}

func newMemory() memory {
	return memory{Topics: map[string]*topicMemory{}, Groups: map[string]*groupMemory{}}
}

// observeTopics forgets a topic that was deleted or created anew, and everything if the cluster is another one.
func (m *memory) observeTopics(r *lag.Reading, now clocks.Instant) {
	if differ(m.ClusterID, r.ClusterID) {
		*m = newMemory()
	}
	m.ClusterID = r.ClusterID
	maps.DeleteFunc(m.Topics, func(name string, t *topicMemory) bool {
		log := r.Logs[name]
		return log == nil || differ(log.ID, t.ID) || (m.restored && t.shrank(log))
	})
	m.restored = false

	for name, log := range r.Logs {
		t := m.Topics[name]
		if t == nil {
			t = &topicMemory{}
			m.Topics[name] = t
		}
		t.ID, t.Partitions, t.now = log.ID, resize(t.Partitions, len(log.Partitions)), now
		for i, p := range log.Partitions {
			if p.End >= 0 && p.Stable >= 0 {
				t.Produced = saturatingSum(t.Produced, t.Partitions[i].Observe(p.Start, p.Stable, p.End, now))
			}
		}
	}
}

// differ compares two ids, either of which a server may not give.
func differ(a, b string) bool { return a != b && a != "" && b != "" }

// shrank tells a topic that was created anew on a server that gives no topic ids.
func (t *topicMemory) shrank(log *lag.Log) bool {
	for i := range t.Partitions {
		if i >= len(log.Partitions) || (log.Partitions[i].End >= 0 && log.Partitions[i].End < t.Partitions[i].End()) {
			return true
		}
	}
	return false
}

// WrittenInLast makes a topic an alerts.Traffic.
func (t *topicMemory) WrittenInLast(span time.Duration) int64 {
	var most float64
	for i := range t.Partitions {
		most = max(most, t.Partitions[i].WrittenSince(t.now.Add(-span)))
	}
	return int64(min(most, 1<<62))
}

// silence is for how long the topic has not been written, at least. It is 0 unless every end was just seen.
func (t *topicMemory) silence() time.Duration {
	var written clocks.Instant
	for i := range t.Partitions {
		samples := t.Partitions[i].Samples
		if len(samples) == 0 || samples[len(samples)-1].Last != t.now {
			return 0
		}
		written = max(written, samples[len(samples)-1].First)
	}
	if written == 0 {
		return 0
	}
	return t.now.Since(written)
}

func resize[T any](items []T, length int) []T {
	if length <= len(items) {
		return items[:length]
	}
	return append(items, make([]T, length-len(items))...)
}
