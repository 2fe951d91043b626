package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Log lists the alerts that have fired, for whoever replays a cluster's history. The zero value is ready.
type Log struct {
	firing map[Key]*Spell
	ended  []Spell
}

// Key is the identity of an alert. Topic is empty for a missing group.
type Key struct {
	Group, Topic string
	Signal       alerts.Signal
	Level        alerts.Level
}

// Spell is one spell of firing. Its details are those of the moment when it began.
type Spell struct {
	Key
	From, To time.Time
	Open     bool // it still fired at the last look, whose time To is

	Incident  string // its id
	Folded    bool
	Finding   alerts.Finding
	Diagnosis alerts.Diagnosis
	Learnt    string // what the threshold was learnt from; may be empty
	Routing   alerts.Routing
}

// Add takes the incidents of one look. Each look must have a time of its own.
func (l *Log) Add(now time.Time, incidents []Incident) {
	for i := range incidents {
		for j := range incidents[i].Groups {
			l.addHit(now, incidents[i].ID, &incidents[i].Groups[j])
		}
	}
	for key, s := range l.firing {
		if !s.To.Equal(now) {
			s.To, s.Open = now, false
			l.ended = append(l.ended, *s)
			delete(l.firing, key)
		}
	}
}

func (l *Log) addHit(now time.Time, id string, h *Hit) {
	for i := range h.Alerts {
		a := &h.Alerts[i]
		if a.Firing == alerts.OK {
			continue
		}
		key := Key{h.Group, h.Topic, a.Signal, a.Firing}
		if l.firing[key] == nil {
			if l.firing == nil {
				l.firing = map[Key]*Spell{}
			}
			l.firing[key] = &Spell{
				Key: key, From: now, Open: true, Incident: id, Folded: a.Folded,
				Finding: a.Finding, Diagnosis: h.Diagnosis, Learnt: a.Basis, Routing: h.Routing,
			}
		}
		l.firing[key].To = now
	}
}

// Spells returns every spell so far, in the order of CompareSpells.
func (l *Log) Spells() []Spell {
	all := slices.Clone(l.ended)
	for _, s := range l.firing {
		all = append(all, *s)
	}
	slices.SortFunc(all, CompareSpells)
	return all
}

// CompareSpells orders spells by when they began, then by name, with a page before a warning.
func CompareSpells(a, b Spell) int {
	return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic),
		cmp.Compare(b.Level, a.Level), cmp.Compare(a.Signal, b.Signal))
}
