package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// Place is a topic in a cluster.
type Place struct{ Cluster, Topic string }

// Stage is one group on one topic that it reads.
type Stage struct {
	Place
	Group    string
	WritesTo []Place
	Delay    time.Duration // Unknown while it is unmeasured
	AtFault  bool          // a finding of its own holds its work up
	Leftover bool          // it is long dead or was replaced, and counts only where no other stage writes a topic

	// Follow sets the rest.
	Fed       bool          // another stage writes its topic
	EndToEnd  time.Duration // its delay plus the worst before it; Unknown if a stage on the way is unmeasured
	StarvedBy *Stage        // the earlier stage at fault that is furthest behind, if any

	worstBefore *Stage  // StarvedBy, or else the earlier stage that is furthest behind
	reader      *Reader // while its look is under way
}

// Pipelines holds the stages that write a topic, and those that read one that is written. It is never changed.
type Pipelines struct {
	Stages           []Stage
	writers, readers map[Place][]*Stage
}

// Follow joins stages by their topics, and adds up the delays along the way. It keeps the slice.
func Follow(stages []Stage) *Pipelines {
	p := &Pipelines{Stages: stages, writers: map[Place][]*Stage{}, readers: map[Place][]*Stage{}}
	type use struct {
		Place
		cluster, group string
	}
	reads, writes := map[use]bool{}, map[use]bool{}
	for _, s := range stages {
		reads[use{s.Place, s.Cluster, s.Group}] = true
		for _, to := range s.WritesTo {
			writes[use{to, s.Cluster, s.Group}] = true
		}
	}
	for i := range stages {
		s := &stages[i]
		p.readers[s.Place] = append(p.readers[s.Place], s)
		for _, to := range s.WritesTo {
			// Nothing tells in which order a group passes records through topics of its own, as Streams does.
			if to == s.Place || !writes[use{s.Place, s.Cluster, s.Group}] || !reads[use{to, s.Cluster, s.Group}] {
				p.writers[to] = append(p.writers[to], s)
			}
		}
	}

	for topic, writers := range p.writers {
		if slices.ContainsFunc(writers, func(s *Stage) bool { return !s.Leftover }) {
			p.writers[topic] = slices.DeleteFunc(writers, func(s *Stage) bool { return s.Leftover })
		}
	}

	w := walk{writers: p.writers, settled: map[Place]lateness{}}
	for i := range stages {
		s := &stages[i]
		w.topics, w.stages = map[Place]lateness{}, map[*Stage]lateness{s: {}}
		in := w.into(s.Place)
		s.Fed, s.EndToEnd, s.worstBefore, s.StarvedBy = in.worst != nil, in.after(s).delay, in.worst, nil
		if s.Fed && in.worst.AtFault {
			s.StarvedBy = in.worst
		}
	}
	return p
}

// lateness is how late records are by the time that they reach a topic.
type lateness struct {
	delay time.Duration
	worst *Stage // nil if no stage writes the topic
}

func (l lateness) after(s *Stage) lateness {
	return lateness{time.Duration(lag.Sum(int64(l.delay), int64(s.Delay))), worse(l.worst, s)}
}

func (l lateness) merge(other lateness) lateness {
	out := lateness{max(l.delay, other.delay), worse(l.worst, other.worst)}
	if l.delay == lag.Unknown || other.delay == lag.Unknown {
		out.delay = lag.Unknown
	}
	return out
}

// worse picks the stage that is at fault, or else the one that is further behind. Either may be nil.
func worse(a, b *Stage) *Stage {
	switch {
	case a == nil || b == nil:
		return cmp.Or(a, b)
	case b.AtFault && !a.AtFault, b.AtFault == a.AtFault && b.Delay > a.Delay:
		return b
	}
	return a
}

// walk goes upstream from one stage at a time. It counts no stage twice, so a loop adds its delays once.
type walk struct {
	writers map[Place][]*Stage
	settled map[Place]lateness // topics with no loop before them, which are the same from any stage
	repeats int                // how often it has come back to something

	// What this walk has reached. Those on its present path hold the zero value.
	topics map[Place]lateness
	stages map[*Stage]lateness
}

func (w *walk) into(topic Place) lateness {
	if l, ok := w.settled[topic]; ok {
		return l
	}
	l, reached := w.topics[topic]
	if reached {
		w.repeats++
		return l
	}
	repeats := w.repeats
	w.topics[topic] = l
	for _, writer := range w.writers[topic] {
		l = l.merge(w.through(writer))
	}
	if w.topics[topic] = l; w.repeats == repeats {
		w.settled[topic] = l
	}
	return l
}

func (w *walk) through(s *Stage) lateness {
	l, reached := w.stages[s]
	if reached {
		w.repeats++
		return l
	}
	w.stages[s] = l
	w.stages[s] = w.into(s.Place).after(s)
	return w.stages[s]
}

// Hop is a stage as seen from one group.
type Hop struct {
	*Stage
	Step int // how many stages it lies after the group; negative before it
}

// Chain returns the stages that feed a group, its own, and those that it feeds, in the order of flow.
// It is nil for a group that is in no chain, and so on nil Pipelines.
func (p *Pipelines) Chain(cluster, group string) (hops []Hop) {
	if p == nil {
		return nil
	}
	seen := map[*Stage]bool{}
	add := func(stages []*Stage, step int) {
		for _, s := range stages {
			if !seen[s] {
				seen[s], hops = true, append(hops, Hop{s, step})
			}
		}
	}
	for i := range p.Stages {
		if s := &p.Stages[i]; s.Cluster == cluster && s.Group == group {
			add([]*Stage{s}, 0)
		}
	}
	for i := 0; i < len(hops); i++ { //nolint:intrange // hops grows meanwhile
		hop := hops[i]
		for j := 0; hop.Step >= 0 && j < len(hop.WritesTo); j++ {
			add(p.readers[hop.WritesTo[j]], hop.Step+1)
		}
		if hop.Step <= 0 {
			add(p.writers[hop.Place], hop.Step-1)
		}
	}
	slices.SortFunc(hops, func(a, b Hop) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), strings.Compare(a.Group, b.Group), strings.Compare(a.Topic, b.Topic))
	})
	return hops
}
