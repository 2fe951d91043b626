package collector

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
)

const defaultDetailBudget = 20_000

// detail is how many of its series a group has on a topic.
type detail uint8

const (
	everySeries detail = iota
	noPartitions
	fewSeries // what the alerts and the overview dashboard need of a healthy group
)

func (s *Settings) seriesPerPartition() int {
	if s.PartitionOwners {
		return len(partitionGauges) + 1
	}
	return len(partitionGauges)
}

// chooseDetail spends the budget first on what the settings ask for, then on pages, warnings,
// and what lately had one. Among equals it goes by name, so that the choice is stable.
func (c *cycle) chooseDetail(s *Snapshot) {
	type candidate struct {
		topic *GroupTopic
		claim int
	}
	var candidates []candidate
	for i := range s.Groups {
		for j := range s.Groups[i].Topics {
			t := &s.Groups[i].Topics[j]
			if c.settings.Granularity == ByTopic {
				t.detail = noPartitions
			}
			if c.settings.Granularity != Automatic {
				continue
			}
			switch {
			case t.Rules.Detail:
				candidates = append(candidates, candidate{t, 3})
			case t.Level() != alerts.OK || c.incidents.Hit(s.Groups[i].Name, t.Topic) != nil:
				candidates = append(candidates, candidate{t, int(t.Level())})
			default:
				t.detail = fewSeries
			}
		}
	}

	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.claim, a.claim) })
	budget := cmp.Or(c.settings.DetailBudget, defaultDetailBudget)
	for _, candidate := range candidates {
		t := candidate.topic
		if cost := len(exceptionGauges) + len(detailGauges) + t.PartitionCount()*(c.settings.seriesPerPartition()+len(logGauges)); cost <= budget {
			budget -= cost
		} else {
			t.detail = fewSeries
			s.overDetailBudget++
		}
	}
}

// detailed reports whether the group has more than a few series on some topic, or has no topic.
func (g *Group) detailed() bool {
	return len(g.Topics) == 0 || slices.ContainsFunc(g.Topics, func(t GroupTopic) bool { return t.detail != fewSeries })
}
