package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Settings says how one cluster is collected and judged.
type Settings struct {
	Cluster  string        // the kafka_cluster label
	Interval time.Duration // between the starts of two cycles; 0 means 15 seconds
	Timeout  time.Duration // for one cycle; 0 means the interval, and at least a second

	Policy alerts.Policy

	Granularity     Granularity
	PartitionOwners bool // export each partition's owner
	MaxSeries       int  // groups past it are dropped; 0 means no cap
	Shard           lag.Shard

	HideLeftTopics bool // leave out the topics that a live group no longer subscribes to

	DetailBudget int // at the granularity Automatic, the most series with a partition label

	MaxProbes int // as in lag.Look

	// These are for replaying history.
	Now          func() time.Time               // nil means time.Now
	Uptime       func() time.Duration           // a clock that never steps; nil means the one that Now carries
	InHole       func(group, topic string) bool // tells where the source has no data just now; may be nil
	WholeHistory bool                           // no closed incident is forgotten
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

func (s *Settings) now() time.Time {
	if s.Now == nil {
		return time.Now()
	}
	return s.Now()
}
