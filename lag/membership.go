package lag

import (
	"hash/fnv"
	"slices"
	"time"
)

// RebalanceWindow is for how long a rebalance counts as recent.
const RebalanceWindow = 10 * time.Minute

// keptRebalances bounds the list of recent ones, and so the count that is shown.
const keptRebalances = 100

// KeptTurnovers is enough to tell a loop from a restart or two.
const KeptTurnovers = 3

// Membership follows a group's members from look to look, and counts its rebalances.
type Membership struct {
	Seen        bool
	Generation  int32
	Fingerprint uint64 // of the members
	Rebalancing bool

	HadMembers bool
	EmptySince Instant

	Rebalances int64
	Recent     []Instant
	Last       Instant
	Turnovers  []Instant // the last few rebalances that left none of the members from before

	members []Owner  // as last seen
	stayers []uint64 // the members that have been there since the last turnover

	latest int  // how many this cycle saw
	live   bool // the last look was by this process, so that what differs happened just now
}

// observe goes by the generation where it can, since that also shows rebalances between two looks.
func (m *Membership) observe(g *GroupReading, now Instant) {
	m.latest = 0
	m.Recent = slices.DeleteFunc(m.Recent, func(at Instant) bool { return now.Since(at) > RebalanceWindow })
	if g.Members < 0 && !g.Memberless() {
		return
	}
	if len(g.MemberList) > 0 {
		m.members = g.MemberList
	}
	fingerprint := fingerprintOf(g)
	rebalancing := slices.Contains([]string{"PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling"}, g.State)
	switch {
	case !m.Seen || !m.live:
	case m.Rebalancing && g.Generation-m.Generation <= 1: // counted when it began
	case g.Generation > m.Generation && m.Generation > 0:
		m.latest = int(min(g.Generation-m.Generation, keptRebalances))
	case rebalancing, fingerprint != m.Fingerprint:
		m.latest = 1
	}
	if m.latest > 0 || !m.live {
		m.followStayers(g, now)
	}
	m.Seen, m.live, m.Generation, m.Fingerprint, m.Rebalancing = true, true, g.Generation, fingerprint, rebalancing

	m.Rebalances += int64(m.latest)
	for range m.latest {
		m.Recent = append(m.Recent, now)
	}
	m.Recent = slices.Delete(m.Recent, 0, max(0, len(m.Recent)-keptRebalances))

	switch {
	case g.Members > 0:
		m.HadMembers, m.EmptySince = true, 0
	case m.HadMembers && m.EmptySince == 0:
		m.EmptySince = now
	}
}

func (m *Membership) followStayers(g *GroupReading, now Instant) {
	present := make([]uint64, min(1, max(0, g.Members))) // members that are only counted all look alike
	if len(g.MemberList) > 0 {
		present = present[:0]
		for i := range g.MemberList {
			present = append(present, hashOf(&g.MemberList[i]))
		}
		slices.Sort(present)
	}
	arrives := len(m.stayers) == 0 && len(present) > 0
	m.stayers = slices.DeleteFunc(m.stayers, func(id uint64) bool {
		_, found := slices.BinarySearch(present, id)
		return !found
	})
	if m.latest > 0 {
		if m.Last = now; len(m.stayers) == 0 && !arrives {
			m.Turnovers = append(slices.Clone(m.Turnovers[max(0, len(m.Turnovers)-KeptTurnovers+1):]), now)
		}
	}
	if len(m.stayers) == 0 {
		m.stayers = present
	}
}

// fingerprintOf does not depend on the order of the members.
func fingerprintOf(g *GroupReading) uint64 {
	sum := uint64(max(0, g.Members))
	for i := range g.MemberList {
		sum += hashOf(&g.MemberList[i])
	}
	return sum
}

func hashOf(member *Owner) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(member.MemberID))
	return hash.Sum64()
}

// LastMembers returns the members as they were last seen, since a group that has crashed no longer tells its hosts.
func (m *Membership) LastMembers() []Owner { return m.members }

// Joins reports whether the group reads through members. Flink, Beam and Spark never have any.
func (m *Membership) Joins(g *GroupReading) bool {
	return !g.NoMembership && (m.HadMembers || g.ProtocolType == "consumer")
}

// Ongoing counts the recent rebalances, unless they have ceased, as those of a deployment do.
func (m *Membership) Ongoing(now Instant) int {
	const ceasedAfter = 3 * time.Minute
	if n := len(m.Recent); n > 0 && now.Since(m.Recent[n-1]) <= ceasedAfter {
		return n
	}
	return 0
}
