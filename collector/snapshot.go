package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Snapshot is what one cycle found. It is never changed once published, and
// its readers must not change it either. A pointer to a number is nil, and a
// time is zero, where the value is unknown.
type Snapshot struct {
	Cluster  string
	Shard    Shard
	Interval time.Duration
	Took     time.Duration

	// Err is why the last cycle did not reach the source. The fields below
	// then stand from the last success, and are emptied after three intervals.
	Err error

	LastSuccess  time.Time // when the fields below were measured
	ListingError error     // why groups may be lacking
	Features     []Feature
	Brokers      []Broker
	Topics       []Topic         // by name; only this shard's
	Groups       []Group         // by name
	Unmeasured   []Unmeasured    // by name
	Present      map[string]bool // for each expected group, unless that is unknown

	unsupported []Group // listed, so their kind and state are known, though their lag is not
	granularity Granularity
	owners      bool
}

// Unmeasured is a group that was left out.
type Unmeasured struct {
	Name   string
	Reason string // one of the three below
	Err    error
}

// The reasons for leaving a group out.
const (
	Failed        = "error"
	Unsupported   = "unsupported"
	OverSeriesCap = "series_cap"
)

// Topic is one topic, whether or not a group reads it.
type Topic struct {
	Name string
	*Log
	Produced        int64         // how far its ends have grown since lagwatch first saw it
	OpenTransaction time.Duration // the longest that a stable offset has stood below its end
}

// Group is one consumer group.
type Group struct {
	Name                      string
	State, Type, ProtocolType string
	Members                   int // or Unknown
	OffsetsExpire             time.Time
	Topics                    []GroupTopic // by name
}

// Level is the group's verdict: the highest level of its findings.
func (g *Group) Level() alerts.Level {
	level := alerts.OK
	for i := range g.Topics {
		for _, f := range g.Topics[i].Findings {
			level = max(level, f.Level)
		}
	}
	return level
}

// GroupTopic is one group on one topic.
type GroupTopic struct {
	Topic      string
	Partitions []Partition // by partition number
	Limits     alerts.Limits
	Findings   []alerts.Finding // the highest level first
	MovedOn    bool             // the group's members no longer subscribe to it

	// These are nil unless every partition was measured.
	LagSum, CommitSum, Lost, ConfirmedLost, Ahead *int64

	// These are the worst of the partitions for which they are known.
	MaxLag, MaxWindow            *int64
	MaxAge, MaxOverdue, Headroom *time.Duration

	NewestCommit time.Time
	Committed    int64 // how far its commits have moved forward since lagwatch first saw it

	// These count partitions.
	Uncommitted, Estimated, Unmeasured int
	EventTimeFallbacks                 *int // nil unless event time comes from a header
}

// Partition is one group on one partition. Unless Measured is set, only
// Commit, LastCommit and Owner hold.
type Partition struct {
	lag.Offsets // Start is Unknown where the source cannot tell; so is a Commit that could not be read

	Measured  bool
	Estimated bool // the first waiting record was not read: Window is an upper bound, and Age a guess
	AgeKnown  bool

	Lag     int64
	Window  int64         // the replay window
	Age     time.Duration // lag in seconds
	Overdue time.Duration

	LastCommit time.Time
	Owner      *Owner
	First      *Record // the first waiting record, with only the headers that may be shown
}
