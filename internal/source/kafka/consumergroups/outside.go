package consumergroups

import (
	"maps"

	"github.com/lagwatch/lagwatch/lag"
)

// The offsets topic shows a reset even if the group is running again by the next look: it is
// a commit that lies between the record of the last member's leaving and that of the next one's joining.

// noteOutside takes a commit to a classic group that has no members, before the topic does.
func (t *indexedTopic) noteOutside(partition int32, entry indexedCommit) {
	before := t.at(int(partition))
	if before.committed == 0 || before.offset == entry.offset {
		return
	}
	move := lag.OutsideCommit{From: before.offset, To: entry.offset, At: lag.Instant(entry.committed)}
	if last, found := t.outside[partition]; found && last.To == before.offset {
		move.From = min(move.From, last.From)
	}
	if t.outside == nil {
		t.outside = map[int32]lag.OutsideCommit{}
	}
	t.outside[partition], t.outsideChanged = move, true
}

// outsideCommits returns maps that are never changed, so that readings can share them.
func (g *indexedGroup) outsideCommits() map[string]map[int32]lag.OutsideCommit {
	for _, t := range g.topics {
		if t.outsideChanged {
			all := map[string]map[int32]lag.OutsideCommit{}
			maps.Copy(all, g.outside)
			all[t.name] = maps.Clone(t.outside)
			g.outside, t.outsideChanged = all, false
		}
	}
	return g.outside
}
