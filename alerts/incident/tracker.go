package incident

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// Memory is what a Tracker keeps between looks. Its exported fields are there for the state file.
type Memory struct {
	Watched  time.Duration
	LookedAt lag.Instant
	Groups   map[string]*Group // only those in trouble, now or lately
	Active   []Incident        // pending and open, by id
	History  []Incident        // closed, the oldest first
}

// Tracker follows the incidents of one cluster. The zero value is ready.
type Tracker struct {
	Memory

	// These belong to the look under way.
	look    *Look
	elapsed time.Duration
}

// Look is what the stages before found in one cycle.
type Look struct {
	Now      lag.Instant
	Interval time.Duration
	Book     *alerts.Rulebook

	// These are empty if the source could not be read.
	Reading  *lag.Reading
	Measured *lag.Memory
	Groups   []Summary

	// Unseen tells a group that could not be seen on a topic from one that is gone.
	Unseen       func(group, topic string) bool
	WholeHistory bool // no closed incident is forgotten
}

// Summary is one group at one look.
type Summary struct {
	*lag.Group
	Readers []Reader
}

// Reader is one group on one topic. Observe may add to its verdict.
type Reader struct {
	*lag.Progress
	*judge.Verdict
}

// Observe takes one look. Afterwards, Active and History are what to publish.
func (t *Tracker) Observe(look *Look) {
	t.look, t.elapsed = look, t.watchedSince(look)
	t.Watched += t.elapsed
	if t.Groups == nil {
		t.Groups = map[string]*Group{}
	}

	for i := range look.Groups {
		t.take(&look.Groups[i])
	}
	for name, g := range t.Groups {
		if t.advance(name, g); len(g.Topics) == 0 {
			delete(t.Groups, name)
		}
	}
	t.assemble()
	t.forget()
	t.look = nil
}

// watchedSince counts a gap between looks, or a step of the clock, as one interval.
func (t *Tracker) watchedSince(look *Look) time.Duration {
	if look.Reading == nil {
		return 0
	}
	last := t.LookedAt
	switch t.LookedAt = look.Now; {
	case last == 0:
		return 0
	case look.Now < last || look.Now.Since(last) > max(alerts.GapIntervals*look.Interval, alerts.GapFrom):
		return look.Interval
	}
	return look.Now.Since(last)
}

// take notes the summary of a group that is in trouble, or was.
func (t *Tracker) take(s *Summary) {
	g := t.Groups[s.Name]
	if g == nil {
		if !slices.ContainsFunc(s.Readers, func(r Reader) bool { return len(r.Findings) > 0 }) {
			return
		}
		g = new(Group)
		t.Groups[s.Name] = g
	}
	g.now = s
}

// Hit returns the trouble that a group has on a topic, or has lately had, or else nil. It is valid until the next look.
func (m *Memory) Hit(group, topic string) *Hit {
	if g := m.Groups[group]; g != nil {
		if tr := g.trouble(topic); tr != nil {
			return &tr.Hit
		}
	}
	return nil
}

// Paging returns the finding of a page at a learnt threshold, which is to be held until the group recovers.
func (m *Memory) Paging(group, topic string) (alerts.Finding, bool) {
	if h := m.Hit(group, topic); h != nil {
		for i := range h.Alerts {
			if a := &h.Alerts[i]; a.Firing == alerts.Page && a.Auto {
				return a.Finding, true
			}
		}
	}
	return alerts.Finding{}, false
}

// Pages reports whether a group has a page, pending or firing.
func (m *Memory) Pages(group string) bool {
	g := m.Groups[group]
	return g != nil && slices.ContainsFunc(g.Topics, func(tr Trouble) bool { return max(tr.found(), tr.Firing()) == alerts.Page })
}
