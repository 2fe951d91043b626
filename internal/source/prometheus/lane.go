package prometheus

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/lag"
)

// forgetAfter keeps what was learnt about a group whose series are away for a night.
const forgetAfter = 25 * time.Hour

var errNoSample = errors.New("the history has no sample")

// Lane is the series of some groups and their topics. As a lag.Source it shows them at the current look.
type Lane struct {
	Look
	topics   map[string]*topicSeries
	groups   map[string]*groupSeries
	Expected []string // only one lane of a cluster may report them missing
}

type topicSeries struct{ starts, ends []series } // by partition

type groupSeries struct {
	members, info series
	topics        map[string]*commitSeries
}

// commitSeries is one group on one topic. The slices go by partition.
type commitSeries struct {
	commits  []series
	previous []model.SamplePair // the last commit that was not -1
	lastHole model.Time         // the last look that lacked something that was there shortly before
}

// seriesID names a series within a cluster.
type seriesID struct {
	metric, group, topic string
	partition            int
}

// series finds a series, or adds it. The pointer is good until the next call.
func (h *Lane) series(id seriesID) *series {
	if id.metric == endMetric || id.metric == startMetric {
		topic := entry(&h.topics, id.topic)
		if id.metric == startMetric {
			return element(&topic.starts, id.partition)
		}
		return element(&topic.ends, id.partition)
	}
	switch group := entry(&h.groups, id.group); id.metric {
	case membersMetric:
		return &group.members
	case infoMetric:
		return &group.info
	default:
		return element(&entry(&group.topics, id.topic).commits, id.partition)
	}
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

// Advance moves each series on to a look.
func (h *Lane) Advance(to Look) {
	if to.At.Time().YearDay() != h.At.Time().YearDay() {
		h.forget()
	}
	h.Look = to
	each := func(list []series) {
		for i := range list {
			list[i].advance(h.Look)
		}
	}
	for _, topic := range h.topics {
		each(topic.starts)
		each(topic.ends)
	}
	for _, group := range h.groups {
		group.members.advance(h.Look)
		group.info.advance(h.Look)
		for _, topic := range group.topics {
			each(topic.commits)
		}
	}
}

// forget drops the topics and groups that have long been gone, so that memory does not grow with the range.
func (h *Lane) forget() {
	allGone := func(list ...series) bool {
		return !slices.ContainsFunc(list, func(s series) bool { return !s.gone(h.At, forgetAfter) })
	}
	for name, topic := range h.topics {
		if allGone(topic.ends...) {
			delete(h.topics, name)
		}
	}
	for name, group := range h.groups {
		for topic, series := range group.topics {
			if allGone(series.commits...) {
				delete(group.topics, topic)
			}
		}
		if len(group.topics) == 0 && allGone(group.members, group.info) {
			delete(h.groups, name)
		}
	}
}

// Read shows only the samples that are new at this look. All else is unknown.
func (h *Lane) Read(context.Context) (*lag.Reading, error) {
	reading := &lag.Reading{Logs: make(map[string]*lag.Log, len(h.topics)), Groups: make([]lag.GroupReading, 0, len(h.groups))}
	for name, topic := range h.topics {
		if log := topic.read(h.Look); len(log.Partitions) > 0 {
			reading.Logs[name] = log
		}
	}
	for name, group := range h.groups {
		if g, exists := h.readGroup(name, group, reading.Logs); exists {
			reading.Groups = append(reading.Groups, g)
		}
	}
	return reading, nil
}

// Peek answers nothing: the history has no records.
func (*Lane) Peek(context.Context, []lag.Probe) {}

func (t *topicSeries) read(l Look) *lag.Log {
	// The last partitions may be added later in the slice, or have gone when the topic was created anew.
	count, scraped := len(t.ends), slices.ContainsFunc(t.ends, func(s series) bool { return s.fresh })
	for count > 0 && (t.ends[count-1].seen == 0 || (scraped && !l.lately(t.ends[count-1].seen))) {
		count--
	}
	log := &lag.Log{Partitions: make([]lag.LogPartition, count)}
	for i := range log.Partitions {
		start, end := element(&t.starts, i).number(), t.ends[i].number()
		if end == 0 || (end > 0 && start > end) {
			start = end
		}
		log.Partitions[i] = lag.LogPartition{Start: start, Stable: end, End: end}
	}
	return log
}

func (s *series) number() int64 {
	if !s.fresh || s.value < 0 {
		return lag.Unknown
	}
	return s.value
}

func (h *Lane) readGroup(name string, group *groupSeries, logs map[string]*lag.Log) (g lag.GroupReading, exists bool) {
	g = lag.GroupReading{Name: name, Members: int(group.members.number()), Commits: make(map[string][]lag.Commit, len(group.topics))}
	if group.info.fresh {
		g.State = group.info.source.state
	}
	lastSeen, fresh := max(group.members.seen, group.info.seen), false
	for topic, series := range group.topics {
		var topicSeen model.Time
		for i := range series.commits {
			topicSeen, fresh = max(topicSeen, series.commits[i].seen), fresh || series.commits[i].fresh
		}
		if lastSeen = max(lastSeen, topicSeen); topicSeen != 0 && logs[topic] != nil {
			g.Commits[topic] = series.read(h.Look, logs[topic], h.topics[topic])
		}
	}
	// A group that cannot be read keeps its habits, and one that is not listed loses them.
	if !fresh && len(g.Commits) > 0 {
		g.Err = errNoSample
	}
	missed := !h.lately(lastSeen) && slices.Contains(h.Expected, name)
	return g, lastSeen != 0 && !missed
}

func (c *commitSeries) read(l Look, log *lag.Log, topic *topicSeries) []lag.Commit {
	anyCommit := slices.ContainsFunc(c.commits, func(s series) bool { return s.number() >= 0 })
	commits := make([]lag.Commit, len(log.Partitions))
	for i, partition := range log.Partitions {
		s, previous := element(&c.commits, i), element(&c.previous, i)
		offset := s.number()
		switch {
		case offset >= 0:
			// kafka_exporter reads the ends first, so a prompt consumer seems to be past the end.
			// It really is only if the end has not even reached the commit of the look before.
			if partition.End >= int64(previous.Value) {
				offset = min(offset, partition.End)
			}
			*previous = model.SamplePair{Timestamp: l.At, Value: model.SampleValue(s.value)}
		case l.lately(previous.Timestamp): // a -1 among real commits is a failed read
			c.lastHole = l.At
		case s.fresh && partition.Start >= 0:
			offset = lag.NoCommit
		case anyCommit:
			// Its lag cannot be told. As an unknown partition it would keep the others from having
			// a trend, so it is shown as drained, which raises nothing.
			offset = partition.End
		}
		if partition.End < 0 && l.lately(topic.ends[i].seen) {
			c.lastHole = l.At
		}
		commits[i].Offset = offset
	}
	return commits
}

// InHole reports whether the current look lacks something of a group on a topic that was there shortly before.
func (h *Lane) InHole(group, topic string) bool {
	g := h.groups[group]
	return g != nil && g.topics[topic] != nil && g.topics[topic].lastHole == h.At
}
