package store

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// From returns a function that writes the owner's part. Lines keep the memory for that small, however large the cluster.
func From(owner Keeper) func(io.Writer) error {
	return func(w io.Writer) error {
		measured, judged := owner.Memory()
		encoder := json.NewEncoder(w)
		err := encoder.Encode(line{Cluster: &cluster{measured.ClusterID}})
		for name, t := range measured.Topics {
			err = cmp.Or(err, encoder.Encode(line{Name: name, Topic: &topic{t.ID, t.Produced, each(t.Partitions, saveLog)}}))
		}
		for name, g := range measured.Groups {
			err = cmp.Or(err, encoder.Encode(line{Name: name, Group: saveGroup(g, judged[name])}))
		}
		return err
	}
}

func saveLog(l lag.LogHistory) logHistory {
	return logHistory{each(l.Samples, func(s lag.Sample) sample { return sample(s) }), l.HeldAt, l.HeldSince, deletion(l.Deletion)}
}

func saveGroup(g *lag.GroupMemory, judged map[string]*judge.Reader) *group {
	readers, m := map[string]*reader{}, &g.Membership
	for name, r := range g.Readers {
		readers[name] = saveReader(r, cmp.Or(judged[name], new(judge.Reader)))
	}
	members := membership{m.Seen, m.Generation, m.Fingerprint, m.Rebalancing, m.HadMembers, m.EmptySince, m.Rebalances, m.Recent}
	return &group{readers, members, restore(g.Restore), g.FirstSeen, g.ListedAt, g.Type, g.Committed}
}

func saveReader(r *lag.Reader, j *judge.Reader) *reader {
	clocks, f, w, c := r.Clocks.Unpack(nil), &r.Flow, &j.Waits, &j.Signal.Course
	return &reader{
		ReportedAt: r.ReportedAt, Committed: r.Committed, BehindSince: j.Signal.BehindSince, TroubleAt: j.TroubleAt,
		Partitions: each(clocks, saveClock), Shares: each(r.Shares, func(s lag.SharePosition) share { return share(s) }),
		Chart: chart{each(r.Chart.Points, func(p lag.Point) point { return point(p) }), point(r.Chart.Next)},
		Trend: trend{
			LookedAt: f.LookedAt, Cycle: f.Cycle, Watched: f.Watched, Written: f.Produced, Read: f.Read, ReadAt: f.ReadAt, ReadMean: f.ReadMean,
			Rewinds: rewinds(f.Rewinds), Loss: loss(f.Loss), RestsOnLast: f.RestsOnLast, ReachedEnd: f.ReachedEnd, UsualDelay: j.Signal.UsualDelay,
			Checkpoints: each(f.Checkpoints, func(c lag.Checkpoint) checkpoint { return checkpoint(c) }),
			Partitions:  each(clocks, func(c lag.Clock) pace { return pace{c.Pace.Backlog, c.Pace.Rate, c.Pace.Moves, c.Pace.OnLast} }),
			Waits:       waits{each(w.Longest, func(w baseline.Wait) wait { return wait(w) }), w.Count, w.Learnt, w.Busy, w.Period, w.PeriodDisproved},
			Course:      course{c.Direction, c.Level, c.LevelAt, c.PeakAt, c.Pace, troughs(c.Troughs)},
		},
	}
}

func saveClock(c lag.Clock) clock {
	saved := clock{c.Commit, c.Moved, c.LastCommit, c.Base, c.MarkersUntil, search{c.Window.From}, nil, c.IdleAt, c.Noticed, c.WaitStart, c.Seen, c.Anchored, c.Still, c.MoveKnown}
	if c.SinceBase != nil {
		saved.SinceBase = &search{c.SinceBase.From}
	}
	return saved
}
