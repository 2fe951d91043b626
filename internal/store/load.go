package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// Keeper is whoever's memory is stored, such as a collector.
type Keeper interface {
	Memory() (*lag.Memory, judge.Memory)
	Restore(*lag.Memory, judge.Memory)
}

// Into returns a function that reads a cluster's part into the owner. After an error the owner is as it was.
func Into(owner Keeper) func(io.Reader) error {
	return func(r io.Reader) error {
		measured, judged := lag.NewMemory(), judge.Memory{}
		for decoder := json.NewDecoder(r); ; {
			var l line
			switch err := decoder.Decode(&l); {
			case errors.Is(err, io.EOF):
				measured.Restored = true
				owner.Restore(measured, judged)
				return nil
			case err != nil:
				return fmt.Errorf("saved state: %w", err)
			case l.Cluster != nil:
				measured.ClusterID = l.Cluster.ID
			case l.Topic != nil:
				measured.Topics[l.Name] = &lag.TopicMemory{ID: l.Topic.ID, Produced: l.Topic.Produced, Partitions: each(l.Topic.Partitions, logHistory.load)}
			case l.Group != nil:
				measured.Groups[l.Name], judged[l.Name] = l.Group.load(measured.Topics)
			}
		}
	}
}

func each[A, B any](from []A, convert func(A) B) []B {
	if len(from) == 0 {
		return nil
	}
	to := make([]B, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

func (l logHistory) load() lag.LogHistory {
	samples := each(l.Ends, func(s sample) lag.Sample { return lag.Sample(s) })
	return lag.LogHistory{Samples: samples, HeldAt: l.HeldAt, HeldSince: l.HeldSince, Deletion: lag.Deletion(l.Deletion)}
}

func (g *group) load(topics map[string]*lag.TopicMemory) (*lag.GroupMemory, map[string]*judge.Reader) {
	m, judged := g.Membership, map[string]*judge.Reader{}
	measured := &lag.GroupMemory{
		Readers: map[string]*lag.Reader{}, Restore: lag.Restore(g.Restore), FirstSeen: g.FirstSeen, ListedAt: g.ListedAt, Type: g.Type, Committed: g.Committed,
		Membership: lag.Membership{
			Seen: m.Seen, Generation: m.Generation, Fingerprint: m.Fingerprint, Rebalancing: m.Rebalancing,
			HadMembers: m.HadMembers, EmptySince: m.EmptySince, Rebalances: m.Rebalances, Recent: m.Recent,
		},
	}
	for name, r := range g.Readers {
		if r != nil && topics[name] != nil {
			measured.Readers[name], judged[name] = r.measured(topics[name]), r.judged()
		}
	}
	return measured, judged
}

func (r *reader) measured(topic *lag.TopicMemory) *lag.Reader {
	t := &r.Trend
	loaded := &lag.Reader{
		Topic: topic, ReportedAt: r.ReportedAt, Committed: r.Committed,
		Shares: each(r.Shares, func(s share) lag.SharePosition { return lag.SharePosition(s) }),
		Chart:  lag.Chart{Points: each(r.Chart.Points, func(p point) lag.Point { return lag.Point(p) }), Next: lag.Point(r.Chart.Next)},
		Flow: lag.Flow{
			LookedAt: t.LookedAt, Cycle: t.Cycle, Watched: t.Watched, Produced: t.Written, Read: t.Read, ReadAt: t.ReadAt, ReadMean: t.ReadMean,
			Rewinds: lag.Rewinds(t.Rewinds), Loss: lag.Loss(t.Loss), RestsOnLast: t.RestsOnLast, ReachedEnd: t.ReachedEnd,
			Checkpoints: each(t.Checkpoints, func(c checkpoint) lag.Checkpoint { return lag.Checkpoint(c) }),
		},
	}
	clocks := each(r.Partitions, clock.load)
	for i, p := range t.Partitions[:min(len(clocks), len(t.Partitions))] {
		clocks[i].Pace = lag.Pace{Backlog: p.Backlog, Rate: p.Rate, Moves: p.Moves, OnLast: p.OnLast}
	}
	loaded.Clocks.Pack(clocks)
	return loaded
}

func (c clock) load() lag.Clock {
	loaded := lag.Clock{
		Commit: c.Commit, Moved: c.Moved, LastCommit: c.LastCommit, Base: c.Base, MarkersUntil: c.MarkersUntil, Window: lag.Search{From: c.Window.From},
		IdleAt: c.IdleAt, Noticed: c.Noticed, WaitStart: c.WaitStart, Seen: c.Seen, Anchored: c.Anchored, Still: c.Still, MoveKnown: c.MoveKnown,
	}
	if c.SinceBase != nil {
		loaded.SinceBase = &lag.Search{From: c.SinceBase.From}
	}
	return loaded
}

func (r *reader) judged() *judge.Reader {
	w, c := &r.Trend.Waits, &r.Trend.Course
	return &judge.Reader{
		TroubleAt: r.TroubleAt,
		Waits: baseline.Waits{
			Longest: each(w.Longest, func(w wait) baseline.Wait { return baseline.Wait(w) }),
			Count:   w.Count, Learnt: w.Learnt, Busy: w.Busy, Period: w.Period, PeriodDisproved: w.PeriodDisproved,
		},
		Signal: signal.Memory{
			UsualDelay: r.Trend.UsualDelay, BehindSince: r.BehindSince,
			Course: signal.Course{Direction: c.Direction, Level: c.Level, LevelAt: c.LevelAt, PeakAt: c.PeakAt, Pace: c.Pace, Troughs: signal.Troughs(c.Troughs)},
		},
	}
}
