package lag

import (
	"maps"
	"slices"
)

// measureGroup leaves its results in m.group and m.topics.
func (m *Meter) measureGroup(g *GroupReading) {
	seen, count := m.Groups[g.Name], 0
	for _, r := range seen.Readers.All() {
		count += len(m.clocks.of(r))
	}
	m.topics, m.partitions, m.records = m.topics[:0], slices.Grow(m.partitions[:0], count), slices.Grow(m.records[:0], count)
	for topic, r := range seen.Readers.All() {
		m.topics = append(m.topics, Measurement{Now: m.look.Now, Group: g, Seen: seen, Reader: r, Groups: m.Groups})
		m.measureTopic(&m.topics[len(m.topics)-1], topic)
		r.commits = nil // they belong to the Reading
	}

	m.group = Group{
		Name: g.Name, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType, Members: g.Members, OffsetsExpire: g.OffsetsExpire,
		MemberList: g.MemberList, Rebalances: seen.Membership.Rebalances, RecentRebalances: len(seen.Membership.Recent),
		LeftToRestore: Unknown, Connector: g.Connector, Outputs: slices.Clone(seen.Outputs), HiddenTopic: g.HiddenTopic,
	}
	if g.LeftToRestore != nil {
		m.group.LeftToRestore = *g.LeftToRestore
	}
}

func (m *Meter) measureTopic(t *Measurement, topic string) {
	g, r, log, taken := t.Group, t.Reader, m.look.Logs[topic], len(m.partitions)
	r.takeAnswers(r.clocks, t.Now)
	m.partitions = m.partitions[:taken+len(r.clocks)]
	t.Progress = Progress{Topic: topic, Partitions: m.partitions[taken:], Committed: r.Committed, MovedOn: hasLeft(g, topic), Reset: r.Resets.Last}
	if !isRepartition(topic) {
		t.Retention = log.Retention
	}
	if r.consumer.EventTime == nil {
		t.EventTimeFallbacks = Unknown
	}

	reported := g.ReportedLag[topic]
	for i := range t.Partitions {
		p, clock, commit := &t.Partitions[i], &r.clocks[i], &r.commits[i]
		offsets, measurable := offsetsOf(&log.Partitions[i], commit)
		*p = Partition{Offsets: offsets, Owner: commit.Owner, Lag: Unknown, Window: Unknown, Age: Unknown, Overdue: Unknown}
		p.ID, p.Delay, p.Headroom, p.CommitRate = int32(i), Unknown, Unknown, Unknown
		// While commit times load, the last one that was seen may be long out of date.
		if p.Committed() && (!g.TimesPending || !clock.Still || commit.Time != 0) {
			p.LastCommit = clock.LastCommit
		}
		switch {
		case g.ignores(topic, i):
			p.Lag, p.Window, p.Age, p.Overdue, p.Delay = 0, 0, 0, 0, 0
		case measurable:
			m.measurePartition(t, p, clock, &r.Topic.Partitions[i])
		default:
			t.Delay = Unknown
		}
		if i < len(reported) {
			p.showAsShare(reported[i])
		}
	}

	t.summarise()
	t.TimesPending = g.TimesPending && t.Unjudged > 0
	t.InFlight = inFlight(t.Partitions, g.InFlight, topic)
	if g.ReportedLag != nil {
		t.CommitSum, t.Lost, t.ConfirmedLost, t.Ahead = Unknown, Unknown, Unknown, Unknown
	}
	r.Flow.end(t)
}

func (m *Meter) measurePartition(t *Measurement, p *Partition, clock *Clock, log *LogHistory) {
	r := t.Reader
	isolation := r.consumer.isolationAt(p.Offsets)
	effective, horizon := clock.effective(p.Offsets, r.consumer.startsAtLatest(t.Group)), p.Horizon(isolation)
	p.Lag, p.Window = effective.Lag(), effective.Window(clock.Window.From, isolation)
	p.Overdue = clock.overdue(p.Start, horizon, m.look.Began, t.Now)
	p.FirstWaiting, p.ConfirmedLost = clock.Window.From, clock.confirmedLost(p.Offsets)
	if clock.MoveKnown {
		p.Moved = clock.Moved
	}
	if isolation == ReadCommitted {
		p.OpenTransaction = log.OpenTransaction(t.Now)
	}
	r.Flow.observePartition(p, clock)

	if p.Window == 0 {
		p.Age, p.Delay = 0, 0
		return
	}
	if stamp := m.measureAge(t, p, clock, log); t.Retention > 0 && stamp != 0 {
		p.Headroom = stamp.Time().Add(t.Retention).Sub(t.Now.Time())
	}
	if patience := r.moves.patience; p.Overdue < patience && clock.unseenWait(horizon, t.Now) >= patience {
		t.Unjudged++
		p.OverdueAtLeast = clock.Noticed != 0
		if !p.Committed() && (p.Age >= patience || (p.Estimated && !t.Seen.Committed)) {
			t.Unstarted++
		}
	}
	if exact := measureDelay(t, p, clock, log); !exact {
		t.Delay = Unknown
	} else if t.Delay != Unknown {
		t.Delay = max(t.Delay, p.Delay)
	}
}

// measureDelay reports whether the delay is exact. If not, it is a lower bound.
func measureDelay(t *Measurement, p *Partition, clock *Clock, log *LogHistory) (exact bool) {
	offset, slack := clock.firstWaiting(), t.Reader.Flow.Slack()
	if p.Delay = 0; p.Window <= slack {
		return true
	}
	if offset += slack; offset >= log.End() { // all that waits may be markers
		return false
	}
	if t.Seen.Committed && p.NothingSinceJoining() {
		p.DelayAtLeast = true
		return false
	}
	if written := log.WrittenAt(offset); written != 0 {
		p.Delay = t.Now.Since(written)
		return true
	}
	if p.DelayAtLeast = true; log.SeenAt(offset) != 0 {
		p.Delay = t.Now.Since(log.SeenAt(offset))
	}
	if slack == 0 {
		p.Delay = max(p.Delay, p.Overdue)
	}
	return false
}

// measureAge returns the time by which retention judges the first waiting record, or 0 if that is unknown.
func (m *Meter) measureAge(t *Measurement, p *Partition, clock *Clock, log *LogHistory) (stamp Instant) {
	search := &clock.Window
	if first, found := search.first(); found {
		m.records = append(m.records, first)
		p.First = &m.records[len(m.records)-1]
	}
	if p.Estimated = !search.exact(); search.exact() {
		stamp = max(1, At(p.First.Time))
	} else {
		stamp = clock.guessWritten(log)
	}

	written := stamp
	if event := t.Reader.consumer.EventTime; event != nil && p.First != nil {
		if at, ok := event.of(p.First); ok {
			written = max(1, At(at))
		} else {
			t.EventTimeFallbacks++
		}
		p.First.Headers = onlyHeaders(p.First.Headers, t.Reader.consumer.ShowHeaders)
	}
	// A record is at least as old as it has been seen to be, whatever its producer's clock says.
	if latest := search.writtenBy; latest != 0 && (written > latest || (written == 0 && p.First == nil)) {
		written, p.AgeAtLeast = latest, true
	}
	if written != 0 {
		p.Age = t.Now.Since(written)
	}
	if p.First == nil && p.AgeAtLeast { // a later record is older than the guess, so this one may be far older
		return 0
	}
	return stamp
}

func onlyHeaders(headers map[string]string, names []string) map[string]string {
	shown := maps.Clone(headers)
	maps.DeleteFunc(shown, func(name, _ string) bool { return !slices.Contains(names, name) })
	return shown
}

// inFlight is Unknown for a kind without batches, and where a partition's share is unknown.
func inFlight(partitions []Partition, batchEnds map[string][]int64, topic string) int64 {
	if batchEnds == nil {
		return Unknown
	}
	var sum int64
	for i, end := range batchEnds[topic] {
		if i >= len(partitions) || end < 0 {
			continue
		}
		if !partitions[i].Measured() {
			return Unknown
		}
		sum = Sum(sum, max(0, end-partitions[i].Resume()))
	}
	return sum
}
