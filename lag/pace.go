package lag

import (
	"cmp"
	"time"
)

// Pace is how one partition's commit moves. It outlives each move, unlike the rest of a Clock.
type Pace struct {
	Backlog   int64   // as its last checkpoint left it, which takes out the sawtooth
	Rate      float32 // offsets a second
	Moves     uint8   // that Rate rests on, up to 2
	OnLast    uint8   // looks in a row with a lag of exactly 1, up to 2
	Overtaken bool    // the last look saw the log start past the commit
}

// moves is what a reader's commits did between two looks.
type moves struct {
	// These are given.
	elapsed  time.Duration // 0 if lagwatch was not watching
	patience time.Duration
	live     bool // the group has members
	trims    bool // the consumer is known to delete what it has read

	forward int           // partitions
	ago     time.Duration // the sum over those of how long ago they moved
	waited  time.Duration // the longest
	read    int64
	rewound int64
	skipped int64
}

// observeMove takes a commit that has changed. The partition's clock has already started anew.
func (r *Reader) observeMove(id int, before *Clock, o Offsets, horizon int64, now Instant) {
	clock, did, log := &r.clocks[id], &r.moves, &r.Topic.Partitions[id]
	pace, step := &clock.Pace, clock.Commit-before.Commit
	if clock.MoveSeen && before.Commit >= 0 {
		r.Committed = Sum(r.Committed, max(0, step))
	}
	if did.elapsed == 0 || !o.Committed() || horizon < 0 {
		*pace = Pace{}
		return
	}
	backlog := distance(o.Resume(), horizon)
	if step < 0 {
		r.Flow.Rewinds.back(id, before.Commit, clock.Commit, now)
		did.rewound -= step
		*pace = Pace{Backlog: backlog}
		return
	}

	at := max(clock.Moved, r.Flow.LookedAt+1)
	waitingSince := cmp.Or(before.waitingSince(), r.Flow.LookedAt)
	if before.Commit >= 0 {
		if before.MoveSeen {
			r.Flow.Steps.observe(before.Commit, step, backlog, at.Since(waitingSince), log, now)
		}
		if slack := r.Flow.Slack(); slack > 0 {
			waitingSince = max(waitingSince, cmp.Or(log.WrittenAt(before.Commit+slack), log.SeenAt(before.Commit+slack), at))
		}
		skipped := r.Flow.Loss.observe(id, before, o, log, did, at)
		did.read, did.skipped = did.read+step-skipped, did.skipped+skipped
		if elapsed := at.Since(before.Moved); before.MoveSeen && elapsed > 0 && skipped == 0 {
			pace.Moves = min(pace.Moves+1, 2)
			pace.Rate += (float32(float64(step)/elapsed.Seconds()) - pace.Rate) / float32(pace.Moves)
		}
	}
	r.Flow.Rewinds.forward(id, clock.Commit)
	pace.OnLast, pace.Backlog = 0, max(0, backlog-int64(log.WrittenSince(at)))
	did.forward++
	did.ago += now.Since(at)
	did.waited = max(did.waited, at.Since(waitingSince), time.Millisecond)
}
