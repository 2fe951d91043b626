package incident

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
)

// assemble gathers the alerts into incidents, and opens and closes those as their alerts begin and end.
func (t *Tracker) assemble() {
	before, gathered := t.Active, t.gather()
	t.Active = gathered[:0]
	for i := range gathered {
		in := &gathered[i]
		t.carryOn(in, find(before, in.ID))
		t.Active = append(t.Active, *in)
	}
	for i := range before {
		if in := find(t.Active, before[i].ID); before[i].State == Open && (in == nil || in.State != Open) {
			t.close(before[i])
		}
	}
}

// gather returns, by id, an incident for each cause that has an alert now.
func (t *Tracker) gather() []Incident {
	var all []Incident
	for name, g := range t.Groups {
		var own []Hit
		for _, tr := range g.Topics {
			if len(tr.Alerts) > 0 {
				own = append(own, tr.Hit)
			}
		}
		if len(own) > 0 {
			worst := slices.MaxFunc(own, func(a, b Hit) int {
				return cmp.Or(cmp.Compare(a.Firing(), b.Firing()), cmp.Compare(a.found(), b.found()))
			})
			all = append(all, Incident{ID: ownID(name), Subject: name, Diagnosis: worst.Diagnosis, Groups: own})
		}
	}
	slices.SortFunc(all, func(a, b Incident) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (h *Hit) found() (level alerts.Level) {
	for i := range h.Alerts {
		level = max(level, h.Alerts[i].Found)
	}
	return level
}

// carryOn gives a gathered incident its state, and what it had at the look before. That may be nil.
func (t *Tracker) carryOn(in, before *Incident) {
	var firing, found alerts.Level
	for i := range in.Groups {
		firing, found = max(firing, in.Groups[i].Firing()), max(found, in.Groups[i].found())
	}
	in.State, in.Level, in.From = Open, firing, t.look.Now.Time()
	if firing == alerts.OK {
		if in.State, in.Level = Pending, found; before != nil && before.State == Pending {
			in.From = before.From
		}
		return
	}

	if before == nil || before.State != Open {
		before = t.reopen(in.ID)
	}
	if before != nil {
		in.From, in.Paged, in.Groups = before.From, before.Paged, t.withPast(in, before.Groups)
		if cause := in.Cause; cause == alerts.CauseCatchingUp || cause == alerts.CauseUnknown {
			// The history must still say why it began.
			in.Cause, in.Evidence, in.Since = before.Cause, before.Evidence, before.Since
		}
	}
	if firing == alerts.Page && in.Paged.IsZero() {
		in.Paged = t.look.Now.Time()
	}
}

// withPast adds what the incident's groups have been through, and the groups that have recovered.
func (t *Tracker) withPast(in *Incident, past []Hit) []Hit {
	all, i := in.Groups, 0
	for _, was := range past {
		for i < len(in.Groups) && compareHits(all[i], was) < 0 {
			i++
		}
		if i < len(in.Groups) && compareHits(all[i], was) == 0 {
			all[i].Level, all[i].WorstDelay = max(all[i].Level, was.Level), max(all[i].WorstDelay, was.WorstDelay)
		} else if was.Level != alerts.OK {
			all = append(all, was.past())
		}
	}
	if len(all) > len(in.Groups) {
		slices.SortFunc(all, compareHits)
	}
	return all
}
