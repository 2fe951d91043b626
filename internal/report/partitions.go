package report

import (
	"cmp"
	"iter"
	"slices"
)

// PartitionCount is how many partitions the topic has.
func (t *Topic) PartitionCount() int { return len(t.measured.Partitions) }

func (t *Topic) eachPartition() iter.Seq[*Partition] {
	return func(yield func(*Partition) bool) {
		for id := range t.measured.Partitions {
			if !yield(t.partition(id)) {
				return
			}
		}
	}
}

func (t *Topic) partition(id int) *Partition {
	p := &t.measured.Partitions[id]
	out := &Partition{ID: id, Measured: p.Measured(), Verdict: badge(t.measured.PartitionLevel(id))}
	hasCommits := t.group.Type != shareType
	if hasCommits {
		out.Commit, out.LastCommit, out.CheckpointAge = known(p.Commit), instant(p.LastCommit.Time()), age(p.LastCommit, t.snapshot.LastSuccess)
		if p.Owner != nil {
			out.Owner = new(describeOwner(*p.Owner))
		}
	}
	if !p.Measured() {
		return out
	}
	out.Start, out.Stable, out.End = known(p.Start), known(p.Stable), known(p.End)
	out.Lag, out.Estimated = &p.Lag, p.Estimated
	out.Overdue, out.OverdueAtLeast = bounded(seconds(p.Overdue), p.OverdueAtLeast)
	out.Age, out.AgeAtLeast = bounded(seconds(p.Age), p.AgeAtLeast)
	if !hasCommits {
		return out
	}
	out.Window, out.Ahead = &p.Window, new(p.Ahead())
	if out.Start != nil {
		out.Lost = new(p.Lost())
	}
	if p.First != nil {
		out.First = &Record{p.First.Offset, instant(p.First.Time), p.First.Headers}
	}
	return out
}

// WorstPartitions describes the partitions one at a time: by level, with those that a finding
// names first; then those not measured; then by how long their work has waited, and by lag.
func (t *Topic) WorstPartitions() iter.Seq[*Partition] {
	m := t.measured
	rank := func(id int) int {
		if i := m.FindingOn(id); i >= 0 {
			return i
		}
		if !m.Partitions[id].Measured() {
			return len(m.Findings)
		}
		return len(m.Findings) + 1
	}
	return func(yield func(*Partition) bool) {
		ids := make([]int, len(m.Partitions))
		for id := range ids {
			ids[id] = id
		}
		slices.SortFunc(ids, func(a, b int) int {
			p, q := &m.Partitions[a], &m.Partitions[b]
			return cmp.Or(cmp.Compare(m.PartitionLevel(b), m.PartitionLevel(a)), rank(a)-rank(b),
				cmp.Compare(q.Overdue, p.Overdue), cmp.Compare(q.Lag, p.Lag), a-b)
		})
		for _, id := range ids {
			if !yield(t.partition(id)) {
				return
			}
		}
	}
}

// ExpectsOwners reports whether a partition without an owner is worth saying. It is not where
// owners are unknown, or for a kind of consumer that has none.
func (t *Topic) ExpectsOwners() bool {
	return t.group.Type != shareType && (t.group.Members > 0 || t.group.State == "Empty")
}
