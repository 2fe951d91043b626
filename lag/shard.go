package lag

import (
	"math"
	"unicode/utf16"
)

// defaultOffsetsPartitions is Kafka's offsets.topic.num.partitions.
const defaultOffsetsPartitions = 50

// Shard is part Index, from 0, of Count. The zero value is the whole.
type Shard struct {
	Index, Count int
}

// HasPartition reports whether a partition of __consumer_offsets, and so each
// group that commits to it, belongs to the shard.
func (s Shard) HasPartition(offsetsPartition int) bool {
	return s.Count <= 1 || offsetsPartition%s.Count == s.Index
}

// HasGroup reports whether the group belongs to the shard. offsetsPartitions
// is the size of __consumer_offsets, or 0 where there is none to see.
func (s Shard) HasGroup(group string, offsetsPartitions int) bool {
	if s.Count <= 1 {
		return true
	}
	if offsetsPartitions == 0 {
		offsetsPartitions = defaultOffsetsPartitions
	}
	return s.HasPartition(javaHash(group) % offsetsPartitions)
}

// HasTopic reports whether the shard exports the topic's own series.
func (s Shard) HasTopic(topic string) bool {
	return s.Count <= 1 || s.HasPartition(javaHash(topic))
}

// javaHash is Kafka's Utils.abs of Java's String.hashCode.
func javaHash(name string) int {
	var hash int32
	for _, unit := range utf16.Encode([]rune(name)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return int(max(hash, -hash))
}
