package collector

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/lag"
)

// keptRebalances bounds the list of recent ones, and so the count that is shown.
const keptRebalances = 100

// membership follows a group's members from look to look, and counts its rebalances.
type membership struct {
	Seen        bool   `json:"seen,omitzero"`
	Generation  int32  `json:"generation,omitzero"`
	Fingerprint uint64 `json:"fingerprint,omitzero"` // of the members
	Rebalancing bool   `json:"rebalancing,omitzero"`

	HadMembers bool           `json:"had_members,omitzero"`
	EmptySince clocks.Instant `json:"empty_since,omitzero"`

	Rebalances int64            `json:"rebalances,omitzero"`
	Recent     []clocks.Instant `json:"recent,omitzero"`

	latest int  // how many this cycle saw
	live   bool // the last look was by this process, so that what differs happened just now
}

// observe goes by the generation where it can, since that also shows rebalances between two looks.
func (m *membership) observe(g *lag.GroupReading, now clocks.Instant) {
	m.latest = 0
	m.Recent = slices.DeleteFunc(m.Recent, func(at clocks.Instant) bool { return now.Since(at) > alerts.RebalanceWindow })
	if g.Members < 0 && !g.Memberless() {
		return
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

// fingerprintOf does not depend on the order of the members.
func fingerprintOf(g *lag.GroupReading) uint64 {
	sum := uint64(max(0, g.Members))
	for _, member := range g.MemberList {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(member.MemberID))
		sum += hash.Sum64()
	}
	return sum
}

// ongoing counts the recent rebalances, unless they have ceased, as those of a deployment do.
func (m *membership) ongoing(now clocks.Instant) int {
	const ceasedAfter = 3 * time.Minute
	if n := len(m.Recent); n > 0 && now.Since(m.Recent[n-1]) <= ceasedAfter {
		return n
	}
	return 0
}
