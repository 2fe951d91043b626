package lag

import (
	"cmp"
	"slices"
	"time"
)

// A broker knows the topics of a group that never committed only while it has members, and
// soon drops the group itself. lagwatch remembers both, or a crash would resolve the page.
const (
	topicsOutliveMembers = 24 * time.Hour

	// This is shorter because an operator's deletion of the group looks the same.
	groupOutlivesListing = time.Hour

	// A group that vanishes before it pages may have been somebody's trial, so it raises nothing.
	// Its clocks are kept for the longest pause of a crash loop, in case it comes back.
	clocksOutliveListing = 10 * time.Minute
)

// withVanished returns the listed groups, and after them those that are remembered. It
// forgets the others, unless the listing is incomplete.
func (m *Meter) withVanished(listed []GroupReading) []GroupReading {
	for i := range listed {
		if g := m.Groups[listed[i].Name]; g != nil {
			g.ListedAt = m.look.Now
		}
	}
	if m.look.Abridged {
		return listed
	}
	if m.look.ListingError != nil {
		m.boundUnlisted(listed)
		return listed
	}
	m.population = len(listed)
	groups := slices.Clip(listed)
	for name, g := range m.Groups {
		if _, found := FindGroup(listed, name); found {
			continue
		}
		switch gone := m.look.Now.Since(g.ListedAt); {
		case g.Committed, !g.workWaits(), !m.look.Shard.HasGroup(name, m.look.OffsetsPartitions):
			delete(m.Groups, name)
		case gone < groupOutlivesListing && m.look.Pages != nil && m.look.Pages(name):
			groups = append(groups, GroupReading{Name: name, Type: g.Type, State: "Dead"})
		case gone >= clocksOutliveListing:
			delete(m.Groups, name)
		}
	}
	return groups
}

// boundUnlisted keeps groups that come and go from piling up while no listing can prove them
// deleted. It keeps as many as the cluster is known to have, and prefers those that lived longest.
func (m *Meter) boundUnlisted(listed []GroupReading) {
	const leastKept = 1000
	m.population = max(cmp.Or(m.population, len(m.Groups)), len(listed), leastKept)
	var unlisted []string
	for name := range m.Groups {
		if _, found := FindGroup(listed, name); !found {
			unlisted = append(unlisted, name)
		}
	}
	if len(unlisted) <= m.population {
		return
	}
	slices.SortFunc(unlisted, func(a, b string) int {
		g, h := m.Groups[a], m.Groups[b]
		return cmp.Or(cmp.Compare(h.ListedAt.Since(h.FirstSeen), g.ListedAt.Since(g.FirstSeen)), cmp.Compare(g.FirstSeen, h.FirstSeen))
	})
	for _, name := range unlisted[m.population:] {
		delete(m.Groups, name)
	}
}

func (g *GroupMemory) workWaits() bool {
	for _, r := range g.Readers.All() {
		if slices.ContainsFunc(r.Clocks.Unpack(nil), func(p Clock) bool { return p.Noticed != 0 }) {
			return true
		}
	}
	return false
}

// rememberedCommits returns commits for a topic that the source no longer names for the
// group, or nil if the group has left it.
func (m *Meter) rememberedCommits(g *GroupReading, topic string, r *Reader) []Commit {
	left := !g.Memberless() && hasLeft(g, topic)
	deleted := slices.ContainsFunc(m.clocks.of(r), func(p Clock) bool { return p.Commit >= 0 })
	if left || deleted || g.NoMembership || m.look.Now.Since(r.ReportedAt) >= topicsOutliveMembers {
		return nil
	}
	return slices.Repeat([]Commit{{Offset: NoCommit}}, len(r.Topic.Partitions))
}

// notePassedOver keeps an old group that could not be measured at first from seeming new once it can.
func (m *Meter) notePassedOver(measured []*GroupReading) {
	m.passedOver = map[string]bool{}
	for i := range m.look.Groups {
		if g := &m.look.Groups[i]; len(measured) > 0 && measured[0].Name == g.Name {
			measured = measured[1:]
		} else if m.Groups[g.Name] == nil {
			m.passedOver[g.Name] = true
		}
	}
}
