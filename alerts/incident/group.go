package incident

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Group is what is kept of a group in trouble.
type Group struct {
	Topics  []Trouble // by name
	WasLate bool      // it had not recovered at the last look

	Cause *Cause        // nil unless it is under a shared cause, or recovers from one
	Apart time.Duration // for how long that cause has not accounted for it

	// These belong to the look under way.
	now      *Summary // nil if that lacks the group
	fault    *fault
	setApart bool // it has left its cause for a fault of its own
}

// Trouble is what is kept of a group on one topic, until alerts.TroubleRemembered after its last alert.
type Trouble struct {
	Hit
	Quiet time.Duration // for how long it has had no alert

	wordsAge time.Duration
}

func (g *Group) trouble(topic string) *Trouble {
	if i, found := g.search(topic); found {
		return &g.Topics[i]
	}
	return nil
}

func (g *Group) search(topic string) (int, bool) {
	return slices.BinarySearchFunc(g.Topics, topic, func(tr Trouble, topic string) int { return cmp.Compare(tr.Topic, topic) })
}

// reader returns the group on a topic at the look under way, or nil.
func (g *Group) reader(topic string) *Reader {
	if g.now == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(g.now.Readers, topic, func(r Reader, topic string) int { return cmp.Compare(r.Topic, topic) })
	if !found {
		return nil
	}
	return &g.now.Readers[i]
}

// advance moves each of a group's alerts on by one look.
func (t *Tracker) advance(name string, g *Group) {
	for i := 0; g.now != nil && i < len(g.now.Readers); i++ {
		r := &g.now.Readers[i]
		if at, found := g.search(r.Topic); !found && len(r.Findings) > 0 {
			g.Topics = slices.Insert(g.Topics, at, Trouble{Hit: Hit{Group: name, Topic: r.Topic, WorstDelay: lag.Unknown}})
		}
	}
	kept := g.Topics[:0]
	for i := range g.Topics {
		tr := &g.Topics[i]
		switch r := g.reader(tr.Topic); {
		case t.look.Unseen(name, tr.Topic) && (r == nil || !r.madeUp()):
			tr.Alerts = slices.Clone(tr.Alerts)
			tr.limit(t.look.Book.Ceiling(name, tr.Topic))
		case r == nil:
			continue // it was deleted
		default:
			tr.advance(r, g.Cause, t.elapsed, t.Learning)
		}
		if tr.Quiet = prolong(tr.Quiet, len(tr.Alerts) == 0, t.elapsed); tr.Quiet < alerts.TroubleRemembered {
			kept = append(kept, *tr)
		}
	}
	g.Topics, g.now, g.fault = kept, nil, nil
}

// madeUp tells a reader that stands in for a group with no measurement.
func (r *Reader) madeUp() bool { return r.PartitionCount() == 0 }

func (tr *Trouble) advance(r *Reader, shared *Cause, elapsed time.Duration, learning bool) {
	before := tr.Alerts // which published incidents share
	if len(before) == 0 {
		tr.Level, tr.WorstDelay = alerts.OK, lag.Unknown
	}
	tr.Alerts = slices.Clone(before)
	for _, f := range r.Findings {
		if tr.Alert(f.Signal) == nil && (f.Signal != alerts.BrokerFault || shared != nil && shared.Brokers != nil) {
			tr.Alerts = append(tr.Alerts, Alert{Finding: f})
		}
	}
	for i := range tr.Alerts {
		a := &tr.Alerts[i]
		a.advance(r.Finding(a.Signal), r.Complete(), elapsed)
		// An alert that has been sent as the group's own stays so, at that level.
		a.Shared = shared != nil && follows(a.Signal) && (a.Shared || a.Firing < a.Found)
		if r.Complete() || a.Found >= a.Firing {
			a.decide(r.Rules, tr.covered(a, r), learning)
		}
	}
	for i := range tr.Alerts { // an alert that has just ended may have spoken for one before it, or the reverse
		if a := &tr.Alerts[i]; a.Found >= a.Firing {
			a.decide(r.Rules, tr.covered(a, r), learning)
		}
	}
	tr.limit(r.Limits.Ceiling)

	tr.Routing, tr.Level, tr.WorstDelay = r.Routing, max(tr.Level, tr.Firing()), max(tr.WorstDelay, r.Delay, r.MaxOverdue)
	alike := func(a, b Alert) bool {
		return a.Signal == b.Signal && a.Found == b.Found && a.Firing == b.Firing && a.Held == b.Held
	}
	d := &r.Diagnosis
	if tr.wordsAge += elapsed; len(r.Findings) > 0 &&
		(tr.wordsAge >= alerts.WordsKept || d.Cause != tr.Diagnosis.Cause || d.Command != tr.Diagnosis.Command || !slices.EqualFunc(before, tr.Alerts, alike)) {
		tr.word(r)
	}
}

// covered is the level at which another alert already says that the group is late. One at a learnt
// threshold adds nothing to that; a number that the user set always has its own alert.
func (tr *Trouble) covered(a *Alert, r *Reader) (level alerts.Level) {
	if tr.Level == alerts.Page && r.Trend == alerts.CatchingUp && aboutLateness(a.Signal) {
		level = alerts.Warn // no warning follows a page on the way to recovery
	}
	for i := range tr.Alerts {
		if other := &tr.Alerts[i]; a.Auto && other != a && aboutLateness(a.Signal) && aboutLateness(other.Signal) {
			level = max(level, other.Firing)
		}
	}
	return level
}

func (tr *Trouble) limit(ceiling alerts.Level) {
	for i := range tr.Alerts {
		tr.Alerts[i].limit(ceiling)
	}
	tr.Alerts = slices.DeleteFunc(tr.Alerts, func(a Alert) bool { return a.over() })
	tr.Muted = ceiling < alerts.Page
}

// word renews the words of each alert that is not settling.
func (tr *Trouble) word(r *Reader) {
	d := &r.Diagnosis
	tr.Diagnosis, tr.StarvedBy, tr.Advice, tr.wordsAge = *d, r.StarvedBy, advice(d), 0
	who := fmt.Sprintf("Group %q", tr.Group)
	if tr.Topic != "" {
		who += " on " + tr.Topic
	}
	for i := range tr.Alerts {
		a := &tr.Alerts[i]
		if a.Found < a.Firing {
			continue
		}
		a.ThresholdText, a.Basis = a.Finding.ThresholdText(), r.Limits.BasisAt(a.Signal, a.Level)
		learnt := ""
		if a.Basis != "" && a.ThresholdText != "" {
			a.ThresholdText += ", learnt from " + a.Basis
			learnt = " Learnt from " + a.Basis + "."
		}
		a.Summary = clip(who + ": " + a.String() + "." + learnt + " Cause: " + string(d.Cause) + ".")
	}
}
