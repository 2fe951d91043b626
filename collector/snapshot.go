package collector

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/trend"
	"github.com/lagwatch/lagwatch/lag"
)

// Snapshot is what one cycle found. It is never changed once published, and
// its readers must not change it either. A pointer to a number is nil, and a
// time is zero, where the value is unknown.
type Snapshot struct {
	Cluster  string
	Shard    lag.Shard
	Interval time.Duration
	Took     time.Duration

	// Err is why the last cycle did not reach the source. The fields below
	// then stand from the last success, and are emptied after three intervals.
	Err error

	LastSuccess  time.Time // when the fields below were measured
	ListingError error     // why groups may be lacking
	Features     []lag.Feature
	Brokers      []lag.Broker
	Topics       []Topic         // by name; only this shard's
	Groups       []Group         // by name
	Unmeasured   []Unmeasured    // by name
	Present      map[string]bool // for each expected group, unless that is unknown
	Missing      []Missing       // by name

	unsupported      []Group // listed, so their kind and state are known, though their lag is not
	granularity      Granularity
	owners           bool
	overDetailBudget int
}

// StaleAfter is how long the snapshot's figures can be trusted without a newer cycle.
func (s *Snapshot) StaleAfter() time.Duration { return staleCycles * max(s.Interval, s.Took) }

// Missing is an expected group that does not exist.
type Missing struct {
	Name    string
	Finding alerts.Finding
	Routing alerts.Routing
}

// Unmeasured is a group that was left out.
type Unmeasured struct {
	Name   string
	Reason string // one of the constants below
	Err    error

	Routing *alerts.Routing // nil unless an override gives the group labels or a runbook
}

// The reasons for leaving a group out.
const (
	Failed        = "error"
	Unsupported   = "unsupported"
	OverSeriesCap = "series_cap"
	Denied        = "denied" // an ACL hides a group that the policy does not name
)

// Topic is one topic, whether or not a group reads it.
type Topic struct {
	Name string
	*lag.Log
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

	MemberList       []lag.Owner // nil when the source does not tell
	Rebalances       int64       // since lagwatch first saw the group
	RecentRebalances int         // in the last 10 minutes
	LeftToRestore    *int64      // changelog records, for a Streams group
	Connector        *lag.Connector
}

// Level is the group's verdict: the highest level of its findings.
func (g *Group) Level() alerts.Level {
	level := alerts.OK
	for i := range g.Topics {
		level = max(level, g.Topics[i].Level())
	}
	return level
}

// GroupTopic is one group on one topic.
type GroupTopic struct {
	Topic      string
	Partitions []Partition // by partition number; at the granularity Automatic, only in Group.Unpacked
	Limits     alerts.Limits
	Findings   []alerts.Finding // the highest level first
	MovedOn    bool             // the group's members no longer subscribe to it

	// These are nil unless every partition was measured, but ConfirmedLost and Ahead stay while they are above 0.
	LagSum, CommitSum, Lost, ConfirmedLost, Ahead *int64

	// These are the worst of the partitions for which they are known. A 0 needs them all.
	MaxLag, MaxWindow            *int64
	MaxAge, MaxOverdue, Headroom *time.Duration

	NewestCommit time.Time
	Committed    int64 // how far its commits have moved forward since lagwatch first saw it

	// These count partitions.
	Uncommitted, Estimated, Unmeasured int
	EventTimeFallbacks                 *int // nil unless event time comes from a header

	// Unjudged counts partitions where work has waited since before lagwatch first
	// looked, for a time that nothing tells. A stall there may not have raised its alert yet.
	Unjudged int

	// TimesPending is set while commit times are loading that may show such a stall.
	TimesPending bool

	Waiting  *int64 // the sum of the replay windows; nil unless every partition was measured
	InFlight *int64 // offsets in a batch that was begun, which a crash would repeat
	Skipped  int64  // records that the live consumer was reset past, since lagwatch first saw it

	Trend                 alerts.Trend   // empty until known
	UsualWait             *time.Duration // the longest wait for a checkpoint that recurs
	Delay                 *time.Duration // how long the first waiting record has been in the log
	Drain                 *time.Duration // 0 when nothing waits; nil unless the backlog shrinks
	WriteRate, CommitRate *float64       // offsets a second, over all partitions
	History               []Point        // the last hour or more, oldest first

	Diagnosis alerts.Diagnosis // zero unless there are findings
	Routing   alerts.Routing

	packed packedPartitions
	advice *advice
	detail detail
}

// Level is the highest level of the findings.
func (t *GroupTopic) Level() alerts.Level {
	level := alerts.OK
	for _, f := range t.Findings {
		level = max(level, f.Level)
	}
	return level
}

// Complete reports whether there is evidence enough to call the topic ok when it has no findings.
func (t *GroupTopic) Complete() bool { return t.Unmeasured == 0 && !t.TimesPending }

// Point is one moment of a group's history on a topic. While nothing changes, no
// point is added, so the last one holds until the snapshot's time.
type Point = trend.Point

// Partition is one group on one partition. Unless Measured is set, only
// Commit, LastCommit and Owner hold.
type Partition struct {
	lag.Offsets // Start is Unknown where the source cannot tell; so is a Commit that could not be read

	Measured  bool
	Estimated bool // the first waiting record was not read: Window is an upper bound, and Age a guess
	AgeKnown  bool

	AgeAtLeast     bool         // Age is only a lower bound
	OverdueAtLeast bool         // Overdue is only a lower bound; at 0 it is unknown
	Level          alerts.Level // the highest level that this partition's own values reach

	Lag     int64
	Window  int64         // the replay window
	Age     time.Duration // lag in seconds
	Overdue time.Duration

	LastCommit time.Time
	Owner      *lag.Owner
	First      *lag.Record // the first waiting record, with only the headers that may be shown
}

func (p *Partition) overdueKnown() bool { return p.Measured && (p.Overdue > 0 || !p.OverdueAtLeast) }
