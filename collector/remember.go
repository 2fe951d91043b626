package collector

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/lag"
)

// A broker knows the topics of a group that never committed only while it has members, and
// soon drops the group itself. lagwatch remembers both, or a crash would resolve the page.
const (
	topicsOutliveMembers = 24 * time.Hour

	// This is shorter because an operator's deletion of the group looks the same.
	groupOutlivesListing = time.Hour
)

// withVanished returns the listed groups, and after them those that are remembered. It
// forgets the others, unless the listing is incomplete.
func (c *cycle) withVanished(listed []lag.GroupReading) []lag.GroupReading {
	for i := range listed {
		if g := c.memory.Groups[listed[i].Name]; g != nil {
			g.ListedAt = c.now
		}
	}
	if c.reading.ListingError != nil {
		return listed
	}
	groups := slices.Clip(listed)
	for name, g := range c.memory.Groups {
		if _, found := findGroup(listed, name); found {
			continue
		}
		if g.Committed || !g.workWaits() || c.now.Since(g.ListedAt) >= groupOutlivesListing || !c.settings.Shard.HasGroup(name, c.reading.OffsetsPartitions) {
			delete(c.memory.Groups, name)
			continue
		}
		groups = append(groups, lag.GroupReading{Name: name, Type: g.Type, State: "Dead"})
	}
	return groups
}

func (g *groupMemory) workWaits() bool {
	for _, r := range g.Readers {
		if slices.ContainsFunc(r.Partitions.Unpack(nil), func(p clocks.Checkpoint) bool { return p.Noticed != 0 }) {
			return true
		}
	}
	return false
}

// rememberedCommits returns commits for a topic that the source no longer names for the
// group, or nil if the group has left it.
func (c *cycle) rememberedCommits(g *lag.GroupReading, topic string, r *readerMemory) []lag.Commit {
	left := !g.Memberless() && g.Subscribed != nil && !g.Subscribed[topic]
	deleted := slices.ContainsFunc(c.clocksOf(r), func(p clocks.Checkpoint) bool { return p.Commit >= 0 })
	if left || deleted || g.NoMembership || c.now.Since(r.ReportedAt) >= topicsOutliveMembers {
		return nil
	}
	return slices.Repeat([]lag.Commit{{Offset: lag.NoCommit}}, len(r.topic.Partitions))
}
