package collector

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// Snapshot is what one cycle found. It is never changed once published, and
// its readers must not change it either.
type Snapshot struct {
	Cluster  string
	Shard    lag.Shard
	Interval time.Duration
	Took     time.Duration

	// These stand whether or not the source can be read.
	Incidents []incident.Incident // pending and open, by id
	History   []incident.Incident // closed, the oldest first
	Pipelines *incident.Pipelines // nil if no group is known to write a topic; stale while Err is set
	Watched   time.Duration       // for how long the cluster has been watched, across restarts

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
	lag.Group
	Topics  []GroupTopic    // by name
	Routing *alerts.Routing // set only while it has no topic, since each topic has its own
}

// Level is the group's verdict: the highest level of its findings.
func (g *Group) Level() alerts.Level {
	level := alerts.OK
	for i := range g.Topics {
		level = max(level, g.Topics[i].Level())
	}
	return level
}

// MembersNeeded is how many members would keep up and drain the backlog in time.
// It is Unknown until the group has been behind, and where more would not help.
func (g *Group) MembersNeeded() int {
	var needed judge.MembersNeeded
	for i := range g.Topics {
		needed.Add(&g.Topics[i].Progress, &g.Topics[i].Verdict)
	}
	return needed.Result(g.Members)
}

// Unpacked returns the group with the Partitions of each topic filled in. That
// is a copy at the granularity Automatic, where a snapshot keeps them packed.
func (g *Group) Unpacked() *Group {
	unpacked := Group{g.Group, slices.Clone(g.Topics), g.Routing}
	for i := range unpacked.Topics {
		unpacked.Topics[i].Partitions = g.Topics[i].Unpacked()
	}
	return &unpacked
}

// GroupTopic is one group on one topic: what was measured, and what it means.
type GroupTopic struct {
	lag.Progress
	judge.Verdict
	detail detail
	hit    *incident.Hit // the words of its findings; nil unless it has some
}

// Complete reports whether there is evidence enough to call the topic ok.
func (t *GroupTopic) Complete() bool { return t.Progress.Complete() && !t.MayBeStuckAtStart() }

// MayBeStuckAtStart reports a stall that would raise an alert, if only a commit told when it began.
func (t *GroupTopic) MayBeStuckAtStart() bool {
	return t.Unstarted > 0 && len(t.Findings) == 0 && t.Limits.Checkpoint != alerts.Threshold[time.Duration]{}
}
