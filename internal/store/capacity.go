package store

import (
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

type capacity struct {
	Latest  throughput `json:"latest,omitzero"`
	Earlier throughput `json:"earlier,omitzero"`
}

func (s *capacity) link(l *link, w *baseline.Capacity) {
	s.Latest.link(l, &w.Latest)
	s.Earlier.link(l, &w.Earlier)
}

type throughput struct {
	Each    float64     `json:"each,omitzero"`
	Members int         `json:"members,omitzero"`
	At      lag.Instant `json:"at,omitzero"`
}

func (s *throughput) link(l *link, w *baseline.Throughput) {
	keep(l, &s.Each, &w.Each)
	keep(l, &s.Members, &w.Members)
	keep(l, &s.At, &w.At)
}
