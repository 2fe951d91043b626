package report

import (
	"cmp"
	"slices"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/collector"
)

// groupHarm is the worst among the topics that give the group its verdict.
func groupHarm(g *collector.Group) judge.Harm {
	worst, level := judge.CatchingUp, g.Level()
	if len(g.Topics) == 0 {
		return judge.OtherHarm
	}
	for i := range g.Topics {
		if t := &g.Topics[i]; t.Level() == level {
			worst = min(worst, t.Harm())
		}
	}
	return worst
}

// sortTopics puts the worst first. But a consumer that hangs on one topic soon holds up
// its others, so among topics that have stopped, the one that stopped first leads.
func sortTopics(topics []Topic) {
	slices.SortStableFunc(topics, func(a, b Topic) int {
		if order := worseFirst(a.Verdict, b.Verdict); order != 0 || a.Verdict == OK {
			return cmp.Or(order, cmp.Compare(b.Cause, a.Cause)) // one that is ok has a cause only while it is starved
		}
		return cmp.Or(cmp.Compare(a.measured.Harm(), b.measured.Harm()),
			waitingLongerFirst(&a, &b), cmp.Compare(digits(orZero(b.MaxLag)), digits(orZero(a.MaxLag))))
	})
	if len(topics) == 0 || topics[0].measured.Harm() != judge.Stopped {
		return
	}
	lead := 0
	for i := range topics {
		if t := &topics[i]; t.measured.HasStopped() && !t.MovedOn && waitingLongerFirst(t, &topics[lead]) < 0 {
			lead = i
		}
	}
	first := topics[lead]
	copy(topics[1:], topics[:lead])
	topics[0] = first
}

// waitingLongerFirst puts a topic whose wait has no known start last.
func waitingLongerFirst(a, b *Topic) int {
	switch {
	case a.Since != nil && b.Since != nil:
		return a.Since.Compare(*b.Since)
	case a.Since != nil:
		return -1
	case b.Since != nil:
		return 1
	default:
		return 0
	}
}
