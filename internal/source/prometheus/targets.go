package prometheus

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prometheus/common/model"
)

// keptTargets bounds what a cluster remembers of pods that have come and gone.
const keptTargets = 500

// scraped is what one target has in one slice.
type scraped struct {
	*target
	series  []*found
	first   model.Time
	hasEnds bool
}

// add sorts the series of a slice into clusters. No list of label names decides which targets are
// one cluster, since users add and change labels at will. Their offsets do, and then their likeness.
func (h *History) add(series []found) {
	targets := map[*target]*scraped{}
	for i := range series {
		f := &series[i]
		t := targets[f.target]
		if t == nil {
			t = &scraped{target: f.target, first: model.Latest}
			targets[f.target] = t
		}
		if t.series = append(t.series, f); len(f.samples) > 0 && f.valid {
			t.first, t.hasEnds = min(t.first, f.samples[0].at), t.hasEnds || f.figure == end || f.figure == writtenTotal
			h.found[f.figure] = true
		}
	}
	// Targets with ends go first, since the others need a cluster to join.
	for _, t := range slices.SortedFunc(maps.Values(targets), func(a, b *scraped) int {
		return cmp.Or(cmp.Compare(oneIf(b.hasEnds), oneIf(a.hasEnds)), cmp.Compare(a.first, b.first), cmp.Compare(a.key, b.key))
	}) {
		c := h.byTarget[t.key]
		if c == nil {
			c = h.clusterOf(t)
		}
		for _, f := range t.series {
			if c != nil {
				c.add(f)
			} else if f.group != "" && h.Clusters[0].Groups(f.group) {
				h.unplaced[f.group] = true
			}
		}
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// clusterOf finds the cluster of a new target, or adds one. It returns nil if two are as likely.
func (h *History) clusterOf(t *scraped) *Cluster {
	var best *Cluster
	bestMatch, tie := match{}, false
	for _, c := range h.Clusters {
		m, possible := c.match(t)
		if !possible {
			continue
		}
		if order := slices.Compare(m[:], bestMatch[:]); best == nil || order > 0 {
			best, bestMatch, tie = c, m, false
		} else if order == 0 {
			tie = true
		}
	}
	if tie && !t.hasEnds {
		return nil
	}
	if best == nil || (tie && bestMatch[0] == 0) {
		best = &Cluster{}
		h.Clusters = append(h.Clusters, best)
	}
	h.byTarget[t.key] = best
	if best.targets = append(best.targets, t.target); t.declared != "" && best.targets[0].declared == "" {
		best.targets[0], best.targets[len(best.targets)-1] = t.target, best.targets[0]
	}
	if len(best.targets) > keptTargets {
		delete(h.byTarget, best.targets[1].key)
		best.targets = slices.Delete(best.targets, 1, 2)
	}
	h.nameClusters()
	return best
}

// match is how well a target goes with a cluster: whether their offsets agree, and then how alike their labels are.
type match [2]int

func (c *Cluster) match(t *scraped) (m match, possible bool) {
	declared := c.targets[0].declared
	if declared != "" && t.declared != "" && declared != t.declared {
		return m, false
	}
	var e evidence
	for _, f := range t.series {
		if n := len(f.samples); f.valid && n > 0 && f.figure.isOffset() {
			e.weigh(c, f.seriesID, f.samples[0])
			e.weigh(c, f.seriesID, f.samples[n/2])
			e.weigh(c, f.seriesID, f.samples[n-1])
		}
	}
	related := t.declared != "" && t.declared == declared
	m[1] = -len(t.labels)
	for _, own := range c.targets {
		equal, unequal := t.compare(own)
		m[1] = max(m[1], equal-unequal)
		// Prometheus itself names a target by these two labels.
		related = related || unequal == 0 || (t.get("instance") != "" && t.get("instance") == own.get("instance") && t.get("job") == own.get("job"))
	}
	if e.compared == 0 && !related && !t.hasEnds {
		// One exporter may have the groups and another the topics. Most commits are close to their ends.
		for _, f := range t.series {
			if f.valid && len(f.samples) > 0 && f.figure == commit {
				e.weigh(c, seriesID{end, "", f.topic, f.partition}, f.samples[len(f.samples)/2])
			}
		}
	}
	m[0] = oneIf(e.agrees())
	return m, e.agrees() || (e.compared == 0 && related)
}

// evidence counts the offsets that fit a cluster's.
type evidence struct{ compared, fitting int }

func (e *evidence) weigh(c *Cluster, id seriesID, offset sample) {
	if s := c.offset(id); s != nil && offset.value > 0 {
		fits, known := s.fits(id.figure, offset)
		e.compared, e.fitting = e.compared+oneIf(known), e.fitting+oneIf(known && fits)
	}
}

// agrees allows for a few rewinds, and topics that were created anew.
func (e *evidence) agrees() bool { return e.compared > 0 && 3*e.fitting >= 2*e.compared }

// nameClusters calls each by its declared name, or else its job. Namesakes get the labels that tell them apart too.
func (h *History) nameClusters() {
	short := func(c *Cluster) string {
		t := c.targets[0]
		return cmp.Or(t.declared, describe(slices.DeleteFunc(slices.Clone(t.labels), func(l label) bool { return l.name != "job" })))
	}
	for _, c := range h.Clusters {
		name, own := short(c), c.targets[0]
		apart := slices.DeleteFunc(slices.Clone(own.labels), func(l label) bool {
			return !slices.ContainsFunc(h.Clusters, func(other *Cluster) bool { return short(other) == name && other.targets[0].get(l.name) != l.value })
		})
		if c.Declared = own.declared != "" && len(apart) == 0; len(apart) > 0 {
			name += "," + describe(apart)
		}
		if name != c.Name {
			c.Scope = h.options.Scope(name)
		}
	}
}
