package collector

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/internal/packed"
	"github.com/lagwatch/lagwatch/lag"
)

// packedPartitions is how a snapshot keeps partitions at the granularity Automatic. During
// a cycle two snapshots are in memory, and on a large cluster their partitions would be most of it.
type packedPartitions = packed.Slice[Partition, partitionLayout]

type partitionLayout struct{}

// Fields keeps times in milliseconds, as the clocks do.
func (partitionLayout) Fields(c *packed.Cursor, p *Partition) {
	level, age, overdue, hasFirst := int64(p.Level), p.Age.Milliseconds(), p.Overdue.Milliseconds(), p.First != nil
	packed.Bools(c, &p.Measured, &p.Estimated, &p.AgeKnown, &p.AgeAtLeast, &p.OverdueAtLeast, &hasFirst)
	packed.Ints(c, &p.Start, &p.Stable, &p.End, &p.Commit, &p.Lag, &p.Window, &level, &age, &overdue)
	p.Level, p.Age, p.Overdue = alerts.Level(level), time.Duration(age)*time.Millisecond, time.Duration(overdue)*time.Millisecond
	timeField(c, &p.LastCommit)
	packed.Pointer(c, &p.Owner)
	if hasFirst {
		if p.First == nil {
			p.First = &lag.Record{}
		}
		packed.Ints(c, &p.First.Offset)
		timeField(c, &p.First.Time)
		packed.Map(c, &p.First.Headers)
	}
}

func timeField(c *packed.Cursor, field *time.Time) {
	instant := clocks.At(*field)
	packed.Ints(c, &instant)
	*field = instant.Time()
}

// PartitionCount is how many partitions the group has on the topic, whether or not they are packed.
func (t *GroupTopic) PartitionCount() int { return max(len(t.Partitions), t.packed.Len()) }

func (t *GroupTopic) unpackedPartitions() []Partition {
	if t.packed.Len() > 0 {
		return t.packed.Unpack(nil)
	}
	return t.Partitions
}

// Unpacked returns the group with the Partitions of each topic filled in. That
// is a copy at the granularity Automatic, where a snapshot keeps them packed.
func (g *Group) Unpacked() *Group {
	if !slices.ContainsFunc(g.Topics, func(t GroupTopic) bool { return t.packed.Len() > 0 }) {
		return g
	}
	unpacked := *g
	unpacked.Topics = slices.Clone(g.Topics)
	for i := range unpacked.Topics {
		t := &unpacked.Topics[i]
		t.Partitions, t.packed = t.unpackedPartitions(), packedPartitions{}
	}
	return &unpacked
}
