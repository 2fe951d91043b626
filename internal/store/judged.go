package store

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// judged is what is stored of the judging of one group on one topic.
type judged struct {
	Baseline learnt        `json:"baseline,omitzero"`
	Peak     peak          `json:"peak,omitzero"`
	Patience time.Duration `json:"patience,omitzero"`

	Capacity capacity `json:"capacity,omitzero"`
}

func (s *judged) link(l *link, w *judge.Reader) {
	s.Baseline.link(l, &w.Baseline)
	s.Peak.link(l, &w.Signal.Peak)
	keep(l, &s.Patience, &w.Patience)
	s.Capacity.link(l, &w.Capacity)
}

type peak struct {
	High       int64         `json:"high,omitzero"`
	Low        int64         `json:"low,omitzero"`
	Last       int64         `json:"last,omitzero"`
	At         lag.Instant   `json:"at,omitzero"`
	Gap        time.Duration `json:"gap,omitzero"`
	LongestGap time.Duration `json:"longest_gap,omitzero"`
}

func (s *peak) link(l *link, w *signal.Peak) {
	keep(l, &s.High, &w.High)
	keep(l, &s.Low, &w.Low)
	keep(l, &s.Last, &w.Last)
	keep(l, &s.At, &w.At)
	keep(l, &s.Gap, &w.Gap)
	keep(l, &s.LongestGap, &w.LongestGap)
}
