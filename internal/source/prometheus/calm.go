package prometheus

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// Most groups keep up most of the time. Checking that takes nanoseconds, and judging a group
// takes microseconds. So most readings leave out the groups that are calm now and in the looks to come.

const (
	// CalmDelay is how much a calm group may trail the end by.
	CalmDelay = time.Minute
	calmAfter = 30 * time.Minute // so that its pace and cadence are learnt anew after any trouble

	// A whole reading comes after so many looks, within these bounds. They divide the hour, by which rates are learnt.
	looksInStride                 = 15
	shortestStride, longestStride = 15 * time.Minute, time.Hour
)

// leadIn is how long before its trouble a group is shown, so that its pace is known by then.
func (l Look) leadIn() time.Duration { return 2 * l.LongestHole() }

func (l Look) stride() time.Duration {
	if looksInStride*l.Step > shortestStride {
		return longestStride
	}
	return shortestStride
}

// inNewStride reports whether a stride begins after one time, and by another.
func (l Look) inNewStride(before, at model.Time) bool {
	stride := model.Time(l.stride().Milliseconds())
	return before/stride != at/stride
}

type span struct{ from, to model.Time }

// findUnrest notes when each group must be shown, going by the samples that have been read since its last call.
func (c *Cluster) findUnrest() {
	for _, group := range c.byName {
		search := unrestSearch{Look: c.latest, after: c.searched, spans: group.unrest, lagLimit: c.CalmBelow(group.name)}
		for _, r := range group.readers {
			search.reader(r)
		}
		slices.SortFunc(search.spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
		group.unrest = search.spans
	}
	c.searched = c.latest.At
}

// unrestSearch goes through one group's samples between after and its look.
type unrestSearch struct {
	Look
	after    model.Time
	lagLimit int64
	spans    []span
}

func (u *unrestSearch) reader(r *readerSeries) {
	for p := range r.commits {
		var ends series
		if p < len(r.topic.ends) {
			ends = r.topic.ends[p]
		}
		u.series(&r.commits[p], &ends)
	}
	u.series(&r.waiting, &r.progress)
	for _, st := range r.overdue.streams {
		for _, s := range st.pending {
			if s.value > int64(CalmDelay.Seconds()) {
				u.mark(s.at)
			}
		}
	}
}

// series marks where a commit, or a count of waiting records, begins, has a hole, ends or is behind. pace is what rises beside it.
func (u *unrestSearch) series(own, pace *series) {
	hole := model.Time(u.LongestHole().Milliseconds())
	for _, st := range own.streams {
		var earlier, now sample
		ahead, last := pace.beside(st), st.last.at
		for _, s := range st.pending {
			if s.at > u.At {
				break
			}
			for ; len(ahead) > 0 && ahead[0].at <= s.at; ahead = ahead[1:] {
				earlier, now = now, ahead[0]
			}
			if s.at > u.after && (s.at-last > hole || s.at-earlier.at > hole || !u.calm(st.figure, s, earlier, now)) {
				u.mark(s.at)
			}
			if s.at-last > hole {
				u.mark(last)
			}
			last = s.at
		}
		if u.At-last > hole {
			u.mark(last)
		}
	}
}

// calm reports whether less waits than the pace gets through in CalmDelay.
func (u *unrestSearch) calm(f figure, s, earlier, now sample) bool {
	behind, grown := s.value, now.value-earlier.value
	if f == commit {
		if s.value < 0 {
			return grown == 0 && u.lagLimit == math.MaxInt64
		}
		behind = max(now.value-s.value, s.value-now.value)
	}
	return behind < u.lagLimit && float64(behind)*float64(now.at-earlier.at) <= float64(grown)*float64(CalmDelay.Milliseconds())
}

func (u *unrestSearch) mark(at model.Time) {
	from, to := at.Add(-u.leadIn()), at.Add(max(calmAfter, u.leadIn()))
	if n := len(u.spans); n > 0 && u.spans[n-1].from <= to && from <= u.spans[n-1].to {
		u.spans[n-1] = span{min(from, u.spans[n-1].from), max(to, u.spans[n-1].to)}
	} else {
		u.spans = append(u.spans, span{from, to})
	}
}

// beside returns the samples to come that go best with another series' stream: those of its target, and then the most.
func (s *series) beside(other *stream) []sample {
	if len(s.streams) == 0 {
		return nil
	}
	return slices.MaxFunc(s.streams, func(a, b *stream) int {
		return cmp.Or(cmp.Compare(oneIf(a.target == other.target), oneIf(b.target == other.target)), cmp.Compare(len(a.pending), len(b.pending)))
	}).pending
}

// choose decides what the current look shows. A topic is shown a little before its readers, since its ends date what waits.
func (c *Cluster) choose(whole bool) {
	soon := c.At.Add(CalmDelay + c.Step)
	wholeSoon := whole || c.inNewStride(c.At, soon)
	c.abridged, c.shownGroups, c.shownTopics = false, c.shownGroups[:0], c.shownTopics[:0]
	for _, group := range c.byName {
		for len(group.unrest) > 0 && group.unrest[0].to < c.At {
			group.unrest = group.unrest[1:]
		}
		next := model.Latest
		if len(group.unrest) > 0 {
			next = group.unrest[0].from
		}
		group.wasLeftOut = group.leftOut
		if group.leftOut = !whole && next > c.At && (group.leftOut || !c.InTrouble(group.name)); group.leftOut {
			c.abridged = true
		} else {
			c.shownGroups = append(c.shownGroups, group)
		}
		for i := 0; !wholeSoon && (!group.leftOut || next <= soon) && i < len(group.readers); i++ {
			c.showTopic(group.readers[i].topic)
		}
	}
	if wholeSoon || !c.abridged {
		for _, topic := range c.topics {
			c.showTopic(topic)
		}
	}
}

func (c *Cluster) showTopic(t *topicSeries) {
	if t.shownAt != c.At {
		t.wasLeftOut = t.shownAt != c.before && t.shownAt >= c.resumed
		t.shownAt, c.shownTopics = c.At, append(c.shownTopics, t)
	}
}
