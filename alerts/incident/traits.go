package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// trait is something that groups can share.
type trait struct {
	kind   traitKind
	name   string
	broker int32
}

// The kinds are in the order of how much they say.
type traitKind int

const (
	sameLeader traitKind = iota // of all of its standing partitions
	sameCoordinator
	sameHost
	sameTopic
	sameLabel
	sameCluster
)

// cohort is the groups that stopped together, in the same way, and share a trait.
type cohort struct {
	trait
	crashed bool
}

// findSharedTraits gives a cause to the stalls that share a trait, where too many do for chance.
func (t *Tracker) findSharedTraits(together []*stall) {
	cohorts := map[cohort][]*stall{}
	for _, s := range together {
		for _, shared := range t.traitsOfStall(s) {
			cohorts[cohort{shared, s.crashed}] = append(cohorts[cohort{shared, s.crashed}], s)
		}
	}
	weight := func(c cohort) float64 {
		if c.kind == sameCluster {
			return alerts.MostOf * float64(len(cohorts[c]))
		}
		return float64(len(cohorts[c]))
	}
	for _, c := range slices.SortedFunc(maps.Keys(cohorts), func(a, b cohort) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.broker, b.broker))
	}) {
		if cause := t.causeOf(c.trait, cohorts[c], together); cause != nil {
			for _, s := range cohorts[c] {
				s.cause = cmp.Or(s.cause, cause)
			}
		}
	}
}

// causeOf returns nil unless the stalls are an incident.
func (t *Tracker) causeOf(shared trait, stalls, together []*stall) *Cause {
	free, joined := 0, (*Cause)(nil)
	for _, s := range stalls {
		if s.cause == nil {
			free++
		}
		if c := cmp.Or(s.cause, s.Cause); joined == nil && c != nil && (t.isOpen(c.ID) || c.ID == shared.id()) {
			joined = c
		}
	}
	if free == 0 || len(stalls) < alerts.TogetherFrom || !t.beyondChance(shared, stalls, len(together)) {
		return nil
	}
	if joined != nil && t.isOpen(joined.ID) {
		return joined
	}
	if in := find(t.Active, shared.id()); joined == nil && (free < alerts.TogetherFrom || shared.kind > sameCoordinator &&
		in != nil && in.State == Open && in.Since.Sub(stalls[0].began.Time()).Abs() > alerts.TogetherWithin) {
		return nil // the id may belong to an earlier stall, whose page would hide this one
	}
	return t.cause(shared.id(), func() Cause { return t.describeStall(shared, stalls) })
}

func (t *Tracker) beyondChance(shared trait, stalls []*stall, together int) bool {
	count, population := float64(len(stalls)), float64(t.population(shared))
	if shared.kind > sameCoordinator {
		return count >= min(alerts.TogetherShare*population, alerts.TogetherAlways)
	}
	first := stalls[0].now.Readers[0].Topic
	unrelated := slices.ContainsFunc(stalls, func(s *stall) bool { return s.now.Readers[0].Topic != first })
	restMoves := slices.ContainsFunc(t.look.Groups, func(s Summary) bool {
		return slices.ContainsFunc(s.Readers, func(r Reader) bool { return r.CommitRate > 0 && r.StandingSince == 0 })
	}) || slices.ContainsFunc(stalls, func(s *stall) bool { return !s.whole })
	return unrelated && restMoves && count >= alerts.MostOf*max(population, float64(together))
}

// traitsOfStall leaves only the leader to a group that still reads some partitions, and no broker to one that has crashed.
func (t *Tracker) traitsOfStall(s *stall) (traits []trait) {
	if s.whole {
		traits = t.traitsOf(s.now)
	}
	traits = slices.DeleteFunc(traits, func(shared trait) bool {
		return shared.kind == sameLeader || shared.kind == sameCoordinator && s.crashed
	})
	if s.crashed || len(t.look.Reading.Brokers) < 2 {
		return traits
	}
	leaders := map[int32]bool{}
	for _, r := range s.now.Readers {
		if r.StandingSince == 0 {
			continue
		}
		for i, p := range r.Unpacked() {
			if p.Window > 0 && 2*p.Overdue >= t.look.Now.Since(r.StandingSince) {
				leaders[t.look.Reading.Logs[r.Topic].Partitions[i].Leader] = true
			}
		}
	}
	for broker := range leaders {
		if len(leaders) == 1 {
			traits = append(traits, trait{kind: sameLeader, broker: broker})
		}
	}
	return traits
}

// traitsOf returns all that a group has, with the brokers that it depends on while it is at work.
func (t *Tracker) traitsOf(s *Summary) []trait {
	traits := []trait{{kind: sameCluster}}
	add := func(shared trait) {
		if !slices.Contains(traits, shared) {
			traits = append(traits, shared)
		}
	}
	if seen := t.look.Measured.Groups[s.Name]; seen != nil {
		for _, member := range seen.Membership.LastMembers() {
			if member.Host != "" {
				add(trait{kind: sameHost, name: strings.TrimPrefix(member.Host, "/")})
			}
		}
	}
	for _, r := range s.Readers {
		add(trait{kind: sameTopic, name: r.Topic})
		for name, value := range r.Routing.Labels {
			add(trait{kind: sameLabel, name: name + "=" + value})
		}
		if len(t.look.Reading.Brokers) < 2 || r.CommitRate <= 0 && r.StandingSince == 0 || r.madeUp() {
			continue
		}
		for _, p := range t.look.Reading.Logs[r.Topic].Partitions {
			add(trait{kind: sameLeader, broker: p.Leader})
		}
		if g, listed := lag.FindGroup(t.look.Reading.Groups, s.Name); listed && g.Coordinator != nil {
			add(trait{kind: sameCoordinator, broker: *g.Coordinator})
		}
	}
	return traits
}

// population is how many of the cluster's groups have a trait.
func (t *Tracker) population(shared trait) int {
	if t.populations == nil {
		t.populations = map[trait]int{}
		for _, s := range t.everyGroup() {
			for _, has := range t.traitsOf(&s) {
				t.populations[has]++
			}
		}
	}
	return t.populations[shared]
}

func (s trait) subject() string {
	switch s.kind {
	case sameLeader, sameCoordinator:
		return "broker " + strconv.Itoa(int(s.broker))
	case sameHost:
		return "host " + s.name
	case sameTopic:
		return "topic " + s.name
	case sameLabel:
		return "label " + s.name
	default:
		return "the cluster"
	}
}

func (s trait) id() string {
	if s.kind <= sameCoordinator {
		return brokerID(s.broker)
	}
	return string(alerts.CauseStalledTogether) + ":" + strings.ReplaceAll(strings.TrimPrefix(s.subject(), "the "), " ", ":")
}

func (t *Tracker) describeStall(shared trait, stalls []*stall) Cause {
	c := Cause{Subject: shared.subject()}
	c.Since = stalls[0].began.Time()
	at := c.Since.UTC().Format("15:04 UTC")
	if shared.kind <= sameCoordinator {
		what := map[traitKind]string{sameLeader: "the partitions that %s leads have", sameCoordinator: "the commits that %s coordinates have"}[shared.kind]
		c.Cause, c.Brokers = alerts.CauseSlowBroker, []int32{shared.broker}
		c.Evidence = fmt.Sprintf("In groups on several topics, "+what+" stood since %s, while the rest moves.", c.Subject, at)
		c.NextStep = fmt.Sprintf("Whoever runs the cluster should check the disks, network and request queues of %s.", c.Subject)
		return c
	}

	common := slices.DeleteFunc(t.traitsOf(stalls[0].now), func(s trait) bool { return s.kind <= sameCoordinator || s.kind == sameCluster })
	for i := 1; i < len(stalls) && len(common) > 0; i++ {
		others := t.traitsOf(stalls[i].now)
		common = slices.DeleteFunc(common, func(s trait) bool { return !slices.Contains(others, s) })
	}
	var names []string
	for _, s := range common {
		names = append(names, s.subject())
	}
	slices.Sort(names)
	c.Cause = alerts.CauseStalledTogether
	c.Evidence = fmt.Sprintf("The groups stopped at about %s, and share %s.", at, cmp.Or(list(names), "no host, topic or label"))
	c.NextStep = "Look for what changed for all of them then: a deployment, a host, a database or a credential."
	return c
}
