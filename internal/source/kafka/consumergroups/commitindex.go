package consumergroups

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
)

// Record types and value versions of the offsets topic. kmsg checks neither.
const (
	lastCommitKey    = 1
	groupMetadataKey = 2
	lastKnownKey     = 23 // the types between belong to newer group protocols, and hold no commits
	lastValueVersion = 4

	keyOverhead = 6 // the bytes of a commit key's type, and of the lengths of its two names
)

// maxPartitions keeps a damaged record from making the index allocate gigabytes.
const maxPartitions = 200_000

// commitIndex is the offsets topic played forward: the last decided commit of each
// live group and partition. Times are Unix milliseconds.
type commitIndex struct {
	groupFilter, topicFilter source.Filter

	groups  map[string]*indexedGroup
	pending map[commitKey][]pendingCommit // in the order of the log
	open    map[transaction][]commitKey

	// One commit writes a record for each partition, and their keys differ only in
	// the last four bytes. So the rest of the last key is kept, with what it led to.
	lastKey   []byte
	lastGroup *indexedGroup
	lastTopic *indexedTopic // nil if it is filtered out
}

type indexedGroup struct {
	partition  int32           // of the offsets topic
	generation int32           // of a classic group
	emptySince int64           // 0 unless a classic group has lost its last member
	topics     []*indexedTopic // in order of name
	producers  []committer     // those whose transactions it has committed in, the latest last
	lostCommit bool            // to a tombstone, since the last refresh

	periods lag.ByTopic[time.Duration]             // as last reported. Readings share it, so it is replaced and never changed
	outside map[string]map[int32]lag.OutsideCommit // the same
}

type indexedTopic struct {
	name    string
	commits []indexedCommit // by partition
	live    int             // how many of them are set
	expires map[int32]int64 // only where the client chose its own retention, as old ones could
	gaps    lag.Gaps
	changed bool // since the last refresh

	outside        map[int32]lag.OutsideCommit // the latest, by partition
	outsideChanged bool
}

type indexedCommit struct {
	offset    int64
	committed int64 // 0 where there is no commit
	advanced  int64 // the first commit of this offset that the topic still shows
}

type commitKey struct {
	group, topic string
	partition    int32
}

func newCommitIndex(groups, topics source.Filter) *commitIndex {
	return &commitIndex{groupFilter: groups, topicFilter: topics, groups: map[string]*indexedGroup{}, pending: map[commitKey][]pendingCommit{}, open: map[transaction][]commitKey{}}
}

// apply plays one record. It fails for a record that it cannot understand.
func (x *commitIndex) apply(partition int32, r *records.Record) error {
	if r.Control {
		if committed := r.IsMarker(records.CommitMarker); committed || r.IsMarker(records.AbortMarker) {
			x.decide(transaction{partition, r.Producer}, committed)
		}
		return nil
	}
	if len(r.Key) < 2 {
		return errors.New("a record has no type")
	}
	switch kind := binary.BigEndian.Uint16(r.Key); {
	case kind <= lastCommitKey:
		return x.applyCommit(partition, r)
	case kind == groupMetadataKey:
		return x.applyGroupState(partition, r)
	case kind > lastKnownKey:
		return fmt.Errorf("unknown record type %d", kind)
	}
	return nil
}

// applyCommit decodes without copying, so a name is cloned wherever it is kept.
func (x *commitIndex) applyCommit(partition int32, r *records.Record) error {
	var rawKey kmsg.OffsetCommitKey
	if err := rawKey.UnsafeReadFrom(r.Key); err != nil {
		return fmt.Errorf("a commit's key: %w", err)
	}
	key := commitKey{rawKey.Group, rawKey.Topic, rawKey.Partition}
	if key.partition < 0 || key.partition >= maxPartitions {
		return fmt.Errorf("a commit is for partition %d, and the limit is %d", key.partition, maxPartitions)
	}
	if r.Value == nil {
		x.remove(key)
		return nil
	}
	var value kmsg.OffsetCommitValue
	if err := value.UnsafeReadFrom(r.Value); err != nil || value.Version < 0 || value.Version > lastValueVersion {
		x.remove(key) // the time that the index has is no longer that of the last commit
		return fmt.Errorf("a commit of version %d cannot be read", value.Version)
	}
	if value.CommitTimestamp <= 0 {
		x.remove(key)
		return nil
	}

	entry := indexedCommit{offset: value.Offset, committed: value.CommitTimestamp, advanced: value.CommitTimestamp}
	if r.Transactional {
		x.hold(transaction{partition, r.Producer}, key, entry)
		return nil
	}
	delete(x.pending, key) // a plain commit overtakes them
	if prefix := r.Key[:keyOverhead+len(key.group)+len(key.topic)]; !bytes.Equal(prefix, x.lastKey) {
		x.lastKey, x.lastTopic = append(x.lastKey[:0], prefix...), x.admitTopic(partition, key)
		x.lastGroup = x.groups[key.group]
	}
	if x.lastTopic != nil {
		if x.lastGroup.emptySince != 0 {
			x.lastTopic.noteOutside(key.partition, entry)
		}
		x.lastTopic.commit(key.partition, entry, value.ExpireTimestamp)
	}
	return nil
}

func (t *indexedTopic) commit(partition int32, entry indexedCommit, expires int64) {
	if missing := int(partition) + 1 - len(t.commits); missing > 0 {
		t.commits = append(t.commits, make([]indexedCommit, missing)...)
	}
	switch before := t.commits[partition]; {
	case before.committed == 0:
		t.live++
	case before.offset == entry.offset:
		entry.advanced = before.advanced
	case before.offset < entry.offset:
		t.gaps.Add(before.advanced, entry.committed)
	}
	t.commits[partition], t.changed = entry, true

	if delete(t.expires, partition); expires > 0 {
		if t.expires == nil {
			t.expires = map[int32]int64{}
		}
		t.expires[partition] = expires
	}
}

// admitGroup finds or adds a group. It returns nil for one that is filtered out.
func (x *commitIndex) admitGroup(partition int32, name string) *indexedGroup {
	group := x.groups[name]
	if group == nil && x.groupFilter.Allows(name) {
		group = &indexedGroup{partition: partition}
		x.groups[strings.Clone(name)] = group
	}
	return group
}

// admitTopic finds or adds a group's topic. It returns nil if either is filtered out.
func (x *commitIndex) admitTopic(partition int32, key commitKey) *indexedTopic {
	if topic := x.groups[key.group].topic(key.topic); topic != nil || !x.topicFilter.Allows(key.topic) {
		return topic
	}
	group := x.admitGroup(partition, key.group)
	if group == nil {
		return nil
	}
	i, _ := group.search(key.topic)
	group.topics = slices.Insert(group.topics, i, &indexedTopic{name: lag.Intern(key.topic)})
	return group.topics[i]
}

func (g *indexedGroup) search(topic string) (int, bool) {
	return slices.BinarySearchFunc(g.topics, topic, func(t *indexedTopic, name string) int { return strings.Compare(t.name, name) })
}

// topic returns nil if the group is nil, or has no commit on the topic.
func (g *indexedGroup) topic(name string) *indexedTopic {
	if g != nil {
		if i, found := g.search(name); found {
			return g.topics[i]
		}
	}
	return nil
}

// at returns the zero value if the topic is nil, or has no commit on the partition.
func (t *indexedTopic) at(partition int) indexedCommit {
	if t == nil || partition >= len(t.commits) {
		return indexedCommit{}
	}
	return t.commits[partition]
}

// remove honours a tombstone, which also cancels the commit of an open transaction.
func (x *commitIndex) remove(key commitKey) {
	delete(x.pending, key)
	group := x.groups[key.group]
	topic := group.topic(key.topic)
	if topic.at(int(key.partition)).committed == 0 {
		return
	}
	topic.commits[key.partition], group.lostCommit = indexedCommit{}, true
	if topic.live--; topic.live == 0 {
		i, _ := group.search(key.topic)
		group.topics, x.lastKey = slices.Delete(group.topics, i, i+1), x.lastKey[:0]
		x.dropIfUnused(key.group)
	}
}

// applyGroupState notes a classic group's generation, and when it emptied: its offsets expire from then.
func (x *commitIndex) applyGroupState(partition int32, r *records.Record) error {
	var key kmsg.GroupMetadataKey
	if err := key.UnsafeReadFrom(r.Key); err != nil {
		return fmt.Errorf("a group's key: %w", err)
	}
	group := x.admitGroup(partition, key.Group)
	if group == nil {
		return nil
	}
	defer x.dropIfUnused(key.Group)
	if group.generation, group.emptySince = 0, 0; r.Value == nil {
		return nil
	}
	var value kmsg.GroupMetadataValue
	if err := value.UnsafeReadFrom(r.Value); err != nil || value.Version < 0 || value.Version > lastValueVersion {
		return fmt.Errorf("a group's state of version %d cannot be read", value.Version)
	}
	group.generation = max(0, value.Generation)
	if len(value.Members) == 0 && value.ProtocolType != "" {
		group.emptySince = max(0, value.CurrentStateTimestamp)
	}
	return nil
}

func (x *commitIndex) dropIfUnused(name string) {
	if group := x.groups[name]; len(group.topics) == 0 && group.emptySince == 0 && group.generation == 0 {
		delete(x.groups, name)
	}
}

// forget drops all that came from one partition, before it is read anew.
func (x *commitIndex) forget(partition int32) {
	x.lastKey = x.lastKey[:0]
	maps.DeleteFunc(x.groups, func(_ string, g *indexedGroup) bool { return g.partition == partition })
	for txn := range x.open {
		if txn.partition == partition {
			x.decide(txn, false)
		}
	}
}
