package store

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// judged is what is stored of the judging of one group on one topic.
type judged struct {
	Waits       waits         `json:"waits,omitzero"`
	Course      course        `json:"course,omitzero"`
	UsualDelay  time.Duration `json:"usual_delay,omitzero"`
	BehindSince lag.Instant   `json:"behind_since,omitzero"`

	Capacity capacity `json:"capacity,omitzero"`
}

func (s *judged) link(l *link, w *judge.Reader) {
	s.Waits.link(l, &w.Waits)
	s.Course.link(l, &w.Signal.Course)
	keep(l, &s.UsualDelay, &w.Signal.UsualDelay)
	keep(l, &s.BehindSince, &w.Signal.BehindSince)
	s.Capacity.link(l, &w.Capacity)
}

type waits struct {
	Longest         []wait        `json:"longest,omitzero"`
	Count           int           `json:"count,omitzero"`
	Learnt          time.Duration `json:"learnt,omitzero"`
	Busy            time.Duration `json:"busy,omitzero"`
	Period          time.Duration `json:"period,omitzero"`
	PeriodDisproved bool          `json:"period_disproved,omitzero"`
}

func (s *waits) link(l *link, w *baseline.Waits) {
	keepEach(l, &s.Longest, &w.Longest, (*wait).link)
	keep(l, &s.Count, &w.Count)
	keep(l, &s.Learnt, &w.Learnt)
	keep(l, &s.Busy, &w.Busy)
	keep(l, &s.Period, &w.Period)
	keep(l, &s.PeriodDisproved, &w.PeriodDisproved)
}

type wait struct {
	Length time.Duration `json:"length,omitzero"`
	End    lag.Instant   `json:"end,omitzero"`
	Busy   time.Duration `json:"busy,omitzero"`
}

func (s *wait) link(l *link, w *baseline.Wait) {
	keep(l, &s.Length, &w.Length)
	keep(l, &s.End, &w.End)
	keep(l, &s.Busy, &w.Busy)
}

type course struct {
	Direction int         `json:"direction,omitzero"`
	Level     int64       `json:"level,omitzero"`
	LevelAt   lag.Instant `json:"level_at,omitzero"`
	PeakAt    lag.Instant `json:"peak_at,omitzero"`
	Pace      float64     `json:"pace,omitzero"`
	Troughs   troughs     `json:"troughs,omitzero"`
}

func (s *course) link(l *link, w *signal.Course) {
	keep(l, &s.Direction, &w.Direction)
	keep(l, &s.Level, &w.Level)
	keep(l, &s.LevelAt, &w.LevelAt)
	keep(l, &s.PeakAt, &w.PeakAt)
	keep(l, &s.Pace, &w.Pace)
	s.Troughs.link(l, &w.Troughs)
}

type troughs struct {
	Climbing bool          `json:"climbing,omitzero"`
	Extreme  int64         `json:"extreme,omitzero"`
	Last     int64         `json:"last,omitzero"`
	At       lag.Instant   `json:"at,omitzero"`
	Gap      time.Duration `json:"gap,omitzero"`
	Rises    int           `json:"rises,omitzero"`
}

func (s *troughs) link(l *link, w *signal.Troughs) {
	keep(l, &s.Climbing, &w.Climbing)
	keep(l, &s.Extreme, &w.Extreme)
	keep(l, &s.Last, &w.Last)
	keep(l, &s.At, &w.At)
	keep(l, &s.Gap, &w.Gap)
	keep(l, &s.Rises, &w.Rises)
}
