package collector

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/clocks"
	"github.com/lagwatch/lagwatch/lag"
)

// cycle turns one Reading into one Snapshot: it observes the offsets, has first
// waiting records read, and then measures and judges each group.
type cycle struct {
	settings *Settings
	rules    *rulebook
	reading  *lag.Reading
	memory   *memory
	queue    *lookupQueue
	scratch  *scratch
	began    clocks.Instant // nothing in the reading is older
	now      clocks.Instant // nothing in the reading is newer
}

func (c *cycle) run(ctx context.Context, source lag.Source) *Snapshot {
	r := c.reading
	slices.SortFunc(r.Groups, byName)
	c.memory.observeTopics(r, c.now)
	groups := c.withVanished(r.Groups)
	if len(groups) > len(r.Groups) {
		slices.SortFunc(groups, byName)
	}
	c.rules.keepOnly(groups)

	admitted, leftOut := c.admit(groups)
	measured := c.measureGroups(ctx, source, admitted)
	snapshot := &Snapshot{
		LastSuccess: c.now.Time(), ListingError: r.ListingError, Features: r.Features, Brokers: r.Brokers,
		Topics: c.topics(), Groups: measured, Unmeasured: leftOut,
	}
	for i := range r.Groups {
		if g := &r.Groups[i]; errors.Is(g.Err, errors.ErrUnsupported) && g.Type != "" && utf8.ValidString(g.Name) {
			snapshot.unsupported = append(snapshot.unsupported, Group{Name: g.Name, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType, Members: lag.Unknown})
		}
	}
	c.judgePresence(snapshot)
	c.chooseDetail(snapshot)
	return snapshot
}

// measureGroups makes a group wait for Peek only if it needs a record read. Any other is measured
// while its clocks are still unpacked.
func (c *cycle) measureGroups(ctx context.Context, source lag.Source, groups []*lag.GroupReading) []Group {
	measured := make([]Group, len(groups))
	var awaitingRecords []int
	c.queue.begin(c.settings.MaxProbes)
	for i, g := range groups {
		queued := len(c.queue.lookups)
		if c.observeGroup(g); len(c.queue.lookups) > queued {
			awaitingRecords = append(awaitingRecords, i)
		} else {
			measured[i] = c.measureGroup(g)
		}
		c.scratch.clocks.pack()
	}
	c.readRecords(ctx, source)
	for _, i := range awaitingRecords {
		measured[i] = c.measureGroup(groups[i])
		c.scratch.clocks.pack()
	}
	return measured
}

func byName(a, b lag.GroupReading) int { return strings.Compare(a.Name, b.Name) }

func findGroup(sorted []lag.GroupReading, name string) (*lag.GroupReading, bool) {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i].Name >= name })
	if i == len(sorted) || sorted[i].Name != name {
		return nil, false
	}
	return &sorted[i], true
}

func (c *cycle) topics() []Topic {
	topics := make([]Topic, 0, len(c.reading.Logs))
	for name, log := range c.reading.Logs {
		if !c.settings.Shard.HasTopic(name) {
			continue
		}
		seen := c.memory.Topics[name]
		topic := Topic{Name: name, Log: log, Produced: seen.Produced}
		for i, p := range topic.Partitions {
			if p.End >= 0 {
				topic.OpenTransaction = max(topic.OpenTransaction, seen.Partitions[i].OpenTransaction(c.now))
			}
		}
		topics = append(topics, topic)
	}
	slices.SortFunc(topics, func(a, b Topic) int { return strings.Compare(a.Name, b.Name) })
	return topics
}

// judgePresence calls an expected group missing only on full evidence.
func (c *cycle) judgePresence(s *Snapshot) {
	s.Present = map[string]bool{}
	for _, name := range c.settings.Policy.Expected {
		if !c.settings.Shard.HasGroup(name, c.reading.OffsetsPartitions) {
			continue
		}
		switch g, listed := findGroup(c.reading.Groups, name); {
		case c.reading.Aliases[name], listed && (g.Err == nil || errors.Is(g.Err, errors.ErrUnsupported)):
			s.Present[name] = true
		case !listed && c.reading.ListingError == nil:
			s.Present[name] = false
		}
	}
	if len(s.Present) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.Present)) {
		if !s.Present[name] {
			s.Missing = append(s.Missing, Missing{name, alerts.Missing(), c.rules.group(name).routing})
		}
	}
}
