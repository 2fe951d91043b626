package incident

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// Surroundings is what a look lacks of its pipelines.
type Surroundings struct {
	Cluster    string   // the look's own
	Unmeasured []string // its groups that were left out
	Peers      []Stage  // those of other clusters, which MirrorMaker may join to it
}

// FollowPipelines adds to the verdicts of a look what follows from the stages before and after each.
// Call it before Observe. It returns nil if no group is known to write a topic.
func (t *Tracker) FollowPipelines(look *Look, around Surroundings) *Pipelines {
	stages := around.writers(look)
	if slices.ContainsFunc(stages, Stage.crosses) || slices.ContainsFunc(around.Peers, Stage.crosses) {
		stages = append(stages, around.Peers...)
	}
	if len(stages) == 0 {
		return nil
	}
	p := Follow(append(stages, around.lastStages(look, stages)...))

	starved := map[*Stage][]string{}
	for i := range p.Stages {
		s := &p.Stages[i]
		if s.reader != nil && s.Fed {
			t.judgeEndToEnd(s)
			look.noteStarved(s)
		}
		if s.StarvedBy != nil && !s.AtFault && s.Group != s.StarvedBy.Group {
			starved[s.StarvedBy] = append(starved[s.StarvedBy], s.Group)
		}
	}
	for i := range p.Stages {
		s := &p.Stages[i]
		if groups := starved[s]; s.reader != nil && groups != nil {
			slices.Sort(groups)
			s.reader.Diagnosis.Evidence += " " + cause.Starving(slices.Compact(groups))
		}
		s.reader = nil // it belongs to the look
	}
	return p
}

func (s Stage) crosses() bool {
	return slices.ContainsFunc(s.WritesTo, func(to Place) bool { return to.Cluster != s.Cluster })
}

// writers returns the look's stages that write a topic.
func (a *Surroundings) writers(look *Look) (stages []Stage) {
	for i := range look.Groups {
		g := &look.Groups[i]
		for j := range g.Readers {
			r := &g.Readers[j]
			if to := a.outputs(r.Topic, g.Outputs, r.Rules); to != nil && !r.MovedOn && !r.madeUp() {
				stages = append(stages, a.stage(g, r, to))
			}
		}
	}
	for _, name := range a.Unmeasured {
		if g := look.Measured.Groups[name]; g != nil {
			for topic := range g.Readers.All() {
				if to := a.outputs(topic, g.Outputs, look.Book.Rules(name, topic)); to != nil {
					stages = append(stages, Stage{Place: Place{a.Cluster, topic}, Group: name, WritesTo: to, Delay: lag.Unknown})
				}
			}
		}
	}
	return stages
}

// lastStages returns the look's stages that read a topic that is written, and write none.
func (a *Surroundings) lastStages(look *Look, writers []Stage) (stages []Stage) {
	written, taken := map[Place]bool{}, map[*Reader]bool{}
	for _, s := range writers {
		taken[s.reader] = true
		for _, to := range s.WritesTo {
			written[to] = true
		}
	}
	for i := range look.Groups {
		g := &look.Groups[i]
		for j := range g.Readers {
			if r := &g.Readers[j]; written[Place{a.Cluster, r.Topic}] && !taken[r] && !r.MovedOn {
				stages = append(stages, a.stage(g, r, nil))
			}
		}
	}
	return stages
}

// outputs returns the topics that a group feeds from one that it reads: those that were found, and those declared.
func (a *Surroundings) outputs(topic string, found []lag.KnownOutput, rules *alerts.Rules) (to []Place) {
	for _, o := range found {
		if o.From == "" || o.From == topic {
			if to = append(to, Place{o.Cluster, o.Topic}); o.Cluster == "" {
				to[len(to)-1].Cluster = a.Cluster
			}
		}
	}
	for _, declared := range rules.WritesTo {
		if place := (Place{a.Cluster, declared}); !slices.Contains(to, place) {
			to = append(to, place)
		}
	}
	return to
}

func (a *Surroundings) stage(g *Summary, r *Reader, to []Place) Stage {
	s := Stage{Place: Place{a.Cluster, r.Topic}, Group: g.Name, WritesTo: to, Delay: r.Delay, reader: r}
	if !r.Complete() {
		s.Delay = lag.Unknown
	} else if s.Delay == lag.Unknown && (r.LeastDelay > 0 || r.Trend != "") {
		s.Delay = r.LeastDelay // or a stage that hung before lagwatch started would starve nobody
	}
	s.AtFault = !r.Recovered && r.late()
	s.Leftover = g.Members <= 0 && r.Limits.Ceiling < r.Rules.Ceiling()
	return s
}

// judgeEndToEnd leaves its own diagnosis to a stage that has a fault of its own.
func (t *Tracker) judgeEndToEnd(s *Stage) {
	r := s.reader
	r.EndToEnd = new(s.EndToEnd)
	ownFault := slices.ContainsFunc(r.Findings, func(f alerts.Finding) bool { return !followsUpstream(f.Signal) })

	late := signal.EndToEnd(s.EndToEnd, r.Rules, r.Limits.Ceiling)
	if hit := t.Hit(s.Group, s.Topic); s.EndToEnd == lag.Unknown && hit != nil {
		if a := hit.Alert(alerts.EndToEnd); a != nil && a.Found != alerts.OK { // blindness ends no alert
			late = signal.EndToEnd(time.Duration(a.Measured), r.Rules, r.Limits.Ceiling)
		}
	}
	if late.Level != alerts.OK {
		r.Add(late)
	}

	switch before := s.worstBefore; {
	case ownFault:
	case s.StarvedBy != nil, late.Level != alerts.OK && (s.EndToEnd == lag.Unknown || before.Delay > s.Delay):
		if r.Diagnosis = cause.Upstream(before.Group, before.Topic, before.Delay); before.Cluster == s.Cluster {
			r.StarvedBy = before.Group
		}
	case late.Level != alerts.OK:
		r.Diagnosis = cause.SlowestStage(s.Delay)
	}
}

// Own returns the stages of one cluster, for its peers.
func (p *Pipelines) Own(cluster string) (stages []Stage) {
	for i := 0; p != nil && i < len(p.Stages); i++ {
		if p.Stages[i].Cluster == cluster {
			stages = append(stages, p.Stages[i])
		}
	}
	return stages
}
