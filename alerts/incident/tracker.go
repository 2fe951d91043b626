package incident

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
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
	Learning bool // habits are on their way, so an alert at a learnt threshold stays pending

	pass
}

// pass holds what belongs to the look under way.
type pass struct {
	look    *Look
	elapsed time.Duration
	seen    []*Group // those in trouble that the look has, in its order
	faults  faults

	// These are filled as they are needed.
	causes          map[string]*Cause // by id
	outages         map[int32]*Cause  // by broker
	counts          map[string]int    // of groups, by incident
	readers, unwell map[string]int    // counts of groups, by topic
	populations     map[trait]int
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
	Sharded      bool // other exporters have other groups of the cluster
	WholeHistory bool // no closed incident is forgotten

	starved []Hit // as FollowPipelines finds them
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
	t.pass = pass{look: look, elapsed: t.watchedSince(look), causes: map[string]*Cause{}, outages: map[int32]*Cause{}, counts: map[string]int{}}
	t.Watched += t.elapsed
	if t.Groups == nil {
		t.Groups = map[string]*Group{}
	}
	if look.Reading != nil {
		t.faults = findFaults(look.Reading)
	}

	for i := range look.Groups {
		t.take(&look.Groups[i])
	}
	t.explain()
	for _, g := range t.seen {
		g.WasLate = g.hasReader(func(r Reader) bool { return !r.Recovered })
		t.tell(g)
	}
	for name, g := range t.Groups {
		gone := g.now == nil && !look.Unseen(name, "")
		if t.advance(name, g); len(g.Topics) == 0 && (gone || !g.WasLate && g.Cause == nil) {
			delete(t.Groups, name)
		}
	}
	t.assemble()
	t.forget()
	t.pass = pass{}
}

// everyGroup adds the healthy groups that an abridged history leaves out of a look, for whoever counts groups.
func (t *Tracker) everyGroup() []Summary {
	all := slices.Clip(t.look.Groups)
	if !t.look.Reading.Abridged {
		return all
	}
	for name, seen := range t.look.Measured.Groups {
		if _, listed := lag.FindGroup(t.look.Reading.Groups, name); listed {
			continue
		}
		s := Summary{Group: &lag.Group{Name: name}}
		for topic := range seen.Readers.All() {
			s.Readers = append(s.Readers, Reader{&lag.Progress{Topic: topic}, &judge.Verdict{Limits: new(signal.Limits), Recovered: true, Routing: t.look.Book.Group(name).Routing}})
		}
		all = append(all, s)
	}
	return all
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
	case look.Now < last || look.Now.Since(last) > lag.LongestWatched(look.Interval):
		return look.Interval
	}
	return look.Now.Since(last)
}

// take notes the summary of a group that is in trouble, or was.
func (t *Tracker) take(s *Summary) {
	if len(s.Readers) == 0 {
		return
	}
	g, fault := t.Groups[s.Name], t.markFaults(s)
	if g == nil {
		if fault == nil && !slices.ContainsFunc(s.Readers, Reader.unwell) {
			return
		}
		g = new(Group)
		t.Groups[s.Name] = g
	}
	g.now, g.fault, g.setApart, t.seen = s, fault, false, append(t.seen, g)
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
