package collector

import (
	"maps"
	"reflect"
	"time"
)

// instant is a time in Unix milliseconds, 0 when unknown. Each partition of
// each group keeps several, and a time.Time is three times the size.
type instant int64

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return 0
	}
	return instant(t.UnixMilli())
}

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(i))
}

// since is never negative, since other machines' clocks may run ahead.
func (i instant) since(earlier instant) time.Duration {
	return max(0, i.time().Sub(earlier.time()))
}

// memory is what lagwatch keeps between cycles.
type memory struct {
	topics map[string]*topicMemory
	groups map[string]groupMemory
}

type groupMemory map[string]*readerMemory // by topic

// readerMemory is one group on one topic.
type readerMemory struct {
	topic      *topicMemory
	habits     habits
	lookedAt   instant // when the last cycle that read its commits began
	committed  int64
	partitions []tracker
}

func newMemory() memory {
	return memory{topics: map[string]*topicMemory{}, groups: map[string]groupMemory{}}
}

// learnTopics forgets a topic that was deleted or created anew.
func (m *memory) learnTopics(logs map[string]*Log, now instant) {
	maps.DeleteFunc(m.topics, func(name string, t *topicMemory) bool {
		log := logs[name]
		return log == nil || (log.ID != t.id && log.ID != "" && t.id != "")
	})
	for name, log := range logs {
		if m.topics[name] == nil {
			m.topics[name] = &topicMemory{}
		}
		m.topics[name].learn(log, now)
	}
}

// forgetGroups drops the groups that are not in the listing.
func (m *memory) forgetGroups(listed []GroupReading) {
	kept := make(map[string]groupMemory, len(m.groups))
	for i := range listed {
		if g, ok := m.groups[listed[i].Name]; ok {
			kept[listed[i].Name] = g
		}
	}
	m.groups = kept
}

// group returns the group's memory, without the topics that it has left.
func (m *memory) group(g *GroupReading) groupMemory {
	readers := m.groups[g.Name]
	if readers == nil {
		readers = groupMemory{}
		m.groups[g.Name] = readers
	}
	maps.DeleteFunc(readers, func(topic string, r *readerMemory) bool {
		return g.Commits[topic] == nil || r.topic != m.topics[topic]
	})
	return readers
}

// fit follows added partitions, and drops what was read under other settings.
func (r *readerMemory) fit(partitions int, h habits) {
	r.partitions = resize(r.partitions, partitions)
	if !reflect.DeepEqual(r.habits, h) {
		r.habits = h
		for i := range r.partitions {
			r.partitions[i].forgetRecords()
		}
	}
}

func resize[T any](items []T, length int) []T {
	if length <= len(items) {
		return items[:length]
	}
	return append(items, make([]T, length-len(items))...)
}
