package store

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

// learnt is what is stored of a baseline.
type learnt struct {
	Watched      time.Duration `json:"watched,omitzero"`
	Cadence      cadence       `json:"cadence,omitzero"`
	Rests        rests         `json:"rests,omitzero"`
	Rhythm       rhythm        `json:"rhythm,omitzero"`
	Hours        hours         `json:"hours,omitzero"`
	CheckpointAt lag.Instant   `json:"checkpoint_at,omitzero"`
	Left         time.Duration `json:"left,omitzero"`
	WokeAt       lag.Instant   `json:"woke_at,omitzero"`
	Worked       time.Duration `json:"worked,omitzero"`
	Owed         time.Duration `json:"owed,omitzero"`
	Stood        time.Duration `json:"stood,omitzero"`
	Delay        time.Duration `json:"delay,omitzero"`
	Excused      time.Duration `json:"excused,omitzero"`
	Empty        bool          `json:"empty,omitzero"`
	Unseen       time.Duration `json:"unseen,omitzero"`
	UnseenAt     lag.Instant   `json:"unseen_at,omitzero"`
}

func (s *learnt) link(l *link, w *baseline.Baseline) {
	keep(l, &s.Watched, &w.Watched)
	s.Cadence.link(l, &w.Cadence)
	keepRows(l, &w.Rests, s.Rests.linkRow)
	s.Rhythm.link(l, &w.Rhythm)
	s.Hours.link(l, &w.Hours)
	keep(l, &s.CheckpointAt, &w.CheckpointAt)
	keep(l, &s.Left, &w.Left)
	keep(l, &s.WokeAt, &w.WokeAt)
	keep(l, &s.Worked, &w.Worked)
	keep(l, &s.Owed, &w.Owed)
	keep(l, &s.Stood, &w.Stood)
	keep(l, &s.Delay, &w.Delay)
	keep(l, &s.Excused, &w.Excused)
	keep(l, &s.Empty, &w.Empty)
	keep(l, &s.Unseen, &w.Unseen)
	keep(l, &s.UnseenAt, &w.UnseenAt)
}

type cadence struct {
	Recent          [8]time.Duration `json:"recent,omitzero"`
	Last            time.Duration    `json:"last,omitzero"`
	Longest         time.Duration    `json:"longest,omitzero"`
	Count           int              `json:"count,omitzero"`
	SourcePeriod    time.Duration    `json:"source_period,omitzero"`
	SourceDisproved bool             `json:"source_disproved,omitzero"`
}

func (s *cadence) link(l *link, w *baseline.Cadence) {
	keep(l, &s.Recent, &w.Recent)
	keep(l, &s.Last, &w.Last)
	keep(l, &s.Longest, &w.Longest)
	keep(l, &s.Count, &w.Count)
	keep(l, &s.SourcePeriod, &w.SourcePeriod)
	keep(l, &s.SourceDisproved, &w.SourceDisproved)
}

type rests struct {
	End        column `json:"end,omitzero"`
	StoppedAgo column `json:"stopped_seconds_ago,omitzero"`
	BeganAgo   column `json:"began_seconds_ago,omitzero"`
	Left       column `json:"left_seconds,omitzero"`
	Empty      column `json:"empty,omitzero"`
	Habitual   column `json:"habitual,omitzero"`
	Twin       column `json:"twin,omitzero"`
}

func (s *rests) linkRow(l *link, w *baseline.Rest) {
	cell(l, &s.End, &w.End)
	cell(l, &s.StoppedAgo, &w.StoppedAgo)
	cell(l, &s.BeganAgo, &w.BeganAgo)
	cell(l, &s.Left, &w.Left)
	boolCell(l, &s.Empty, &w.Empty)
	boolCell(l, &s.Habitual, &w.Habitual)
	boolCell(l, &s.Twin, &w.Twin)
}

type rhythm struct {
	Period time.Duration `json:"period,omitzero"`
	Rest   time.Duration `json:"rest,omitzero"`
	Job    bool          `json:"job,omitzero"`
}

func (s *rhythm) link(l *link, w *baseline.Rhythm) {
	keep(l, &s.Period, &w.Period)
	keep(l, &s.Rest, &w.Rest)
	keep(l, &s.Job, &w.Job)
}

type hours struct {
	Delays    []byte        `json:"delays,omitzero"`
	Rates     []byte        `json:"rates,omitzero"`
	Waits     []byte        `json:"waits,omitzero"`
	Latest    int64         `json:"latest,omitzero"`
	LateSince lag.Instant   `json:"late_since,omitzero"`
	Level     time.Duration `json:"level,omitzero"`
}

func (s *hours) link(l *link, w *baseline.Hours) {
	keep(l, &s.Delays, &w.Delays)
	keep(l, &s.Rates, &w.Rates)
	keep(l, &s.Waits, &w.Waits)
	keep(l, &s.Latest, &w.Latest)
	keep(l, &s.LateSince, &w.LateSince)
	keep(l, &s.Level, &w.Level)
}
