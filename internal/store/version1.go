package store

import (
	"encoding/json"

	"github.com/lagwatch/lagwatch/lag"
)

// Format 1 has an object for each row, where format 2 has columns. These are the types that differ.
//
// The waits and the usual delay that it learnt are not read. It took outages and quiet nights for habits,
// and such a habit would go on hiding a stall.

type line1 struct {
	Name  string
	Topic *struct {
		ID         string
		Produced   int64
		Partitions []logHistory1
	}
	Group *struct {
		group
		Topics map[string]reader1
	}
}

type logHistory1 struct {
	logHistory
	Ends []struct {
		End         int64
		First, Last lag.Instant
	}
}

type reader1 struct {
	ReportedAt lag.Instant `json:"reported_at"`
	Committed  int64
	Partitions []clock1
	Shares     []share
	Trend      struct {
		flow
		Partitions []pace1
	}
	Chart struct {
		Points []point1
		Next   point1
	}
}

type clock1 struct {
	Commit, Base          int64
	Moved, Noticed        lag.Instant
	Seen, Anchored, Still bool
	Window                struct{ From int64 }

	SinceBase    *struct{ From int64 } `json:"since_base"`
	LastCommit   lag.Instant           `json:"last_commit"`
	MarkersUntil int64                 `json:"markers_until"`
	IdleAt       lag.Instant           `json:"idle_at"`
	WaitStart    lag.Instant           `json:"wait_start"`
	MoveKnown    bool                  `json:"move_known"`
}

type pace1 struct {
	Backlog int64
	Pace    float32
	Moves   uint8
	OnLast  uint8 `json:"on_last"`
}

type point1 struct {
	Unix                        int64
	Backlog, Written, Committed float32
	Checkpoints, Rebalances     uint16
}

// decodeLine1 reads a topic's or a group's line of format 1, and returns it in format 2.
func decodeLine1(decoder *json.Decoder) (line, error) {
	var old line1
	err := decoder.Decode(&old)
	l, upgraded := &link{saving: true}, line{Name: old.Name}
	if t := old.Topic; t != nil {
		upgraded.Topic = &topic{ID: t.ID, Produced: t.Produced}
		for _, p := range t.Partitions {
			upgraded.Topic.Partitions = append(upgraded.Topic.Partitions, p.upgrade(l))
		}
	}
	if g := old.Group; g != nil {
		upgraded.Group, upgraded.Readers = &g.group, map[string]*reader{}
		for name, r := range g.Topics {
			upgraded.Readers[name] = r.upgrade(l)
		}
	}
	return upgraded, err
}

func (h *logHistory1) upgrade(l *link) logHistory {
	var rows []lag.Sample
	for _, s := range h.Ends {
		rows = append(rows, lag.Sample{End: s.End, First: s.First, Last: s.Last})
	}
	keepRows(l, &rows, h.Samples.linkRow)
	return h.logHistory
}

func (r *reader1) upgrade(l *link) *reader {
	upgraded := &reader{
		Measured: measured{ReportedAt: r.ReportedAt, Committed: r.Committed, Shares: r.Shares, Flow: r.Trend.flow},
	}

	clocks := make([]lag.Clock, len(r.Partitions))
	for i, c := range r.Partitions {
		clocks[i] = c.upgrade()
	}
	for i, p := range r.Trend.Partitions[:min(len(clocks), len(r.Trend.Partitions))] {
		clocks[i].Pace = lag.Pace{Backlog: p.Backlog, Rate: p.Pace, Moves: p.Moves, OnLast: p.OnLast}
	}
	keepRows(l, &clocks, upgraded.Measured.Clocks.linkRow)

	var points []lag.Point
	for _, p := range append(r.Chart.Points, r.Chart.Next) {
		points = append(points, lag.Point{
			Unix: p.Unix, Backlog: p.Backlog, Written: p.Written, Committed: p.Committed, Checkpoints: p.Checkpoints, Rebalances: p.Rebalances,
		})
	}
	keepRows(l, &points, upgraded.Measured.Chart.linkRow)
	return upgraded
}

func (c *clock1) upgrade() lag.Clock {
	clock := lag.Clock{
		Commit: c.Commit, Moved: c.Moved, LastCommit: c.LastCommit, Base: c.Base, MarkersUntil: c.MarkersUntil, Window: lag.Search{From: c.Window.From},
		IdleAt: c.IdleAt, Noticed: c.Noticed, WaitStart: c.WaitStart, Seen: c.Seen, Anchored: c.Anchored, Still: c.Still, MoveKnown: c.MoveKnown,
	}
	if c.SinceBase != nil {
		clock.SinceBase = &lag.Search{From: c.SinceBase.From}
	}
	return clock
}
