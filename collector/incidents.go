package collector

import (
	"maps"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// trackIncidents shows the snapshot's verdicts to the incident stage, which may add to them.
func (c *cycle) trackIncidents(s *Snapshot) {
	look := c.settings.look(c.now, c.judge.Book)
	look.Reading, look.Measured, look.Groups = c.reading, c.meter.Memory, c.summaries(s)
	look.Unseen = func(group, topic string) bool {
		if _, leftOut := slices.BinarySearchFunc(s.Unmeasured, group, func(u Unmeasured, name string) int { return strings.Compare(u.Name, name) }); leftOut {
			return true
		}
		if c.reading.ListingError != nil {
			if _, listed := lag.FindGroup(c.reading.Groups, group); !listed {
				return true
			}
		}
		return c.settings.InHole != nil && c.settings.InHole(group, topic)
	}
	s.Pipelines = c.incidents.FollowPipelines(look, c.surroundings(s))
	c.incidents.Observe(look)
	for i := range s.Groups {
		for j := range s.Groups[i].Topics {
			if t := &s.Groups[i].Topics[j]; len(t.Findings) > 0 {
				if hit := c.incidents.Hit(s.Groups[i].Name, t.Topic); hit != nil {
					t.hit = new(*hit)
				}
			}
		}
	}
}

// look returns a look at nothing.
func (s *Settings) look(now lag.Instant, book *alerts.Rulebook) *incident.Look {
	return &incident.Look{Now: now, Interval: s.Interval, Book: book, Sharded: s.Shard.Count > 1, WholeHistory: s.WholeHistory, Unseen: func(string, string) bool { return true }}
}

func (c *cycle) summaries(s *Snapshot) []incident.Summary {
	count := 0
	for i := range s.Groups {
		count += len(s.Groups[i].Topics)
	}
	summaries, readers := make([]incident.Summary, 0, len(s.Groups)+len(s.Missing)), make([]incident.Reader, 0, count)
	for i := range s.Groups {
		g, first := &s.Groups[i], len(readers)
		for j := range g.Topics {
			readers = append(readers, incident.Reader{Progress: &g.Topics[j].Progress, Verdict: &g.Topics[j].Verdict})
		}
		summaries = append(summaries, incident.Summary{Group: &g.Group, Readers: readers[first:]})
	}
	for _, m := range s.Missing {
		r := c.standIn(m.Name, "")
		r.Findings, r.Routing = []alerts.Finding{m.Finding}, m.Routing
		r.Diagnosis = alerts.Diagnosis{Cause: alerts.CauseUnknown, Evidence: "The group is expected, but missing.", NextStep: cause.MissingAdvice}
		summaries = append(summaries, incident.Summary{Group: &lag.Group{Name: m.Name}, Readers: []incident.Reader{r}})
	}
	return append(summaries, c.hiddenByRefusal(s)...)
}

// hiddenByRefusal stands in for the groups that cannot be read because their partition of __consumer_offsets has a fault.
func (c *cycle) hiddenByRefusal(s *Snapshot) (summaries []incident.Summary) {
	add := func(g *lag.GroupReading) {
		if p, known := c.reading.OffsetsPartitionOf(g); !known || !c.reading.OffsetsLog.Faulty(p) {
			return
		}
		summary, topics := incident.Summary{Group: &lag.Group{Name: g.Name, Type: g.Type}}, []string{""}
		if seen := c.meter.Groups[g.Name]; seen != nil {
			topics = topics[:0]
			for topic := range seen.Readers.All() {
				topics = append(topics, topic)
			}
		}
		for _, topic := range topics {
			r := c.standIn(g.Name, topic)
			r.Unmeasured, summary.Readers = 1, append(summary.Readers, r)
		}
		summaries = append(summaries, summary)
	}
	for _, u := range s.Unmeasured {
		if g, listed := lag.FindGroup(c.reading.Groups, u.Name); listed && u.Reason == Failed {
			add(g)
		}
	}
	if c.reading.ListingError != nil {
		for _, name := range slices.Sorted(maps.Keys(c.meter.Groups)) {
			if _, listed := lag.FindGroup(c.reading.Groups, name); !listed {
				add(&lag.GroupReading{Name: name, Type: c.meter.Groups[name].Type})
			}
		}
	}
	return summaries
}

// standIn returns a reader with no partitions, for a group that has no measurement.
func (c *cycle) standIn(group, topic string) incident.Reader {
	rules := c.judge.Book.Rules(group, topic)
	v := &judge.Verdict{Rules: rules, Routing: rules.Routing, Limits: &signal.Limits{Ceiling: c.judge.Book.Ceiling(group, topic)}}
	return incident.Reader{Progress: &lag.Progress{Topic: topic, Delay: lag.Unknown, MaxOverdue: lag.Unknown}, Verdict: v}
}
