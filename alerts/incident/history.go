package incident

import (
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
)

// Snapshots share the history, so it is only appended to, or else copied.

func (t *Tracker) close(in Incident) {
	in.State, in.To, in.Notices, in.Groups = Closed, t.look.Now.Time(), nil, slices.Clone(in.Groups)
	if in.To.Before(in.From) { // the clock has stepped back
		in.To = in.From
	}
	for i := range in.Groups {
		in.Groups[i] = in.Groups[i].past()
		in.Level = max(in.Level, in.Groups[i].Level)
	}
	t.History = append(t.History, in)
}

// reopen takes an incident that has only just closed out of the history, or returns nil.
func (t *Tracker) reopen(id string) *Incident {
	now := t.look.Now.Time()
	for i := len(t.History) - 1; i >= 0 && now.Sub(t.History[i].To).Abs() <= alerts.Settle; i-- {
		if in := t.History[i]; in.ID == id {
			t.History = slices.Concat(t.History[:i], t.History[i+1:])
			return &in
		}
	}
	return nil
}

// forget keeps the history within its limits. Old warnings go before old pages.
func (t *Tracker) forget() {
	if t.look.WholeHistory {
		return
	}
	for len(t.History) > 0 && t.look.Now.Time().Sub(t.History[0].To) > alerts.HistoryKept {
		t.History = t.History[1:]
	}
	incidents, hits := len(t.History), 0
	for i := range t.History {
		hits += len(t.History[i].Groups)
	}
	full := func() bool {
		return incidents > alerts.HistoryIncidents || hits > alerts.HistoryGroups && incidents > 1
	}
	for level := alerts.Warn; level <= alerts.Page && full(); level++ {
		t.History = slices.DeleteFunc(slices.Clone(t.History), func(in Incident) bool {
			goes := full() && in.Level <= level
			if goes {
				incidents, hits = incidents-1, hits-len(in.Groups)
			}
			return goes
		})
	}
}
