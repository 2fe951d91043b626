package lag

import (
	"reflect"
	"slices"
	"strings"
)

// observeGroup brings a group's memory up to date, and notes which records to read.
func (m *Meter) observeGroup(g *GroupReading) {
	now, seen := m.look.Now, m.Groups[g.Name]
	if seen == nil {
		seen = &GroupMemory{FirstSeen: now, ListedAt: now, Created: m.look.follows(m.ListedAt) && !m.passedOver[g.Name]}
		m.Groups[g.Name] = seen
	}
	seen.Type = g.Type
	seen.Membership.observe(g, now)
	seen.Restore.observe(g.LeftToRestore, now)
	seen.observeOutputs(g, m.look.Logs, now)

	seen.Readers = seen.Readers.Without(func(topic string, r *Reader) bool {
		if r.Topic != m.Topics[topic] {
			return true
		}
		if r.commits = g.Commits[topic]; r.commits == nil {
			r.commits = m.rememberedCommits(g, topic, r)
		}
		return r.commits == nil
	})
	for topic, commits := range g.Commits {
		log := m.look.Logs[topic]
		if log == nil || commits == nil {
			continue
		}
		r := seen.Readers.Get(topic)
		if r == nil {
			r = &Reader{Topic: m.Topics[topic]}
			seen.Readers = seen.Readers.With(topic, r)
		}
		if r.commits, r.ReportedAt = commits, now; g.ReportedLag != nil {
			r.commits = r.sharePositions(commits, g.ReportedLag[topic], log)
		}
	}
	if m.look.HideLeftTopics && !g.Memberless() {
		seen.Readers = seen.Readers.Without(func(topic string, _ *Reader) bool { return hasLeft(g, topic) })
	}
	for topic, r := range seen.Readers.All() {
		if m.observeReader(g, topic, r) {
			seen.Committed = true
		}
	}
}

func hasLeft(g *GroupReading, topic string) bool {
	_, subscribed := slices.BinarySearch(g.Subscribed, topic)
	return g.Subscribed != nil && !subscribed
}

// observeReader reports whether the group has a commit on the topic.
func (m *Meter) observeReader(g *GroupReading, topic string, r *Reader) (committed bool) {
	look, log, known := &m.look, m.look.Logs[topic], len(m.clocks.of(r))
	r.clocks = resize(r.clocks, min(len(r.commits), len(log.Partitions)))
	consumer, patience := look.Consumer(g.Name, topic)
	if r.consumer != nil && r.consumer != consumer && !reflect.DeepEqual(r.consumer, consumer) {
		for i := range r.clocks {
			r.clocks[i].forgetRecords()
		}
	}
	if r.began == 0 && look.follows(r.Flow.LookedAt) {
		r.began = r.Flow.LookedAt // a quick restart misses nothing
	}
	r.consumer, r.moves = consumer, r.Flow.begin(look, g, r.clocks, known)
	r.moves.patience, r.moves.live, r.moves.trims = patience, g.Members > 0, isRepartition(topic)

	startsAtLatest, jumped := consumer.startsAtLatest(g), m.observeResets(g, topic, r)
	for i := range r.clocks {
		clock, commit := &r.clocks[i], &r.commits[i]
		if g.ignores(topic, i) {
			*clock = Clock{Commit: NoCommit}
			continue
		}
		o, measurable := offsetsOf(&log.Partitions[i], commit)
		isolation := consumer.isolationAt(o)
		if commit.Offset != Unknown {
			before := *clock
			clock.observeCommit(commit, r.began, look.Now)
			if !clock.Still && before.Seen {
				r.observeMove(i, &before, o, o.Horizon(isolation), look.Now)
			}
			committed = committed || commit.Offset >= 0
		}
		if added := i >= known && r.began != 0; added && commit.Offset == NoCommit && !startsAtLatest {
			clock.startAtZero(r.began)
		}
		if measurable {
			clock.observeLog(o, o.Horizon(isolation), startsAtLatest)
			m.planLookups(r, clock, log, Probe{Topic: topic, Partition: int32(i), Isolation: isolation, Until: o.Horizon(isolation)})
		}
	}
	r.discount(jumped)
	r.began = look.Began
	return committed
}

func offsetsOf(p *LogPartition, c *Commit) (o Offsets, measurable bool) {
	o = Offsets{Start: p.Start, Stable: p.Stable, End: p.End, Commit: c.Offset}
	return o, c.Offset != Unknown && p.End >= 0 && p.Stable >= 0 && (p.Start >= 0 || o.Committed())
}

// isRepartition tells the topics that Streams trims itself, right behind the commit.
func isRepartition(topic string) bool { return strings.HasSuffix(topic, "-repartition") }
