package lag

import (
	"cmp"
	"slices"
	"time"
)

const (
	// farFaster is by how much a jump must exceed what the group has been seen to read.
	farFaster = 10
	// limitCommits in a row must leave a backlog for their pace to be the limit. The first after a start are small.
	limitCommits = 4
	// undiminished is the share of a pace that it once kept up with, below which a group is sick, and not at its limit.
	undiminished = 0.9
	// farBack is how many cycles' writes a member's commit must go back. A rebalance explains less.
	farBack = 4
	// steadyCommits in one membership tell a consumer that commits as it goes from a job that commits at its end.
	steadyCommits = 3
	// routineJumps in a row are how the group works, as when MirrorMaker moves it or Flink has taken over its name.
	routineJumps = 4
	// deliberateSkip is the most offsets that stepping over one bad record takes.
	deliberateSkip = 2
	// clockSkew is how far the broker's clock may be behind lagwatch's.
	clockSkew = 5 * time.Minute
	// autoCommitInterval is Kafka's default, by which a commit trails the consumer.
	autoCommitInterval = 5 * time.Second
)

// ResetWatch tells a reset from reading, for one group on one topic. Any commit that goes far back
// was reset. One that goes forward was reset on any of three kinds of evidence:
//
//   - No member was there to commit it.
//   - It clears a backlog far faster than the group reads at its limit.
//   - It goes from a deleted record to the end, as auto.offset.reset=latest does.
type ResetWatch struct {
	Last *Reset // nil if there was none, or it was undone

	// The group at the last look.
	Empty      bool
	Generation int32
	Settled    bool // it had that generation at the look before, too

	// How it reads.
	Fetched bool    // its commits have a leader epoch, which Kafka's own tool leaves out
	Since   Instant // when it last committed, or had no members to read with
	Pace    float64 // offsets a second, over its last few commits
	KeptUp  float64 // the highest Pace at which it kept up
	Stride  int64   // the most that it has read between two looks
	Left    int64   // the backlog that its last commit left
	Members int     // at that commit
	Streak  int     // commits by the same members, up to steadyCommits, where it stays
	Limited int     // commits in a row that left a backlog, up to limitCommits
	Jumps   int     // outsiders' forward moves in a row
}

// step is a commit that changed between two looks.
type step struct {
	Offsets
	partition          int32
	from, firstWaiting int64
	overtaken          bool // the last look saw the log start past the commit
	toEnd, fetched     bool
	outside            bool // the source saw an outsider make it; the step then ends where that left it
}

// steps is what all of a reader's commits did between two looks.
type steps struct {
	each                       []step
	forward, back, left        int64
	allToEnd, fetched, outside bool
}

// stepsTaken must run before the clocks take in the commits.
func (m *Meter) stepsTaken(r *Reader, log *Log, outside map[int32]OutsideCommit) steps {
	all := steps{each: m.steps[:0], allToEnd: true}
	for i := range r.clocks {
		c := &r.clocks[i]
		if !c.Seen || c.Commit < 0 || r.commits[i].Offset == c.Commit {
			continue
		}
		o, measurable := offsetsOf(&log.Partitions[i], &r.commits[i])
		if !measurable || !o.Committed() {
			continue
		}
		s := step{Offsets: o, partition: int32(i), from: c.Commit, firstWaiting: c.Commit, overtaken: c.Pace.Overtaken, fetched: r.commits[i].Fetched}
		if o.Start <= c.Commit {
			s.firstWaiting = max(c.Commit, c.firstWaiting())
		}
		s.toEnd = float64(o.Lag()) <= r.Topic.Partitions[i].WrittenSince(r.began.Add(-autoCommitInterval))+1
		if move := outside[s.partition]; move.At >= r.began.Add(-clockSkew) && max(move.From, s.from) < move.To && move.To <= o.Commit {
			s.from, s.firstWaiting, s.Commit = max(s.from, move.From), max(s.firstWaiting, move.From), move.To
			s.outside, all.outside = true, true
		}
		all.forward, all.back = Sum(all.forward, distance(s.from, o.Commit)), Sum(all.back, distance(o.Commit, s.from))
		all.each, all.left = append(all.each, s), Sum(all.left, o.Lag())
		all.allToEnd, all.fetched = all.allToEnd && s.toEnd, all.fetched || s.fetched
	}
	m.steps = all.each
	return all
}

// observeResets returns how many offsets the commits went forward without reading.
func (m *Meter) observeResets(g *GroupReading, topic string, r *Reader) (jumped int64) {
	w, now, members := &r.Resets, m.look.Now, &m.Groups[g.Name].Membership
	if w.Last != nil && now.Since(w.Last.At) > resetKept {
		w.Last = nil
	}
	if g.ReportedLag != nil {
		return 0
	}
	empty := g.Memberless() && members.Joins(g)
	if g.Members > 0 {
		w.Jumps = 0
	}
	if w.Streak < steadyCommits && (empty || members.latest > 0) {
		w.Streak = 0
	}

	if all := m.stepsTaken(r, m.look.Logs[topic], g.OutsideCommits[topic]); len(all.each) > 0 {
		jumps, by := m.jumpsAmong(g, topic, &all, empty)
		for _, s := range jumps {
			jumped = Sum(jumped, distance(s.from, s.Commit))
		}
		w.record(jumps, by, now)
		if by == ByUnknown && r.moves.elapsed > 0 && all.forward > 0 {
			w.learn(g, &all, jumped > 0, now)
		}
		if w.Since = now; by != ByOutsider {
			w.Fetched = all.fetched
		}
	} else if r.Flow.LookedAt == 0 {
		w.Fetched = slices.ContainsFunc(r.commits, func(c Commit) bool { return c.Fetched })
	}

	if empty || r.moves.elapsed == 0 {
		w.Since = now
	}
	w.Empty, w.Generation, w.Settled = empty, g.Generation, g.Generation == w.Generation || r.Flow.LookedAt == 0
	return jumped
}

// jumpsAmong returns the steps that were not taken by reading. It uses up all.each.
func (m *Meter) jumpsAmong(g *GroupReading, topic string, all *steps, empty bool) (jumps []step, by Mover) {
	r, now := m.Groups[g.Name].Readers.Get(topic), m.look.Now
	if w := &r.Resets; all.outside || (empty && w.noMemberCommitted(g, all)) {
		routine := w.routine(all)
		return slices.DeleteFunc(all.each, func(s step) bool { return s.Commit > s.from && (routine || s.outside != all.outside) }), ByOutsider
	}

	tooFast := r.moves.elapsed > 0 && !m.look.Logs[topic].MayCompact && r.Resets.tooFast(g, all, now)
	tooFar := all.back > maxMarkerGap && float64(all.back) > maxMarkerGap+r.Topic.Total.WrittenSince(now.Add(-farBack*r.Flow.Cycle))
	jumps = slices.DeleteFunc(all.each, func(s step) bool {
		if s.Commit < s.from {
			return !tooFar
		}
		return !tooFast && !m.restartedAtEnd(g, r, &s)
	})
	if slices.ContainsFunc(jumps, func(s step) bool { return s.from < s.Start && s.from < s.Commit }) {
		return jumps, ByAutoReset
	}
	return jumps, ByUnknown
}

// noMemberCommitted is for a group that has no members now. One may still have come and gone between two looks.
func (w *ResetWatch) noMemberCommitted(g *GroupReading, all *steps) bool {
	// A member's last commit shows only once it is replicated, which a broker's fault can put off for any time.
	if all.fetched && all.back == 0 && all.forward <= w.Stride {
		return false
	}
	// Members are read after commits, so the first look that finds none may lack their last commit.
	if w.Empty && w.Generation > 0 && g.Generation > 0 && (w.Settled || g.Generation != w.Generation) {
		return g.Generation == w.Generation
	}
	outOfCharacter := w.Streak == steadyCommits && all.forward/farFaster > w.Stride
	return !all.fetched && (w.Fetched || outOfCharacter || (w.Empty && all.back > 0))
}

// routine counts an outsider's move. It forgets the reset once such moves prove to be the group's way.
func (w *ResetWatch) routine(all *steps) bool {
	_, again := w.Last.moveOf(all.each[0].partition)
	switch {
	case w.Jumps == routineJumps:
	case all.back > 0:
		w.Jumps = 0
	case again && w.Jumps == routineJumps-1:
		w.Jumps, w.Last = routineJumps, nil
	case again || w.Jumps == 0:
		w.Jumps++
	}
	return w.Jumps == routineJumps
}

// tooFast needs to know the group's limit. One that is slower than it has been may simply have recovered.
func (w *ResetWatch) tooFast(g *GroupReading, all *steps, now Instant) bool {
	couldRead := max(float64(w.Stride), w.Pace*now.Since(w.Since).Seconds())
	if w.Members > 0 && g.Members > w.Members {
		couldRead *= float64(g.Members) / float64(w.Members)
	}
	return all.allToEnd && w.Limited == limitCommits && w.Pace >= undiminished*w.KeptUp && float64(min(all.forward, w.Left)) > farFaster*couldRead
}

// restartedAtEnd tells auto.offset.reset=latest, which is Kafka's default, from earliest and a quick read.
func (m *Meter) restartedAtEnd(g *GroupReading, r *Reader, s *step) bool {
	w, joined := &r.Resets, m.Groups[g.Name].Membership.Last
	switch {
	case !s.overtaken || !s.toEnd:
		return false
	case r.consumer.StartsAtLatest != nil:
		return *r.consumer.StartsAtLatest
	case s.fetched && r.Topic.Partitions[s.partition].WrittenSince(cmp.Or(joined, r.began).Add(-r.Flow.Cycle)) == 0:
		return false // it has read a record, and there is no new one
	}
	return float64(distance(s.Start, s.Commit)) > max(float64(w.Stride), w.Pace*m.look.Now.Since(w.Since).Seconds())
}

// learn also takes a jump for the stride, so a consumer that jumps at each start is reported once at most.
func (w *ResetWatch) learn(g *GroupReading, all *steps, jumped bool, now Instant) {
	const smoothing = 4 // commits
	keepsUp := all.left <= w.Left && all.left/2 <= all.forward
	if w.Stride, w.Left, w.Members = max(w.Stride, all.forward), all.left, g.Members; jumped {
		return
	}
	if w.Limited = min(w.Limited+1, limitCommits); all.left/2 <= all.forward {
		w.Limited = 0
	}
	if g.Members > 0 {
		w.Streak = min(w.Streak+1, steadyCommits)
	}
	pace := float64(all.forward) / max(now.Since(w.Since), time.Millisecond).Seconds()
	w.Pace = cmp.Or(w.Pace, pace)
	if w.Pace += (pace - w.Pace) / smoothing; keepsUp {
		w.KeptUp = max(w.KeptUp, w.Pace)
	}
}

// record merges the jumps into the last reset. It passes over a step past one bad record.
func (w *ResetWatch) record(jumps []step, by Mover, now Instant) {
	var moves []Move
	var size int64
	undoes := false
	for i := range jumps {
		s := &jumps[i]
		_, movedBefore := w.Last.moveOf(s.partition)
		m, remains := w.Last.extend(s, by, now)
		if remains {
			moves, size = append(moves, m), Sum(size, max(m.readable(s.Start), distance(m.To, m.From)))
		}
		undoes = undoes || (movedBefore && !remains)
	}
	if size <= deliberateSkip && !undoes {
		return
	}

	reset := Reset{At: now, By: by, Moves: moves}
	if len(moves) == 0 {
		reset = Reset{At: w.Last.At, By: w.Last.By}
	}
	if len(moves) == 0 || w.Last.Recent(now) {
		for _, m := range w.Last.Moves {
			if _, jumped := slices.BinarySearchFunc(jumps, m.Partition, func(s step, id int32) int { return int(s.partition - id) }); !jumped {
				reset.Moves = append(reset.Moves, m)
			}
		}
		slices.SortFunc(reset.Moves, func(a, b Move) int { return int(a.Partition - b.Partition) })
	}
	if w.Last = &reset; len(reset.Moves) == 0 {
		w.Last = nil
	}
}

// discount keeps a jump out of the rates, which it would flatter.
func (r *Reader) discount(jumped int64) {
	did := &r.moves
	if jumped <= did.skipped {
		return
	}
	did.read, did.skipped = max(0, did.read+did.skipped-jumped), jumped
	for i := range r.clocks {
		r.clocks[i].Pace.Rate, r.clocks[i].Pace.Moves = 0, 0
	}
}
