package incident

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// This file finds groups that stopped at about the same time. traits.go says what they share.

// stall is one group with work that stands.
type stall struct {
	*Group
	began   lag.Instant
	whole   bool // no partition of some topic moves
	crashed bool
	cause   *Cause // once one is found
}

func (g *Group) inStall() bool {
	return g.Cause != nil && (g.Cause.Cause == alerts.CauseStalledTogether || g.Cause.Cause == alerts.CauseSlowBroker)
}

func (t *Tracker) explainStalls() {
	var stalls []*stall
	standing := map[string]int{} // by incident
	for _, g := range t.seen {
		if g.Cause != nil && !g.inStall() {
			continue
		}
		if s := t.stallOf(g); s != nil {
			if stalls = append(stalls, s); g.Cause != nil {
				standing[g.Cause.ID]++
			}
		} else if g.Cause != nil {
			t.place(g, explanation{})
		}
	}
	for _, s := range stalls { // an open incident keeps its groups for as long as most of them stand
		if c := s.Cause; c != nil && t.isOpen(c.ID) && standing[c.ID] > 1 && 2*standing[c.ID] > t.groupCount(c.ID) {
			s.cause = c
		}
	}

	slices.SortStableFunc(stalls, func(a, b *stall) int { return cmp.Compare(a.began, b.began) })
	after := func(at lag.Instant) int {
		i, _ := slices.BinarySearchFunc(stalls, at+1, func(s *stall, at lag.Instant) int { return cmp.Compare(s.began, at) })
		return i
	}
	for i := 0; i < len(stalls); i = after(stalls[i].began.Add(alerts.TogetherWithin / 8)) {
		together := stalls[i:after(stalls[i].began.Add(alerts.TogetherWithin))]
		if len(together) >= alerts.TogetherFrom && slices.ContainsFunc(together, func(s *stall) bool { return s.cause == nil }) {
			t.findSharedTraits(together)
		}
	}
	for _, s := range stalls {
		if s.cause == nil && s.Cause != nil && !t.isOpen(s.Cause.ID) {
			s.leave()
		}
		t.place(s.Group, explanation{Cause: s.cause})
	}
}

func (t *Tracker) groupCount(id string) int {
	if t.counts[id] == 0 {
		t.counts[id] = find(t.Active, id).GroupCount()
	}
	return t.counts[id]
}

// stallOf returns nil unless the group was seen at work and then to stop. Groups that
// were already dead when lagwatch came would all seem to have stopped just then.
func (t *Tracker) stallOf(g *Group) *stall {
	var s stall
	for _, r := range g.now.Readers {
		if r.StandingSince != 0 && r.Committed > 0 && r.Limits.Ceiling == alerts.Page {
			s.began, s.whole = min(cmp.Or(s.began, r.StandingSince), r.StandingSince), s.whole || t.standsWhole(g, r)
		}
	}
	if s.began == 0 || g.hasOwnCause() || g.pagesAlone() {
		return nil
	}
	// On a quiet topic work begins to wait with the next record, however long ago each of its readers died.
	if s.Group, s.crashed = g, t.lostMembers(g); s.crashed {
		s.began = min(s.began, t.look.Measured.Groups[g.now.Name].Membership.EmptySince)
	}
	return new(s)
}
