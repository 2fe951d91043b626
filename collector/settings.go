package collector

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Settings says how one cluster is collected and judged.
type Settings struct {
	Cluster  string        // the kafka_cluster label
	Interval time.Duration // between the starts of two cycles; 0 means 15 seconds
	Timeout  time.Duration // for one cycle; 0 means the interval, and at least a second

	Policy    alerts.Policy
	Consumers []Consumer // for each setting, the first match that has it wins

	Granularity     Granularity
	PartitionOwners bool // export each partition's owner
	MaxSeries       int  // groups past it are dropped; 0 means no cap
	Shard           lag.Shard

	HideLeftTopics bool // leave out the topics that a live group no longer subscribes to

	DetailBudget int // at the granularity Automatic, the most series with a partition label

	// MaxProbes is about how many first waiting records of one urgency the source is asked for in a
	// cycle, which bounds the memory for them. Past it, partitions take turns. 0 means no limit.
	MaxProbes int

	Now func() time.Time // for replaying history; nil means time.Now
}

// Granularity is the finest level at which series are exported.
type Granularity uint8

// ByTopic drops every series that has a partition label. Automatic keeps a few series
// for each healthy group and topic, and all of them where someone will look.
const (
	ByPartition Granularity = iota
	ByTopic
	Automatic
)

// Consumer tells what no broker knows about the groups and topics that it
// matches. A nil field is left to a later match.
type Consumer struct {
	Match          alerts.Match
	Isolation      *lag.Isolation
	StartsAtLatest *bool // auto.offset.reset is latest
	EventTime      *EventTime
	ShowHeaders    []string
	Detail         *bool // export every series at the granularity Automatic
}

// consumerSettings is the outcome of all Consumer entries for one group and topic.
type consumerSettings struct {
	isolation      lag.Isolation
	startsAtLatest bool
	eventTime      *EventTime
	shownHeaders   []string
	wantedHeaders  []string // those shown, and that of the event time
	detail         bool
}

func settingsOf(consumers []Consumer, cluster string, g *lag.GroupReading, topic string) consumerSettings {
	s := consumerSettings{startsAtLatest: g.ReportedLag != nil} // as share.auto.offset.reset does by default
	for _, c := range slices.Backward(consumers) {
		if !c.Match.Matches(cluster, g.Name, topic) {
			continue
		}
		if c.Isolation != nil {
			s.isolation = *c.Isolation
		}
		if c.StartsAtLatest != nil {
			s.startsAtLatest = *c.StartsAtLatest
		}
		if c.EventTime != nil {
			s.eventTime = c.EventTime
		}
		if c.ShowHeaders != nil {
			s.shownHeaders = c.ShowHeaders
		}
		if c.Detail != nil {
			s.detail = *c.Detail
		}
	}
	s.wantedHeaders = s.shownHeaders
	if s.eventTime != nil {
		s.wantedHeaders = append(slices.Clip(s.shownHeaders), s.eventTime.Header)
	}
	return s
}

// isolationAt corrects the setting where a commit proves it wrong: only a consumer
// that reads uncommitted gets past the stable offset.
func (s *consumerSettings) isolationAt(o lag.Offsets) lag.Isolation {
	if o.Commit > o.Stable {
		return lag.ReadUncommitted
	}
	return s.isolation
}

func (s *Settings) now() time.Time {
	if s.Now == nil {
		return time.Now()
	}
	return s.Now()
}
