package store

import "github.com/lagwatch/lagwatch/lag"

type resetWatch struct {
	Last       *reset      `json:"last,omitzero"`
	Empty      bool        `json:"empty,omitzero"`
	Generation int32       `json:"generation,omitzero"`
	Settled    bool        `json:"settled,omitzero"`
	Fetched    bool        `json:"fetched,omitzero"`
	Since      lag.Instant `json:"since,omitzero"`
	Pace       float64     `json:"pace,omitzero"`
	KeptUp     float64     `json:"kept_up,omitzero"`
	Stride     int64       `json:"stride,omitzero"`
	Left       int64       `json:"left,omitzero"`
	Members    int         `json:"members,omitzero"`
	Streak     int         `json:"streak,omitzero"`
	Limited    int         `json:"limited,omitzero"`
	Jumps      int         `json:"jumps,omitzero"`
}

func (s *resetWatch) link(l *link, w *lag.ResetWatch) {
	switch {
	case l.saving && w.Last != nil:
		s.Last = new(reset)
	case !l.saving && s.Last != nil:
		w.Last = new(lag.Reset)
	}
	if s.Last != nil {
		s.Last.link(l, w.Last)
	}
	keep(l, &s.Empty, &w.Empty)
	keep(l, &s.Generation, &w.Generation)
	keep(l, &s.Settled, &w.Settled)
	keep(l, &s.Fetched, &w.Fetched)
	keep(l, &s.Since, &w.Since)
	keep(l, &s.Pace, &w.Pace)
	keep(l, &s.KeptUp, &w.KeptUp)
	keep(l, &s.Stride, &w.Stride)
	keep(l, &s.Left, &w.Left)
	keep(l, &s.Members, &w.Members)
	keep(l, &s.Streak, &w.Streak)
	keep(l, &s.Limited, &w.Limited)
	keep(l, &s.Jumps, &w.Jumps)
}

// reset is not packed into columns, so that the offsets from before can be read from the file by hand.
type reset struct {
	At    lag.Instant `json:"at"`
	By    lag.Mover   `json:"by"`
	Moves []move      `json:"moves"`
}

func (s *reset) link(l *link, w *lag.Reset) {
	keep(l, &s.At, &w.At)
	keep(l, &s.By, &w.By)
	keepEach(l, &s.Moves, &w.Moves, (*move).link)
}

type move struct {
	Partition int32 `json:"partition"`
	From      int64 `json:"from"`
	To        int64 `json:"to"`
	Skipped   int64 `json:"skipped,omitzero"`
}

func (s *move) link(l *link, w *lag.Move) {
	keep(l, &s.Partition, &w.Partition)
	keep(l, &s.From, &w.From)
	keep(l, &s.To, &w.To)
	keep(l, &s.Skipped, &w.Skipped)
}
