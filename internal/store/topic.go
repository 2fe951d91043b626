package store

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// topic is what is stored of one topic.
type topic struct {
	ID         string       `json:"id,omitzero"`
	Produced   int64        `json:"produced,omitzero"`
	Total      logHistory   `json:"total,omitzero"`
	Partitions []logHistory `json:"partitions,omitzero"`
}

func (s *topic) link(l *link, w *lag.TopicMemory) {
	keep(l, &s.ID, &w.ID)
	keep(l, &s.Produced, &w.Produced)
	s.Total.link(l, &w.Total)
	keepEach(l, &s.Partitions, &w.Partitions, (*logHistory).link)
}

type logHistory struct {
	Samples   samples     `json:"samples,omitzero"`
	HeldAt    int64       `json:"held_at,omitzero"`
	HeldSince lag.Instant `json:"held_since,omitzero"`
	Deletion  deletion    `json:"deletion,omitzero"`
}

func (s *logHistory) link(l *link, w *lag.LogHistory) {
	keepRows(l, &w.Samples, s.Samples.linkRow)
	keep(l, &s.HeldAt, &w.HeldAt)
	keep(l, &s.HeldSince, &w.HeldSince)
	s.Deletion.link(l, &w.Deletion)
}

type samples struct {
	End   column `json:"end,omitzero"`
	First column `json:"first,omitzero"`
	Last  column `json:"last,omitzero"`

	Unwatched column `json:"unwatched,omitzero"`
}

func (s *samples) linkRow(l *link, w *lag.Sample) {
	cell(l, &s.End, &w.End)
	cell(l, &s.First, &w.First)
	cell(l, &s.Last, &w.Last)
	boolCell(l, &s.Unwatched, &w.Unwatched)
}

type deletion struct {
	Start   int64         `json:"start,omitzero"`
	Seen    bool          `json:"seen,omitzero"`
	MovedAt lag.Instant   `json:"moved_at,omitzero"`
	Step    float64       `json:"step,omitzero"`
	Period  time.Duration `json:"period,omitzero"`
}

func (s *deletion) link(l *link, w *lag.Deletion) {
	keep(l, &s.Start, &w.Start)
	keep(l, &s.Seen, &w.Seen)
	keep(l, &s.MovedAt, &w.MovedAt)
	keep(l, &s.Step, &w.Step)
	keep(l, &s.Period, &w.Period)
}
