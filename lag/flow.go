package lag

import (
	"slices"
	"time"
)

const (
	// KeptCheckpoints gives the short view: the last three steps from checkpoint to checkpoint.
	KeptCheckpoints = 4
	// longView is the number of cycles over which a rate is taken where checkpoints give no span.
	longView = 20
	// mostBacklog keeps sums over partitions from overflowing.
	mostBacklog = 1 << 44
)

// Flow follows the rates and the backlog of one group on one topic.
type Flow struct {
	LookedAt Instant
	Cycle    time.Duration // between the last two looks
	Watched  time.Duration // without the times that lagwatch was away

	Checkpoints []Checkpoint
	Produced    int64   // the topic's, at the last look
	Read        int64   // how far the commits have moved forward, without skipped records
	ReadAt      Instant // when they last did
	ReadMean    float64 // offsets a second, over the long view

	Overdue time.Duration // the longest, at the last look

	Rewinds Rewinds
	Steps   Steps
	Loss    Loss

	// The evidence for OffByOne.
	RestsOnLast int
	ReachedEnd  bool
}

// Checkpoint is the state of things at a look in which a commit had moved, or nothing waited.
type Checkpoint struct {
	At, Seen      Instant // of the commit, and of the look
	Backlog, Read int64
}

// OffByOne tells a client that commits the last offset read, and not the next one to read.
func (f *Flow) OffByOne() bool { return f.RestsOnLast >= 2 && !f.ReachedEnd }

// begin starts a look. After a time without looks, it drops all that compares one with the next.
func (f *Flow) begin(look *Look, g *GroupReading, clocks []Clock, knownClocks int) moves {
	elapsed := look.Now.Since(f.LookedAt)
	if g.WasLeftOut && f.LookedAt != 0 && len(clocks) == knownClocks {
		return moves{elapsed: elapsed}
	}
	if look.follows(f.LookedAt) && len(clocks) == knownClocks {
		f.Cycle = max(elapsed, time.Millisecond)
		return moves{elapsed: f.Cycle}
	}
	f.Cycle, f.Checkpoints = max(look.Interval, time.Millisecond), nil
	for i := range clocks {
		clocks[i].Pace, clocks[i].MoveSeen = Pace{}, false
	}
	return moves{}
}

func (f *Flow) observePartition(p *Partition, clock *Clock) {
	pace := &clock.Pace
	if pace.Overtaken = p.Start > p.Commit; p.Window == 0 || (pace.Backlog == 0 && !clock.MoveSeen && len(f.Checkpoints) == 0) {
		pace.Backlog = p.Window
	}
	if p.Lag == 1 && p.Window == 1 {
		if pace.OnLast == 1 && clock.MoveSeen {
			f.RestsOnLast++
		}
		pace.OnLast = min(pace.OnLast+1, 2)
	} else if p.Lag == 0 && p.Commit > 0 && clock.MoveSeen {
		f.ReachedEnd = true
	}
	if pace.Moves > 0 {
		p.CommitRate = float64(pace.Rate)
	}
}

// end finishes a look whose partitions have been measured.
func (f *Flow) end(t *Measurement) {
	r, did := t.Reader, &t.Reader.moves
	t.New, t.Elapsed, t.Waited, t.Skipped = f.LookedAt == 0, did.elapsed, did.waited, f.Loss.Total
	t.Before, f.Overdue = f.LookedAt, max(0, t.MaxOverdue)
	if t.Group.WasLeftOut {
		t.Waited = min(t.Waited, f.Cycle)
	}
	f.Loss.Trimmed = f.Loss.Trimmed || did.trims
	if f.Read += did.read; did.elapsed > 0 {
		f.Watched += did.elapsed
		weight := max(1.0/longView, did.elapsed.Seconds()/f.Watched.Seconds())
		f.ReadMean += weight * (float64(did.read)/did.elapsed.Seconds() - f.ReadMean)
	}
	if did.forward > 0 {
		f.ReadAt = t.Now
	}
	f.addCheckpoint(t, did)
	f.measureRates(t)

	if t.New {
		f.Produced = r.Topic.Produced
	}
	if t.Waiting != Unknown {
		r.Chart.add(t.Now, t.Waiting, max(0, r.Topic.Produced-f.Produced), did.read, t.Seen.Membership.latest)
	}
	f.LookedAt, f.Produced, t.History = t.Now, r.Topic.Produced, r.Chart.Points()
}

func (f *Flow) addCheckpoint(t *Measurement, did *moves) {
	// One large rewind is a backfill, and loss is no progress. Neither says how the group keeps up.
	backfill := did.rewound > 0 && did.rewound > 4*t.Noise() && f.Rewinds.Count <= 1
	if t.Restarted = backfill || did.skipped > 0 || did.elapsed == 0; t.Restarted {
		f.Checkpoints = f.Checkpoints[:0]
	}
	if did.forward == 0 && t.Waiting != 0 && !backfill {
		return
	}

	c := Checkpoint{At: t.Now.Add(-did.ago / time.Duration(max(1, did.forward))), Seen: t.Now, Read: f.Read}
	for i := range t.Partitions {
		backlog := t.Reader.clocks[i].Pace.Backlog
		if p := &t.Partitions[i]; p.Overdue >= did.patience {
			backlog = p.Window
		}
		c.Backlog += min(backlog, mostBacklog)
	}
	if len(f.Checkpoints) >= KeptCheckpoints {
		f.Checkpoints = slices.Delete(f.Checkpoints, 0, 1)
	}
	f.Checkpoints = append(f.Checkpoints, c)
}

// measureRates goes by the last checkpoints while they still come as they did, and else by the long view.
func (f *Flow) measureRates(t *Measurement) {
	t.WriteRate, t.CommitRate = Unknown, Unknown
	n := len(f.Checkpoints)
	switch spanned := n >= 2 && f.Checkpoints[n-1].At > f.Checkpoints[0].At; {
	case t.Unmeasured > 0:
	case spanned && f.ShortViewHolds(t.Now):
		first, last := &f.Checkpoints[0], &f.Checkpoints[n-1]
		t.WriteRate = t.Reader.Topic.Total.WriteRate(t.Now.Since(first.Seen), t.Now)
		t.CommitRate = float64(last.Read-first.Read) / last.At.Since(first.At).Seconds()
	case spanned, f.Watched > 0 && f.ReadAt == 0:
		t.WriteRate, t.CommitRate = t.LongWriteRate(&t.Reader.Topic.Total), f.ReadMean
	}
}

// ShortViewHolds reports whether checkpoints still come as they did, which they do not between the runs of a batch.
func (f *Flow) ShortViewHolds(now Instant) bool {
	steps := len(f.Checkpoints) - 1
	if steps < 1 {
		return false
	}
	first, last := &f.Checkpoints[0], &f.Checkpoints[steps]
	return now.Since(last.Seen) <= 3*last.Seen.Since(first.Seen)/time.Duration(steps)+f.Cycle
}

// LongWriteRate is the rate of writing to the topic's Total, or to one of its partitions, over the long view.
func (t *Measurement) LongWriteRate(log *LogHistory) float64 {
	return log.WriteRate(longView*t.Reader.Flow.Cycle, t.Now)
}

// Noise is by how much a backlog differs just by where in a cycle its commit fell.
func (t *Measurement) Noise() int64 {
	return int64(min(t.LongWriteRate(&t.Reader.Topic.Total)*t.Reader.Flow.Cycle.Seconds(), mostBacklog)) + 1
}
