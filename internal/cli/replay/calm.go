package replay

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

// calmBelow returns, for each group, the lag below which keeping up raises nothing. It is 0 where the policy needs every look.
func calmBelow(cluster string, p alerts.Policy, from time.Time) func(group string) int64 {
	if slices.ContainsFunc(p.Overrides, func(o alerts.Override) bool { return len(o.WritesTo) > 0 }) {
		return func(string) int64 { return 0 } // a stage that keeps up may be starved
	}
	book := alerts.NewRulebook(cluster, p, from)
	return func(group string) int64 {
		g := book.Group(group)
		lag := lowest(p.Defaults.Lag)
		wait := min(lowest(p.Defaults.LagSeconds), lowest(p.Defaults.Checkpoint), lowest(p.Behind))
		for _, o := range g.Overrides {
			lag = min(lag, lowestSet(o.Lag))
			wait = min(wait, lowestSet(o.LagSeconds), lowestSet(o.Checkpoint), lowestSet(o.Behind))
			if o.ExpectRecordsEvery != nil || o.RunsEvery != nil || o.Schedule != nil {
				return 0
			}
		}
		if wait <= 2*prometheus.CalmDelay || slices.Contains(p.Expected, group) {
			return 0
		}
		return lag
	}
}

// lowest passes over the levels that are off or learnt.
func lowest[T ~int64](t alerts.Threshold[T]) T {
	least := T(math.MaxInt64)
	for _, level := range []T{t.Warn, t.Page} {
		if level != alerts.Off && level != alerts.Auto {
			least = min(least, level)
		}
	}
	return least
}

func lowestSet[T ~int64](c alerts.Change[T]) T { return lowest(c.Apply(alerts.Threshold[T]{})) }

// inTrouble reports whether the group has an alert, or lately had one.
func (c *Cluster) inTrouble(group string) (found bool) {
	c.Collector.WithIncidents(func(m *incident.Memory) { found = m.Groups[group] != nil })
	return found
}
