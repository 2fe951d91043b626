package store

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// measured is what is stored of the measuring of one group on one topic.
type measured struct {
	ReportedAt lag.Instant `json:"reported_at,omitzero"`
	Committed  int64       `json:"committed,omitzero"`
	Clocks     clocks      `json:"clocks,omitzero"`
	Shares     []share     `json:"shares,omitzero"`
	Flow       flow        `json:"flow,omitzero"`
	Resets     resetWatch  `json:"resets,omitzero"`
	Chart      chart       `json:"chart,omitzero"`
}

func (s *measured) link(l *link, w *lag.Reader) {
	keep(l, &s.ReportedAt, &w.ReportedAt)
	keep(l, &s.Committed, &w.Committed)
	s.Clocks.link(l, &w.Clocks)
	keepEach(l, &s.Shares, &w.Shares, (*share).link)
	s.Flow.link(l, &w.Flow)
	s.Resets.link(l, &w.Resets)
	s.Chart.link(l, &w.Chart)
}

// clocks has a row for each partition. It holds nothing of a record, which is read again after a restart.
type clocks struct {
	Commit       column `json:"commit,omitzero"`
	Moved        column `json:"moved,omitzero"`
	LastCommit   column `json:"last_commit,omitzero"`
	Base         column `json:"base,omitzero"`
	MarkersUntil column `json:"markers_until,omitzero"`
	Window       column `json:"window,omitzero"`
	IdleAt       column `json:"idle_at,omitzero"`
	Noticed      column `json:"noticed,omitzero"`
	WaitStart    column `json:"wait_start,omitzero"`
	Seen         column `json:"seen,omitzero"`
	Anchored     column `json:"anchored,omitzero"`
	Still        column `json:"still,omitzero"`
	MoveKnown    column `json:"move_known,omitzero"`
	MoveSeen     column `json:"move_seen,omitzero"`
	Backlog      column `json:"backlog,omitzero"`
	Rate         column `json:"rate,omitzero"`
	Moves        column `json:"moves,omitzero"`
	OnLast       column `json:"on_last,omitzero"`
	Overtaken    column `json:"overtaken,omitzero"`
	SinceBase    column `json:"since_base,omitzero"`
}

func (s *clocks) link(l *link, w *lag.Clocks) {
	if l.unpacked = l.unpacked[:0]; l.saving {
		l.unpacked = w.Unpack(l.unpacked)
	}
	if keepRows(l, &l.unpacked, s.linkRow); !l.saving {
		w.Pack(l.unpacked)
	}
}

func (s *clocks) linkRow(l *link, w *lag.Clock) {
	cell(l, &s.Commit, &w.Commit)
	cell(l, &s.Moved, &w.Moved)
	cell(l, &s.LastCommit, &w.LastCommit)
	cell(l, &s.Base, &w.Base)
	cell(l, &s.MarkersUntil, &w.MarkersUntil)
	cell(l, &s.Window, &w.Window.From)
	cell(l, &s.IdleAt, &w.IdleAt)
	cell(l, &s.Noticed, &w.Noticed)
	cell(l, &s.WaitStart, &w.WaitStart)
	boolCell(l, &s.Seen, &w.Seen)
	boolCell(l, &s.Anchored, &w.Anchored)
	boolCell(l, &s.Still, &w.Still)
	boolCell(l, &s.MoveKnown, &w.MoveKnown)
	boolCell(l, &s.MoveSeen, &w.MoveSeen)
	cell(l, &s.Backlog, &w.Pace.Backlog)
	floatCell(l, &s.Rate, &w.Pace.Rate)
	cell(l, &s.Moves, &w.Pace.Moves)
	cell(l, &s.OnLast, &w.Pace.OnLast)
	boolCell(l, &s.Overtaken, &w.Pace.Overtaken)

	var sinceBase int64 // one more than its offset, or 0 for no search
	if w.SinceBase != nil {
		sinceBase = w.SinceBase.From + 1
	}
	if cell(l, &s.SinceBase, &sinceBase); !l.saving && sinceBase != 0 {
		w.SinceBase = &lag.Search{From: sinceBase - 1}
	}
}

type share struct {
	StartOffset int64 `json:"start_offset,omitzero"`
	Lag         int64 `json:"lag,omitzero"`
	Position    int64 `json:"position,omitzero"`
	Seen        bool  `json:"seen,omitzero"`
}

func (s *share) link(l *link, w *lag.SharePosition) {
	keep(l, &s.StartOffset, &w.StartOffset)
	keep(l, &s.Lag, &w.Lag)
	keep(l, &s.Position, &w.Position)
	keep(l, &s.Seen, &w.Seen)
}

type flow struct {
	LookedAt    lag.Instant   `json:"looked_at,omitzero"`
	Cycle       time.Duration `json:"cycle,omitzero"`
	Watched     time.Duration `json:"watched,omitzero"`
	Checkpoints []checkpoint  `json:"checkpoints,omitzero"`
	Produced    int64         `json:"written,omitzero"`
	Read        int64         `json:"read,omitzero"`
	ReadAt      lag.Instant   `json:"read_at,omitzero"`
	ReadMean    float64       `json:"read_mean,omitzero"`
	Overdue     time.Duration `json:"overdue,omitzero"`
	Rewinds     rewinds       `json:"rewinds,omitzero"`
	Steps       steps         `json:"steps,omitzero"`
	Loss        loss          `json:"loss,omitzero"`
	RestsOnLast int           `json:"rests_on_last,omitzero"`
	ReachedEnd  bool          `json:"reached_end,omitzero"`
}

func (s *flow) link(l *link, w *lag.Flow) {
	keep(l, &s.LookedAt, &w.LookedAt)
	keep(l, &s.Cycle, &w.Cycle)
	keep(l, &s.Watched, &w.Watched)
	keepEach(l, &s.Checkpoints, &w.Checkpoints, (*checkpoint).link)
	keep(l, &s.Produced, &w.Produced)
	keep(l, &s.Read, &w.Read)
	keep(l, &s.ReadAt, &w.ReadAt)
	keep(l, &s.ReadMean, &w.ReadMean)
	keep(l, &s.Overdue, &w.Overdue)
	s.Rewinds.link(l, &w.Rewinds)
	s.Steps.link(l, &w.Steps)
	s.Loss.link(l, &w.Loss)
	keep(l, &s.RestsOnLast, &w.RestsOnLast)
	keep(l, &s.ReachedEnd, &w.ReachedEnd)
}

type checkpoint struct {
	At      lag.Instant `json:"at,omitzero"`
	Seen    lag.Instant `json:"seen,omitzero"`
	Backlog int64       `json:"backlog,omitzero"`
	Read    int64       `json:"read,omitzero"`
}

func (s *checkpoint) link(l *link, w *lag.Checkpoint) {
	keep(l, &s.At, &w.At)
	keep(l, &s.Seen, &w.Seen)
	keep(l, &s.Backlog, &w.Backlog)
	keep(l, &s.Read, &w.Read)
}

type rewinds struct {
	Count     int           `json:"count,omitzero"`
	Partition int           `json:"partition,omitzero"`
	Low       int64         `json:"low,omitzero"`
	High      int64         `json:"high,omitzero"`
	At        lag.Instant   `json:"at,omitzero"`
	Gap       time.Duration `json:"gap,omitzero"`
}

func (s *rewinds) link(l *link, w *lag.Rewinds) {
	keep(l, &s.Count, &w.Count)
	keep(l, &s.Partition, &w.Partition)
	keep(l, &s.Low, &w.Low)
	keep(l, &s.High, &w.High)
	keep(l, &s.At, &w.At)
	keep(l, &s.Gap, &w.Gap)
}

type loss struct {
	Total     int64       `json:"total,omitzero"`
	Recent    int64       `json:"recent,omitzero"`
	At        lag.Instant `json:"at,omitzero"`
	Partition int         `json:"partition,omitzero"`
	Trimmed   bool        `json:"trimmed,omitzero"`
	Retention bool        `json:"retention,omitzero"`
}

func (s *loss) link(l *link, w *lag.Loss) {
	keep(l, &s.Total, &w.Total)
	keep(l, &s.Recent, &w.Recent)
	keep(l, &s.At, &w.At)
	keep(l, &s.Partition, &w.Partition)
	keep(l, &s.Trimmed, &w.Trimmed)
	keep(l, &s.Retention, &w.Retention)
}

// chart has a row for each point, and a last one for the point under way.
type chart struct {
	Unix        column `json:"unix,omitzero"`
	Backlog     column `json:"backlog,omitzero"`
	Written     column `json:"written,omitzero"`
	Committed   column `json:"committed,omitzero"`
	Checkpoints column `json:"checkpoints,omitzero"`
	Rebalances  column `json:"rebalances,omitzero"`
}

func (s *chart) link(l *link, w *lag.Chart) {
	if l.points = l.points[:0]; l.saving {
		l.points = append(w.Points().Unpack(l.points), w.Next)
	}
	if keepRows(l, &l.points, s.linkRow); !l.saving && len(l.points) > 0 {
		last := len(l.points) - 1
		for _, p := range l.points[:last] {
			w.Append(p)
		}
		w.Next = l.points[last]
	}
}

func (s *chart) linkRow(l *link, w *lag.Point) {
	cell(l, &s.Unix, &w.Unix)
	floatCell(l, &s.Backlog, &w.Backlog)
	floatCell(l, &s.Written, &w.Written)
	floatCell(l, &s.Committed, &w.Committed)
	cell(l, &s.Checkpoints, &w.Checkpoints)
	cell(l, &s.Rebalances, &w.Rebalances)
}

type steps struct {
	Least    int64         `json:"least,omitzero"`
	Quickest time.Duration `json:"quickest,omitzero"`
	Slowest  time.Duration `json:"slowest,omitzero"`
	Evidence int           `json:"evidence,omitzero"`
}

func (s *steps) link(l *link, w *lag.Steps) {
	keep(l, &s.Least, &w.Least)
	keep(l, &s.Quickest, &w.Quickest)
	keep(l, &s.Slowest, &w.Slowest)
	keep(l, &s.Evidence, &w.Evidence)
}
