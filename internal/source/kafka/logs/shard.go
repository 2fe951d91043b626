package logs

import (
	"context"
	"maps"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// topicMemory is how long a shard goes on reading a topic that none of its
// groups has any more, so that a group's passing error leaves no gap.
const topicMemory = 10 * time.Minute

// skipUnneeded marks the topics whose offsets this shard is not known to need.
// In the first cycle nothing is known yet, so all starts are read.
func (r *Reader) skipUnneeded(c *Cluster) {
	if r.options.OwnsTopic == nil || r.lastRead == nil {
		return
	}
	for name, t := range c.topics {
		_, read := r.lastRead[name]
		t.skipped = !read && name != OffsetsTopic && !r.options.OwnsTopic(name)
	}
}

// NoteGroups tells a shard which topics its groups read. Call it between
// ReadStarts and ReadEnds.
//
// A topic that is new to the shard has its starts read now, after the commits. A
// start past a commit may then only mean that both have moved since, so such a
// partition is left unmeasured for this one cycle.
func (r *Reader) NoteGroups(ctx context.Context, c *Cluster, groups []lag.GroupReading) {
	if r.options.OwnsTopic == nil {
		return
	}
	if r.lastRead == nil {
		r.lastRead = map[string]time.Time{}
	}
	now, late := time.Now(), map[*topic]bool{}
	maps.DeleteFunc(r.lastRead, func(_ string, at time.Time) bool { return now.Sub(at) >= topicMemory })
	for i := range groups {
		for name := range groups[i].Commits {
			if t := c.topics[name]; t != nil {
				if r.lastRead[name] = now; t.skipped {
					late[t] = true
				}
			}
		}
	}
	r.skipUnneeded(c)
	if len(late) == 0 {
		return
	}

	c.EachBroker(ctx, stageListOffsets, func(ctx context.Context, b *Broker) error {
		return r.readStarts(ctx, b, c.ledBy(b, func(t *topic) bool { return late[t] }))
	})
	for i := range groups {
		for name, commits := range groups[i].Commits {
			if t := c.topics[name]; late[t] {
				t.forgetStartsPast(commits)
			}
		}
	}
}

func (t *topic) forgetStartsPast(commits []lag.Commit) {
	for i := range min(len(commits), len(t.Partitions)) {
		if offset := commits[i].Offset; offset >= 0 && offset < t.Partitions[i].Start {
			t.Partitions[i].Start = lag.Unknown
		}
	}
}
