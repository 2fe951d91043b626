package incident

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Cause is a cause that is not a group's own. Its groups share it, so it is never changed.
type Cause struct {
	ID, Subject string
	alerts.Diagnosis

	Brokers   []int32 // those at fault, whose owner is notified too
	UsualRate float64 // of a topic before its surge
	OneReader bool    // no other group can be hit, so the group's own alerts are sent
}

// explanation is what one test for a shared cause found. It is zero if that cause is absent.
type explanation struct {
	*Cause
	ownFault bool // the cause is there, but does not account for this group
}

// explainers are the tests that need one group at a time, the strongest evidence first.
var explainers = []func(*Tracker, *Group) explanation{
	(*Tracker).brokerFault, (*Tracker).openTransaction, (*Tracker).trafficSurge,
}

// explain decides which shared cause, if any, each group in trouble is under.
func (t *Tracker) explain() {
	for _, g := range t.seen {
		var e explanation
		for i := 0; i < len(explainers) && e.Cause == nil; i++ {
			e = explainers[i](t, g)
		}
		if e.Cause != nil || !g.inStall() {
			t.place(g, e)
		}
	}
	t.explainStalls()
}

// place puts a group under a cause, or takes it out when it has recovered or has failed to.
func (t *Tracker) place(g *Group, e explanation) {
	switch {
	case e.Cause != nil && !e.ownFault && !g.pagesAlone():
		if g.Cause != nil && g.Cause.ID != e.ID {
			g.dropBrokerFault() // so that brokers which restart in turn do not add up to a page
		}
		g.Cause, g.Apart = e.Cause, 0
	case g.Cause == nil:
	case !g.unwell() && !g.hasAlert(func(a *Alert) bool { return a.Shared }):
		g.leave()
	case e.Cause == nil && t.recovering(g):
		g.Apart = 0
	default:
		g.Apart += t.elapsed
		wait := g.now.Readers[0].Rules.Wait(alerts.CheckpointOverdue, alerts.Page)
		if e.Cause == nil {
			wait += alerts.ResumeWithin + g.usualWait()
		} else if !g.hasAlert(func(a *Alert) bool { return a.Shared && a.Firing != alerts.OK }) {
			wait = 0
		}
		if g.setApart = g.Apart >= wait; g.setApart {
			g.leave()
		}
	}
}

func (g *Group) leave() {
	g.dropBrokerFault()
	g.Cause, g.Apart = nil, 0
}

func (g *Group) dropBrokerFault() {
	for i := range g.Topics {
		tr := &g.Topics[i]
		tr.Alerts = slices.DeleteFunc(slices.Clone(tr.Alerts), func(a Alert) bool { return a.Signal == alerts.BrokerFault })
	}
}

// mayJoin keeps a group that is recovering from one cause from paging again for another, as for the surge after an outage.
func (g *Group) mayJoin(id string) bool { return g.Cause == nil || g.Cause.ID == id }

func (g *Group) hasAlert(such func(*Alert) bool) bool {
	for i := range g.Topics {
		for j := range g.Topics[i].Alerts {
			if such(&g.Topics[i].Alerts[j]) {
				return true
			}
		}
	}
	return false
}

func (g *Group) hasReader(such func(Reader) bool) bool {
	return slices.ContainsFunc(g.now.Readers, such)
}

func (g *Group) pagesAlone() bool {
	return g.hasAlert(func(a *Alert) bool { return a.ownLateness() && a.Firing == alerts.Page })
}

func (a *Alert) ownLateness() bool { return !a.Shared && aboutLateness(a.Signal) }

func (g *Group) unwell() bool { return g.hasReader(Reader.unwell) }

func (r Reader) unwell() bool { return !r.Recovered || len(r.Findings) > 0 }

func (r Reader) late() bool {
	return slices.ContainsFunc(r.Findings, func(f alerts.Finding) bool { return aboutLateness(f.Signal) })
}

func (g *Group) usualWait() (longest time.Duration) {
	for _, r := range g.now.Readers {
		longest = max(longest, r.UsualWait)
	}
	return longest
}

// ownCauses are those that nothing outside the group brings about.
var ownCauses = []alerts.Cause{
	alerts.CauseRewinding, alerts.CauseHotPartition, alerts.CauseRestoring, alerts.CauseTaskFailed, alerts.CauseTaskPaused, alerts.CauseReplaced,
	alerts.CauseCrashLoop, alerts.CauseReplaying,
}

func (g *Group) hasOwnCause() bool {
	return g.hasReader(func(r Reader) bool { return slices.Contains(ownCauses, r.Diagnosis.Cause) })
}

// lostMembers does not count a job between two of its runs.
func (t *Tracker) lostMembers(g *Group) bool {
	seen := t.look.Measured.Groups[g.now.Name]
	return seen != nil && seen.Membership.EmptySince != 0 && t.look.Now.Since(seen.Membership.EmptySince) >= g.usualWait()
}

// crashed tells a group whose members have gone while it is late.
func (t *Tracker) crashed(g *Group) bool {
	return t.lostMembers(g) && g.hasReader(func(r Reader) bool { return r.late() || r.StandingSince != 0 })
}

// standsWhole reports whether work waits and no partition of the topic moves.
func (t *Tracker) standsWhole(g *Group, r Reader) bool {
	if r.StandingSince == 0 {
		return false
	}
	moved := t.look.Measured.Groups[g.now.Name].Readers.Get(r.Topic).Flow.ReadAt
	return 2*t.look.Now.Since(moved) >= t.look.Now.Since(r.StandingSince)
}

// stuck lets some partitions stand until they page, since a consumer with a backlog may read them in turn.
func (t *Tracker) stuck(g *Group) bool {
	return g.hasReader(func(r Reader) bool {
		f := r.Finding(alerts.CheckpointOverdue)
		return f.Level == alerts.Page && !f.Held || t.standsWhole(g, r)
	})
}

// broken tells a group that does not read what it could.
func (t *Tracker) broken(g *Group) bool { return g.hasOwnCause() || t.crashed(g) || t.stuck(g) }

// recovering reports whether a group does as it should once a cause has ended.
func (t *Tracker) recovering(g *Group) bool {
	return !t.broken(g) && !g.hasReader(func(r Reader) bool {
		return r.late() && r.Trend != alerts.CatchingUp && r.Trend != ""
	})
}

// follows tells the signals that a shared cause can bring about. Lost or skipped records always have their own alert.
func follows(s alerts.Signal) bool {
	return aboutLateness(s) || s == alerts.BrokerFault || s == alerts.RetentionNear || s == alerts.TransactionOpen ||
		s == alerts.TopicSilent || s == alerts.RebalanceStorm
}

// tell puts the shared cause in the group's verdicts. Those of a stall keep their own, which says more.
func (t *Tracker) tell(g *Group) {
	for _, r := range g.now.Readers {
		own := r.Diagnosis
		t.addBrokerFinding(g, r)
		switch c := g.Cause; {
		case c == nil || len(r.Findings) == 0 || c.Cause == alerts.CauseStalledTogether:
		case own.Cause == alerts.CauseCatchingUp && r.Finding(alerts.BrokerFault).Level == alerts.OK:
		case slices.ContainsFunc(r.Findings, func(f alerts.Finding) bool { return !follows(f.Signal) }) && own.Cause != "":
		default:
			r.Diagnosis = alerts.Diagnosis{Cause: c.Cause, Evidence: c.Evidence, NextStep: c.NextStep, Command: c.Command, Since: own.Since}
		}
	}
}

// cause returns the cause of an id at this look. The first group that needs it makes it.
func (t *Tracker) cause(id string, describe func() Cause) *Cause {
	if t.causes[id] == nil {
		c := describe()
		c.ID, t.causes[id] = id, &c
	}
	return t.causes[id]
}
