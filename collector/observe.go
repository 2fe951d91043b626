package collector

import (
	"reflect"

	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/lag"
)

// observeGroup brings a group's memory up to date, and notes which records to read.
func (c *cycle) observeGroup(g *lag.GroupReading) {
	m := c.memory.Groups[g.Name]
	if m == nil {
		m = &groupMemory{Readers: map[string]*readerMemory{}, FirstSeen: c.now, ListedAt: c.now}
		c.memory.Groups[g.Name] = m
	}
	m.Type = g.Type
	m.Membership.observe(g, c.now)
	m.Restore.observe(g.LeftToRestore, c.now)

	for topic, r := range m.Readers {
		if r.topic != c.memory.Topics[topic] {
			delete(m.Readers, topic)
		} else if g.Commits[topic] == nil {
			if r.commits = c.rememberedCommits(g, topic, r); r.commits == nil {
				delete(m.Readers, topic)
			}
		}
	}
	for topic, commits := range g.Commits {
		log := c.reading.Logs[topic]
		if log == nil || commits == nil {
			continue
		}
		r := m.Readers[topic]
		if r == nil {
			r = &readerMemory{topic: c.memory.Topics[topic]}
			m.Readers[topic] = r
		}
		if r.commits, r.ReportedAt = commits, c.now; g.ReportedLag != nil {
			r.commits = r.sharePositions(commits, g.ReportedLag[topic], log)
		}
	}

	rules := c.rules.group(g.Name)
	for topic, r := range m.Readers {
		if c.settings.HideLeftTopics && !g.Memberless() && hasLeft(g, topic) {
			delete(m.Readers, topic)
			continue
		}
		partitions := c.clocksOf(r)
		if r.matchedIn != rules && r.match(rules, c.settings.Cluster, g, topic) {
			for i := range partitions {
				partitions[i].ForgetRecords()
			}
		}
		m.Committed = c.observeReader(topic, r, partitions) || m.Committed
	}
}

func hasLeft(g *lag.GroupReading, topic string) bool {
	return g.Subscribed != nil && !g.Subscribed[topic]
}

// match takes on new settings, and reports whether records that were read under others are now void.
func (r *readerMemory) match(rules *groupRules, cluster string, g *lag.GroupReading, topic string) (changed bool) {
	consumer := settingsOf(rules.consumers, cluster, g, topic)
	changed = r.matchedIn != nil && !reflect.DeepEqual(r.consumer, consumer)
	r.matchedIn, r.rules, r.consumer = rules, rules.policy.Rules(cluster, g.Name, topic), consumer
	return changed
}

// observeReader reports whether the group has a commit on the topic.
func (c *cycle) observeReader(topic string, r *readerMemory, partitions []clocks.Checkpoint) (committed bool) {
	log, known := c.reading.Logs[topic], len(partitions)
	partitions = resize(partitions, min(len(r.commits), len(log.Partitions)))
	r.clocks = partitions
	for i := range partitions {
		clock, commit := &partitions[i], &r.commits[i]
		if commit.Offset != lag.Unknown {
			reported := clocks.Commit{Offset: commit.Offset, Time: clocks.At(commit.Time), Moved: clocks.At(commit.Advanced)}
			r.Committed = saturatingSum(r.Committed, clock.ObserveCommit(reported, r.lookedAt, c.now))
			committed = committed || commit.Offset >= 0
		}
		if added := i >= known && r.lookedAt != 0; added && commit.Offset == lag.NoCommit && !r.consumer.startsAtLatest {
			clock.StartAtZero(r.lookedAt)
		}
		if o, measurable := offsetsOf(&log.Partitions[i], commit); measurable {
			isolation := r.consumer.isolationAt(o)
			clock.ObserveLog(o, o.Horizon(isolation), r.consumer.startsAtLatest)
			c.planLookups(r, clock, log, lag.Probe{Topic: topic, Partition: int32(i), Isolation: isolation, Until: o.Horizon(isolation)})
		}
	}
	r.lookedAt = c.began
	return committed
}

func offsetsOf(p *lag.LogPartition, c *lag.Commit) (o lag.Offsets, measurable bool) {
	o = lag.Offsets{Start: p.Start, Stable: p.Stable, End: p.End, Commit: c.Offset}
	return o, c.Offset != lag.Unknown && p.End >= 0 && p.Stable >= 0 && (p.Start >= 0 || o.Committed())
}
