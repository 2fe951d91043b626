package prometheus

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/lag"
)

// forgetAfter keeps what was learnt about a group whose series are away for a night.
const forgetAfter = 25 * time.Hour

var errNoSample = errors.New("the history has no sample")

// Cluster is the history of one cluster. As a lag.Source it shows the current look.
type Cluster struct {
	Scope         // its name may change when another cluster appears
	Declared bool // a label gives its name
	clock

	Look              // the current one
	targets []*target // the first is the one that it is named after
	topics  map[string]*topicSeries
	groups  map[string]*groupSeries
	byName  []*groupSeries
	remarks remarks
	coarse  bool

	// InTrouble tells the groups that are shown at each look, however calm. Set it before the first.
	InTrouble func(group string) bool

	due      []Look     // scheduled, but waiting for the samples that tell whether trouble follows
	ended    bool       // no more samples come
	searched model.Time // for unrest, up to here

	// These belong to the current look.
	before      model.Time // the look before
	abridged    bool
	shownGroups []*groupSeries
	shownTopics []*topicSeries
}

type groupSeries struct {
	name           string
	members, state series
	readers        []*readerSeries
	commits        map[string][]lag.Commit // lent to each reading

	unrest              []span // when it must be shown, by their starts
	leftOut, wasLeftOut bool   // of the current look, and of the one before
}

// Looks takes the cluster through what has been read.
func (c *Cluster) Looks() iter.Seq[Look] {
	return func(yield func(Look) bool) {
		c.forget()
		c.byName = slices.SortedFunc(maps.Values(c.groups), func(a, b *groupSeries) int { return strings.Compare(a.name, b.name) })
		c.due = append(c.due, c.schedule()...)
		c.findUnrest()
		for len(c.due) > 0 && (c.ended || c.searched.Sub(c.due[0].At) > 2*c.latest.leadIn()) {
			c.before, c.Look, c.due = c.At, c.due[0], c.due[1:]
			c.choose(c.inNewStride(c.before, c.At) || len(c.due) == 0)
			if c.advance(); !yield(c.Look) {
				return
			}
		}
	}
}

func (c *Cluster) advance() {
	for _, topic := range c.shownTopics {
		topic.advance(c.Look)
	}
	for _, group := range c.shownGroups {
		group.members.advance(c.Look)
		group.state.advance(c.Look)
		for _, r := range group.readers {
			if r.advance(c.Look); group.wasLeftOut && r.lostAt == 0 {
				r.lastRead = c.before // or it would not have been calm
			}
		}
	}
}

func (c *Cluster) add(f *found) {
	if (f.group != "" && !c.Groups(f.group)) || (f.topic != "" && !c.Topics(f.topic)) {
		return
	}
	switch {
	case f.valid && len(f.samples) > 0 && f.figure != lagBehindEnd:
		c.series(f.seriesID).add(f)
		if f.figure == end {
			c.topics[f.topic].derived = f.derived
		}
		c.noteScrapes(f.samples, f.figure == commit || f.figure == commitSum || f.figure == committedTotal)
	case f.group != "" && c.groups[f.group] == nil:
		c.remarks.unmeasured(f.group, f.topic)
	}
}

// series finds a series, or adds it. The pointer is good until the next call.
func (c *Cluster) series(id seriesID) *series {
	var topic *topicSeries
	if id.figure.hasTopic() {
		topic = entry(&c.topics, id.topic)
		topic.name = id.topic
	}
	if !id.figure.hasGroup() {
		return topic.series(id)
	}
	group := entry(&c.groups, id.group)
	switch group.name = id.group; id.figure {
	case members:
		return &group.members
	case state:
		return &group.state
	}
	r := group.reader(id.topic)
	if r == nil {
		r = &readerSeries{topic: topic}
		group.readers = append(group.readers, r)
	}
	return r.series(id)
}

// offset finds the series of an offset, or returns nil.
func (c *Cluster) offset(id seriesID) *series {
	var list []series
	if topic := c.topics[id.topic]; topic != nil && id.figure == end {
		list = topic.ends
	} else if r := c.groups[id.group].reader(id.topic); r != nil && id.figure == commitSum {
		return &r.progress
	} else if r != nil {
		list = r.commits
	}
	if id.partition < len(list) {
		return &list[id.partition]
	}
	return nil
}

func (g *groupSeries) reader(topic string) *readerSeries {
	for i := 0; g != nil && i < len(g.readers); i++ {
		if g.readers[i].topic.name == topic {
			return g.readers[i]
		}
	}
	return nil
}

func entry[K comparable, T any](m *map[K]*T, key K) *T {
	if *m == nil {
		*m = map[K]*T{}
	}
	if (*m)[key] == nil {
		(*m)[key] = new(T)
	}
	return (*m)[key]
}

func element[T any](items *[]T, i int) *T {
	if lacking := i + 1 - len(*items); lacking > 0 {
		*items = append(*items, make([]T, lacking)...)
	}
	return &(*items)[i]
}

// forget drops the groups and topics that have long been gone, so that memory does not grow with the range.
func (c *Cluster) forget() {
	allGone := func(list ...series) bool {
		return !slices.ContainsFunc(list, func(s series) bool { return s.awaited() || (s.seen != 0 && c.At.Sub(s.seen) <= forgetAfter) })
	}
	read := map[*topicSeries]bool{}
	for name, group := range c.groups {
		c.remarks.review(group)
		group.readers = slices.DeleteFunc(group.readers, func(r *readerSeries) bool { return allGone(r.commits...) && allGone(r.progress, r.waiting) })
		for _, r := range group.readers {
			read[r.topic] = true
		}
		if len(group.readers) == 0 && allGone(group.members, group.state) {
			delete(c.groups, name)
		}
	}
	maps.DeleteFunc(c.topics, func(_ string, t *topicSeries) bool { return !read[t] && allGone(t.ends...) && allGone(t.written) })
}

// Read shows only the samples that are new at this look. All else is unknown.
func (c *Cluster) Read(context.Context) (*lag.Reading, error) {
	reading := &lag.Reading{Logs: make(map[string]*lag.Log, len(c.shownTopics)), Groups: make([]lag.GroupReading, 0, len(c.shownGroups)), Abridged: c.abridged}
	for _, topic := range c.shownTopics {
		if topic.log = topic.read(c.Look); topic.log != nil {
			reading.Logs[topic.name], topic.log.WasLeftOut = topic.log, topic.wasLeftOut
		}
	}
	for _, group := range c.shownGroups {
		reading.Groups = append(reading.Groups, lag.GroupReading{})
		if !c.readGroup(group, &reading.Groups[len(reading.Groups)-1]) {
			reading.Groups = reading.Groups[:len(reading.Groups)-1]
		}
	}
	return reading, nil
}

// Peek answers nothing: the history has no records.
func (*Cluster) Peek(context.Context, []lag.Probe) {}

func (c *Cluster) readGroup(group *groupSeries, g *lag.GroupReading) (exists bool) {
	if group.commits == nil {
		group.commits = map[string][]lag.Commit{}
	}
	clear(group.commits)
	g.Name, g.Members, g.Commits, g.WasLeftOut = group.name, int(group.members.number()), group.commits, group.wasLeftOut
	if group.state.fresh {
		g.State = group.state.source.state
	}
	lastSeen, fresh := max(group.members.seen, group.state.seen), false
	for _, r := range group.readers {
		if lastSeen = max(lastSeen, r.seen); r.seen != 0 && r.topic.log != nil {
			g.Commits[r.topic.name], fresh = r.read(c.Look), fresh || r.fresh
		}
	}
	// A group that cannot be read keeps its habits, and one that is not listed loses them.
	if !fresh && len(g.Commits) > 0 {
		g.Err = errNoSample
	}
	return lastSeen != 0 && (c.lately(lastSeen) || !slices.Contains(c.Expected, group.name))
}

// InHole reports whether the current look lacks something of a group on a topic that was there shortly before.
func (c *Cluster) InHole(group, topic string) bool {
	r := c.groups[group].reader(topic)
	return r != nil && r.lastHole == c.At
}

// MadeUp reports whether a topic's offsets may be made up from sums, so that no command may use them.
func (c *Cluster) MadeUp(topic string) bool { return c.topics[topic] == nil || c.topics[topic].summed }

// Offset is one that a cluster has now: the end of a partition, or with a Group the sum of its commits on a topic.
type Offset struct {
	Group, Topic string
	Partition    int
	Value        int64
}

// LeadsTo reports whether the history ends in offsets from which those of a live cluster can have come.
func (c *Cluster) LeadsTo(now time.Time, offsets []Offset) bool {
	var e evidence
	for _, o := range offsets {
		id := seriesID{end, o.Group, o.Topic, o.Partition}
		if o.Group != "" {
			id.figure = commitSum
		}
		e.weigh(c, id, sample{model.TimeFromUnixNano(now.UnixNano()), o.Value})
	}
	return e.agrees()
}
