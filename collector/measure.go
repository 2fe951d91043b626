package collector

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// abandonedAfter is how long a group with no members may go without a commit
// before it stops paging.
const abandonedAfter = 24 * time.Hour

func (c *cycle) measureGroup(g *GroupReading) Group {
	readers := c.memory.groups[g.Name]
	group := Group{
		Name: g.Name, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType,
		Members: g.Members, OffsetsExpire: g.OffsetsExpire, Topics: make([]GroupTopic, 0, len(readers)),
	}
	var expiresIn *time.Duration
	if !g.OffsetsExpire.IsZero() {
		expiresIn = new(g.OffsetsExpire.Sub(c.now.time()))
	}
	// Until commit times have loaded, a group that died long ago would pass for one that just did.
	abandoned := g.Memberless() && (g.TimesPending || c.now.since(readers.lastSignOfLife()) >= abandonedAfter)

	for _, topic := range slices.Sorted(maps.Keys(readers)) {
		t := c.measureTopic(topic, readers[topic], g.Commits[topic])
		t.MovedOn = g.Subscribed != nil && !g.Subscribed[topic]
		t.Limits = c.settings.Policy.Limits(alerts.Subject{
			Cluster: c.settings.Cluster, Group: g.Name, Topic: topic, Retention: c.retention(topic),
			MovedOn: t.MovedOn, Abandoned: abandoned, CommitsAtClose: g.CommitsAtClose,
		})
		t.Findings = t.Limits.Judge(c.signals, expiresIn)
		group.Topics = append(group.Topics, t)
	}
	return group
}

// lastSignOfLife is the latest that the group can have committed.
func (g groupMemory) lastSignOfLife() instant {
	var latest instant
	for _, r := range g {
		for i := range r.partitions {
			if t := &r.partitions[i]; t.commit >= 0 {
				latest = max(latest, t.lastCommit, t.advanced)
			}
		}
	}
	return latest
}

// retention is 0 for Streams' repartition topics, which it trims itself, right behind the commit.
func (c *cycle) retention(topic string) time.Duration {
	if strings.HasSuffix(topic, "-repartition") {
		return 0
	}
	return c.reading.Logs[topic].Retention
}

// measureTopic also leaves each measured partition's signals in c.signals.
func (c *cycle) measureTopic(name string, r *readerMemory, commits []Commit) GroupTopic {
	log := c.reading.Logs[name]
	topic := GroupTopic{Topic: name, Partitions: make([]Partition, len(r.partitions)), Committed: r.committed}
	if r.habits.eventTime != nil {
		topic.EventTimeFallbacks = new(0)
	}
	retention := c.retention(name)

	c.signals = c.signals[:0]
	for i := range topic.Partitions {
		p, t, seen := &topic.Partitions[i], &r.partitions[i], &r.topic.partitions[i]
		p.Offsets, p.Measured = offsetsOf(log.Partitions[i], commits[i])
		p.Owner = commits[i].Owner
		if p.Committed() {
			p.LastCommit = t.lastCommit.time()
		}
		if !p.Measured {
			continue
		}

		written := c.measurePartition(p, t, seen, &r.habits)
		if event := r.habits.eventTime; event != nil && p.First != nil {
			if at, ok := event.of(p.First); ok {
				p.Age, p.AgeKnown = max(0, c.now.time().Sub(at)), true
			} else {
				*topic.EventTimeFallbacks++
			}
			p.First = onlyHeaders(p.First, r.habits.show)
		}

		signals := alerts.Partition{ID: int32(i), Lag: p.Lag, Age: p.Age, Overdue: p.Overdue, Lost: t.confirmedLost(p.Offsets), Ahead: p.Ahead()}
		if retention > 0 && written != 0 {
			signals.Headroom = new(written.time().Add(retention).Sub(c.now.time()))
		}
		if r.habits.isolation == lag.ReadCommitted {
			signals.OpenTransaction = seen.openTransaction(log.Partitions[i], c.now)
		}
		c.signals = append(c.signals, signals)
	}
	topic.summarise(c.signals)
	return topic
}

// measurePartition returns when the first waiting record was written, or 0.
func (c *cycle) measurePartition(p *Partition, t *tracker, seen *history, h *habits) (written instant) {
	asRead, horizon := t.asRead(p.Offsets, h), p.Horizon(h.isolation)
	p.Lag = asRead.Lag()
	p.Window = asRead.Window(t.window.clear, h.isolation)
	p.Overdue = t.overdue(p.Start, horizon, c.began, c.now)
	if p.Window == 0 {
		p.AgeKnown = true
		return 0
	}

	p.First, p.Estimated = t.window.first, !t.window.exact()
	switch {
	case !p.Estimated:
		written = max(1, instantOf(p.First.Time))
	case t.fresh == nil && t.still && t.harmless > t.window.clear:
		// What may be a marker must not grow old enough to raise an alert.
		written = t.window.guessWritten(t.harmless, seen)
	default:
		written = t.window.guessWritten(t.window.clear, seen)
	}
	if written != 0 {
		p.Age, p.AgeKnown = c.now.since(written), true
	}
	return written
}

func onlyHeaders(r *Record, names []string) *Record {
	shown := *r
	shown.Headers = maps.Clone(r.Headers)
	maps.DeleteFunc(shown.Headers, func(name, _ string) bool { return !slices.Contains(names, name) })
	return &shown
}
