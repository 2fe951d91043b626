package collector

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// cycle turns one Reading into one Snapshot: it measures and judges each group, and chooses its series.
type cycle struct {
	settings  *Settings
	reading   *lag.Reading
	meter     *lag.Meter
	judge     *judge.Judge
	incidents *incident.Tracker
	peers     func() []*Snapshot // may be nil
	now       lag.Instant
	stepped   bool
}

func (c *cycle) run(began lag.Instant, peek func([]lag.Probe)) *Snapshot {
	r, s := c.reading, c.settings
	groups := c.meter.Begin(lag.Look{
		Reading: r, Began: began, Now: c.now, Interval: s.Interval, Stepped: c.stepped, Shard: s.Shard,
		HideLeftTopics: s.HideLeftTopics, MaxProbes: s.MaxProbes, Peek: peek, Consumer: c.judge.Consumer, Pages: c.incidents.Pages,
	})
	admitted, leftOut := c.admit(groups)
	measured := make([]Group, len(admitted))
	c.meter.Measure(admitted, func(i int, g *lag.Group, topics []lag.Measurement) {
		measured[i] = Group{Group: *g, Topics: make([]GroupTopic, 0, len(topics))}
		if len(topics) == 0 {
			measured[i].Routing = &c.judge.Book.Group(g.Name).Routing
		}
		c.judge.Group(g.Name, topics, r.Brokers, func(t *lag.Measurement, v *judge.Verdict) {
			measured[i].Topics = append(measured[i].Topics, GroupTopic{Progress: t.Keep(s.Granularity == Automatic), Verdict: *v})
		})
	})
	if !r.Abridged {
		c.judge.Book.KeepOnly(groups)
		c.judge.KeepOnly(c.meter.Memory)
	}

	snapshot := &Snapshot{
		LastSuccess: c.now.Time(), ListingError: r.ListingError, Features: r.Features, Brokers: r.Brokers,
		Topics: c.topics(), Groups: measured, Unmeasured: leftOut,
	}
	for i := range r.Groups {
		if g := &r.Groups[i]; errors.Is(g.Err, errors.ErrUnsupported) && g.Type != "" && utf8.ValidString(g.Name) {
			listed := lag.Group{Name: g.Name, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType, Members: lag.Unknown, LeftToRestore: lag.Unknown}
			snapshot.unsupported = append(snapshot.unsupported, Group{Group: listed})
		}
	}
	c.judgePresence(snapshot)
	c.trackIncidents(snapshot)
	c.chooseDetail(snapshot)
	return snapshot
}

func (c *cycle) topics() []Topic {
	topics := make([]Topic, 0, len(c.reading.Logs))
	for name, log := range c.reading.Logs {
		if !c.settings.Shard.HasTopic(name) {
			continue
		}
		seen := c.meter.Topics[name]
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
		switch g, listed := lag.FindGroup(c.reading.Groups, name); {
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
		f := alerts.Missing()
		if f.Level = c.judge.Book.Ceiling(name, ""); !s.Present[name] && f.Level != alerts.OK {
			s.Missing = append(s.Missing, Missing{name, f, c.judge.Book.Group(name).Routing})
		}
	}
}
