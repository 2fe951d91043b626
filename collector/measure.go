package collector

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/internal/trend"
	"github.com/lagwatch/lagwatch/lag"
)

// scratch is memory that one topic's measurement lends to the next.
type scratch struct {
	clocks  unpackedClocks
	signals []alerts.Partition
	look    trend.Look
	figures trend.Figures

	// At the granularity Automatic, where the snapshot gets only a packed copy.
	partitions []Partition
	records    []lag.Record
}

func (c *cycle) clocksOf(r *readerMemory) []clocks.Checkpoint { return c.scratch.clocks.of(r) }

// measurement is one group on one topic, on its way from measuring through judging to the snapshot.
type measurement struct {
	GroupTopic

	group     *lag.GroupReading
	reader    *readerMemory
	retention time.Duration

	clocks  []clocks.Checkpoint
	signals []alerts.Partition // for each partition that was measured
	look    *trend.Look
	figures *trend.Figures
}

func (c *cycle) measureGroup(g *lag.GroupReading) Group {
	m := c.memory.Groups[g.Name]
	group := Group{
		Name: g.Name, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType, Members: g.Members, OffsetsExpire: g.OffsetsExpire,
		MemberList: g.MemberList, Rebalances: m.Membership.Rebalances, RecentRebalances: len(m.Membership.Recent),
		LeftToRestore: g.LeftToRestore, Connector: g.Connector, Topics: make([]GroupTopic, 0, len(m.Readers)),
	}
	abandoned := c.abandoned(g, m)
	for topic, r := range m.Readers {
		t := c.measureTopic(g, topic, r)
		c.followTrend(&t, m)
		c.judge(&t, m, abandoned)
		if c.settings.Granularity == Automatic {
			t.packed.Pack(t.Partitions)
			t.Partitions = nil
		}
		group.Topics = append(group.Topics, t.GroupTopic)
		r.commits = nil // they belong to the reading, which must not outlive the cycle
	}
	slices.SortFunc(group.Topics, func(a, b GroupTopic) int { return strings.Compare(a.Topic, b.Topic) })
	return group
}

func (c *cycle) newPartitions(count int) []Partition {
	if c.settings.Granularity != Automatic {
		return make([]Partition, count)
	}
	c.scratch.partitions = append(c.scratch.partitions[:0], make([]Partition, count)...)
	c.scratch.records = slices.Grow(c.scratch.records[:0], count)
	return c.scratch.partitions
}

func (c *cycle) newRecord(r lag.Record) *lag.Record {
	if c.settings.Granularity != Automatic {
		return new(r)
	}
	c.scratch.records = append(c.scratch.records, r)
	return &c.scratch.records[len(c.scratch.records)-1]
}

// isRepartition tells the topics that Streams trims itself, right behind the commit.
func isRepartition(topic string) bool { return strings.HasSuffix(topic, "-repartition") }

// measureTopic gives a result that borrows the cycle's scratch, and so is valid until the next call.
func (c *cycle) measureTopic(g *lag.GroupReading, topic string, r *readerMemory) measurement {
	log, checkpoints := c.reading.Logs[topic], c.clocksOf(r)
	t := measurement{
		GroupTopic: GroupTopic{Topic: topic, Partitions: c.newPartitions(len(checkpoints)), Committed: r.Committed, MovedOn: hasLeft(g, topic)},
		group:      g, reader: r, clocks: checkpoints, signals: c.scratch.signals[:0], look: &c.scratch.look, figures: &c.scratch.figures,
	}
	r.takeAnswers(t.clocks, c.now)
	if !isRepartition(topic) {
		t.retention = log.Retention
	}
	if r.consumer.eventTime != nil {
		t.EventTimeFallbacks = new(0)
	}
	t.look.Partitions, t.look.Patience = t.look.Partitions[:0], r.rules.Patience(r.Trend.Habits(r.rules.RunsEvery))

	reported := g.ReportedLag[topic]
	for i := range t.Partitions {
		p, clock := &t.Partitions[i], &t.clocks[i]
		p.Offsets, p.Measured = offsetsOf(&log.Partitions[i], &r.commits[i])
		p.Owner = r.commits[i].Owner
		// While commit times load, the last one that was seen may be long out of date.
		if p.Committed() && (!g.TimesPending || !clock.Still || !r.commits[i].Time.IsZero()) {
			p.LastCommit = clock.LastCommit.Time()
		}
		t.look.Partitions = append(t.look.Partitions, trend.PartitionLook{})
		if p.Measured {
			c.measurePartition(&t, i)
		}
		if i < len(reported) {
			p.showAsShare(reported[i])
			if p.Measured {
				signals := &t.signals[len(t.signals)-1]
				signals.Lag, signals.Lost, signals.Ahead = p.Lag, 0, 0
			}
		}
	}
	c.scratch.signals = t.signals

	t.summarise(t.signals)
	t.TimesPending = g.TimesPending && t.Unjudged > 0
	t.InFlight = inFlight(t.Partitions, g.InFlight, topic)
	if g.ReportedLag != nil {
		t.CommitSum, t.Lost, t.ConfirmedLost, t.Ahead = nil, nil, nil, nil
	}
	return t
}

func (c *cycle) measurePartition(t *measurement, id int) {
	r, p := t.reader, &t.Partitions[id]
	clock, log := &t.clocks[id], &r.topic.Partitions[id]
	isolation := r.consumer.isolationAt(p.Offsets)
	effective, horizon := clock.Effective(p.Offsets, r.consumer.startsAtLatest), p.Horizon(isolation)

	p.Lag = effective.Lag()
	p.Window = effective.Window(clock.Window.From, isolation)
	p.Overdue = clock.Overdue(p.Start, horizon, c.began, c.now)
	if p.Window > 0 && clock.UnseenWait(horizon, c.now) >= t.look.Patience && p.Overdue < t.look.Patience {
		t.Unjudged++
		p.OverdueAtLeast = clock.Noticed != 0
	}

	signals := alerts.Partition{ID: int32(id), Lag: p.Lag, Overdue: p.Overdue, Lost: clock.ConfirmedLost(p.Offsets), Ahead: p.Ahead()}
	if p.AgeKnown = p.Window == 0; p.Window > 0 {
		if stamp := c.measureAge(t, p, clock, log); t.retention > 0 && stamp != 0 {
			signals.Headroom = new(stamp.Time().Add(t.retention).Sub(c.now.Time()))
		}
	}
	if signals.Age = p.Age; isolation == lag.ReadCommitted {
		signals.OpenTransaction = log.OpenTransaction(c.now)
	}
	t.signals = append(t.signals, signals)

	look := &t.look.Partitions[id]
	*look = trend.PartitionLook{
		Measured: true, Log: log, Start: p.Start, Commit: p.Commit, FirstWaiting: clock.FirstWaiting(),
		Waiting: p.Window, Lag: p.Lag, Overdue: p.Overdue, Headroom: signals.Headroom,
	}
	if clock.MoveKnown {
		look.Moved = clock.Moved
	}
}

// measureAge returns the time by which retention judges the first waiting record, or 0 if that is unknown.
func (c *cycle) measureAge(t *measurement, p *Partition, clock *clocks.Checkpoint, log *clocks.Log) (stamp clocks.Instant) {
	search := &clock.Window
	if first, found := search.First(); found {
		p.First = c.newRecord(lag.Record(first))
	}
	if p.Estimated = !search.Exact(); search.Exact() {
		stamp = max(1, clocks.At(p.First.Time))
	} else {
		stamp = clock.GuessWritten(log)
	}

	written := stamp
	if event := t.reader.consumer.eventTime; event != nil && p.First != nil {
		if at, ok := event.of(p.First); ok {
			written = max(1, clocks.At(at))
		} else {
			*t.EventTimeFallbacks++
		}
		p.First.Headers = onlyHeaders(p.First.Headers, t.reader.consumer.shownHeaders)
	}
	// A record is at least as old as it has been seen to be, whatever its producer's clock says.
	if latest := search.WrittenBy(); latest != 0 && (written > latest || (written == 0 && p.First == nil)) {
		written, p.AgeAtLeast = latest, true
	}
	if written != 0 {
		p.Age, p.AgeKnown = c.now.Since(written), true
	}
	return stamp
}

func onlyHeaders(headers map[string]string, names []string) map[string]string {
	shown := maps.Clone(headers)
	maps.DeleteFunc(shown, func(name, _ string) bool { return !slices.Contains(names, name) })
	return shown
}

// inFlight is nil for a kind without batches, and where a partition's share is unknown.
func inFlight(partitions []Partition, batchEnds map[string][]int64, topic string) *int64 {
	if batchEnds == nil {
		return nil
	}
	var sum int64
	for i, end := range batchEnds[topic] {
		if i >= len(partitions) || end < 0 {
			continue
		}
		if !partitions[i].Measured {
			return nil
		}
		sum = saturatingSum(sum, max(0, end-partitions[i].Resume()))
	}
	return &sum
}
