package incident

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
)

// assemble gathers the alerts into incidents, and opens and closes those as their alerts begin and end.
func (t *Tracker) assemble() {
	before, gathered := t.Active, t.gather()
	t.Active = make([]Incident, 0, len(gathered))
	for _, id := range slices.Sorted(maps.Keys(gathered)) {
		in, was := &gathered[id].Incident, find(before, id)
		t.carryOn(in, was)
		if c := gathered[id].cause; c != nil {
			fold(in, c)
			in.Notices = t.notices(in, c.Brokers != nil, was)
		}
		t.Active = append(t.Active, *in)
	}
	for i := range before {
		if before[i].State == Open && !t.isOpen(before[i].ID) {
			t.close(before[i])
		}
	}
}

// gathering is an incident with only the groups that have an alert now.
type gathering struct {
	Incident
	cause *Cause // nil unless some alert is shared
	fresh bool   // the cause was found at this look
}

// gather returns the incidents that have an alert now, by id.
func (t *Tracker) gather() map[string]*gathering {
	all := map[string]*gathering{}
	of := func(id string) *gathering {
		if all[id] == nil {
			all[id] = &gathering{Incident: Incident{ID: id}}
		}
		return all[id]
	}
	var starved []Hit
	for _, name := range slices.Sorted(maps.Keys(t.Groups)) {
		g := t.Groups[name]
		own := g.hits(false)
		for _, h := range own {
			if h.starved() {
				starved = append(starved, h)
			}
		}
		if own = slices.DeleteFunc(own, Hit.starved); len(own) > 0 {
			worst := slices.MaxFunc(own, func(a, b Hit) int {
				return cmp.Or(cmp.Compare(a.Firing(), b.Firing()), cmp.Compare(a.found(), b.found()))
			})
			in := of(ownID(name))
			in.Subject, in.Shared, in.Diagnosis, in.Groups = name, false, worst.Diagnosis, append(in.Groups, own...)
		}
		if shared, c := g.hits(true), g.Cause; len(shared) > 0 {
			in, fresh := of(c.ID), t.causes[c.ID] == c || len(c.Brokers) > 0 && t.outages[c.Brokers[0]] == c
			if len(in.Groups) == 0 || in.Shared && fresh && !in.fresh {
				in.Subject, in.Shared, in.Diagnosis, in.fresh = c.Subject, true, c.Diagnosis, fresh
			}
			in.cause, in.Groups = c, append(in.Groups, shared...)
		}
	}
	t.gatherStarved(all, starved)
	return all
}

// hits returns the group's topics with only their shared alerts, or only their own.
func (g *Group) hits(shared bool) (hits []Hit) {
	others := func(a Alert) bool { return (a.Shared && g.Cause != nil) != shared }
	for i := range g.Topics {
		h := g.Topics[i].Hit
		if slices.ContainsFunc(h.Alerts, func(a Alert) bool { return !others(a) }) {
			h.Alerts = slices.DeleteFunc(slices.Clone(h.Alerts), others)
			h.Level = h.Firing()
			hits = append(hits, h)
		}
	}
	return hits
}

// fold marks the alerts that notices stand in for. An open transaction that only warns has one alert for its topic as it is.
func fold(in *Incident, c *Cause) {
	for i := range in.Groups {
		for j := range in.Groups[i].Alerts {
			a := &in.Groups[i].Alerts[j]
			if a.Folded = a.Shared && !c.OneReader; a.Signal == alerts.TransactionOpen {
				a.Folded = a.Shared && !in.Paged.IsZero()
			}
		}
	}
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
		if !in.Shared && in.onTheMend() { // the history must still say why it paged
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
		} else if (was.Level != alerts.OK || was.StarvedBy != "") && !t.leftForOwnFault(in, &was) {
			all = append(all, was.past())
		}
	}
	if len(all) > len(in.Groups) {
		slices.SortFunc(all, compareHits)
	}
	return all
}

// leftForOwnFault tells a group that is no longer in a shared incident although it has not recovered.
func (t *Tracker) leftForOwnFault(in *Incident, was *Hit) bool {
	g := t.Groups[was.Group]
	return in.Shared && g != nil && g.setApart
}

// onTheMend reports whether the present cause says less than the one before.
func (in *Incident) onTheMend() bool {
	return in.Cause == alerts.CauseCatchingUp || in.Cause == alerts.CauseUnknown || !slices.ContainsFunc(in.Groups, func(h Hit) bool {
		return slices.ContainsFunc(h.Alerts, func(a Alert) bool {
			return a.Found >= in.Level && !a.Held && (a.Firing >= in.Level || a.PageHeld >= alerts.Settle)
		})
	})
}
