package lag

import (
	"maps"
	"time"
)

// Memory is what a Meter keeps between looks. Its exported fields are there for the state file.
type Memory struct {
	ClusterID string
	Topics    map[string]*TopicMemory
	Groups    map[string]*GroupMemory
	ListedAt  Instant // the last look that saw every group
	Restored  bool    // it came from a file, and has not been held against the cluster yet
}

// TopicMemory is what was seen of one topic.
type TopicMemory struct {
	ID         string
	Produced   int64      // how far its ends have grown in all
	Total      LogHistory // of Produced
	Partitions []LogHistory

	now Instant

	lookups, lookupsBefore int // how many its readers want at this look, and wanted at the last
}

// GroupMemory is what was seen of one group.
type GroupMemory struct {
	Readers    ByTopic[Reader]
	Membership Membership
	Restore    Restore
	Outputs    []KnownOutput // in order

	FirstSeen, ListedAt Instant
	Type                string
	Created             bool // lagwatch saw it appear
	Committed           bool // ever, on any topic
}

// Reader is what was seen of one group on one topic.
type Reader struct {
	Topic      *TopicMemory
	ReportedAt Instant // when the source last named the topic for the group
	Committed  int64
	Clocks     Clocks
	Shares     []SharePosition
	Flow       Flow
	Chart      Chart
	Resets     ResetWatch

	began    Instant   // of the last look that read its commits; 0 at the start
	consumer *Consumer // as of that look

	// These belong to the look under way.
	commits  []Commit
	moves    moves
	answers  []*recordLookup
	clocks   []Clock // stands in for Clocks while unpacked is set
	unpacked bool
}

// NewMemory returns a Memory of nothing.
func NewMemory() *Memory {
	return &Memory{Topics: map[string]*TopicMemory{}, Groups: map[string]*GroupMemory{}}
}

// GroupTypes returns the Type of each group, for a Recaller.
func (m *Memory) GroupTypes() map[string]string {
	types := make(map[string]string, len(m.Groups))
	for name, g := range m.Groups {
		types[name] = g.Type
	}
	return types
}

// observeTopics forgets a topic that was deleted or created anew, and everything if the cluster is another one.
func (m *Memory) observeTopics(look *Look) {
	r := look.Reading
	if differ(m.ClusterID, r.ClusterID) {
		*m = *NewMemory()
	}
	m.ClusterID = r.ClusterID
	if !r.Abridged {
		maps.DeleteFunc(m.Topics, func(name string, t *TopicMemory) bool {
			log := r.Logs[name]
			return log == nil || differ(log.ID, t.ID) || (m.Restored && t.shrank(log))
		})
	}
	m.Restored = false

	for name, log := range r.Logs {
		t := m.Topics[name]
		if t == nil {
			t = &TopicMemory{}
			m.Topics[name] = t
		}
		t.lookups, t.lookupsBefore = 0, t.lookups
		t.ID, t.Partitions, t.now = log.ID, resize(t.Partitions, len(log.Partitions)), look.Now
		for i, p := range log.Partitions {
			if p.End >= 0 && p.Stable >= 0 {
				t.Produced = Sum(t.Produced, t.Partitions[i].observe(p.Start, p.Stable, p.End, look, log.WasLeftOut))
			}
		}
		t.Total.observe(Unknown, t.Produced, t.Produced, look, log.WasLeftOut)
	}
}

// differ compares two ids, either of which a server may not give.
func differ(a, b string) bool { return a != b && a != "" && b != "" }

// shrank tells a topic that was created anew on a server that gives no topic ids.
func (t *TopicMemory) shrank(log *Log) bool {
	for i := range t.Partitions {
		if i >= len(log.Partitions) || (log.Partitions[i].End >= 0 && log.Partitions[i].End < t.Partitions[i].End()) {
			return true
		}
	}
	return false
}

// WrittenInLast returns the most offsets that any one partition got in the last span of time.
func (t *TopicMemory) WrittenInLast(span time.Duration, now Instant) int64 {
	var most float64
	for i := range t.Partitions {
		most = max(most, t.Partitions[i].WrittenSince(now.Add(-span)))
	}
	return int64(min(most, 1<<62))
}

// Silence is for how long the topic has not been written, at least. It is 0 unless every end was just seen.
func (t *TopicMemory) Silence() time.Duration {
	var written Instant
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

// LastActive is the latest time at which the group may have committed or, with lowerBound, its
// latest known commit. Call it only on a Measurement's Reader.
func (r *Reader) LastActive(lowerBound bool) (at Instant) {
	for i := range r.clocks {
		if c := &r.clocks[i]; c.Commit >= 0 {
			if at = max(at, c.LastCommit); !lowerBound {
				at = max(at, c.Moved)
			}
		}
	}
	return at
}
