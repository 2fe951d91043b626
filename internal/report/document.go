package report

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
)

// Document is the shape of `check --output=json` and of the API. What is
// unknown is null. Ages count up to the cluster's MeasuredAt.
//
// Groups and Topic.Partitions are there for whoever decodes the JSON. This package
// leaves them nil and makes their items one at a time, to bound its memory.
type Document struct {
	Verdict Verdict `json:"verdict"` // of everything, whatever the query
	Listing
	Incidents []Incident `json:"incidents,omitempty"` // only from `check`: the open and pending ones
	Groups    []Group    `json:"groups,omitzero"`
}

// Listing is what a list of groups and a list of incidents both begin with.
type Listing struct {
	Clusters        []Cluster       `json:"clusters"`
	PendingClusters int             `json:"pending_clusters"` // still in their first cycle
	Counts          map[Verdict]int `json:"counts"`           // of the items that match, but for the query's verdict
	Total           int             `json:"total"`            // items that match, on all pages
	Page            int             `json:"page"`
	Pages           int             `json:"pages"`
}

// Cluster says how far a cluster's figures can be trusted.
type Cluster struct {
	Name            string           `json:"name"`
	Shard           string           `json:"shard,omitempty"`
	Up              bool             `json:"up"`
	Error           string           `json:"error,omitempty"`
	ListingError    string           `json:"listing_error,omitempty"`
	MeasuredAt      *time.Time       `json:"measured_at"`
	Stale           bool             `json:"stale"` // it is down, or StaleAfter has passed since MeasuredAt
	StaleAfter      Seconds          `json:"stale_after_seconds"`
	MissingFeatures []MissingFeature `json:"missing_features"`
}

// MissingFeature is an optional part of a source that does not work.
type MissingFeature struct {
	Name  string `json:"name"`
	Needs string `json:"needs"` // such as an ACL to grant
}

// Figures are the measures that a partition, a topic and a group share. Over
// several partitions, records are summed, times are the worst known, and the
// checkpoint's age is that of the newest commit.
type Figures struct {
	Lag           *int64   `json:"lag"`
	Age           *Seconds `json:"lag_seconds"`
	Window        *int64   `json:"replay_window_records"`
	CheckpointAge *Seconds `json:"checkpoint_age_seconds"`
	Overdue       *Seconds `json:"checkpoint_overdue_seconds"`
	Lost          *int64   `json:"lost_records"`
	Ahead         *int64   `json:"ahead_records"`
	Estimated     bool     `json:"estimated"` // Age is a guess, and Window an upper bound

	// These mark a figure that is only a lower bound.
	AgeAtLeast     bool `json:"lag_seconds_at_least,omitempty"`
	OverdueAtLeast bool `json:"checkpoint_overdue_at_least,omitempty"`
}

// Progress says which way the backlog of a topic or a group goes.
type Progress struct {
	Trend   *alerts.Trend `json:"trend"`
	Drain   *Seconds      `json:"drain_seconds"`
	Waiting *int64        `json:"waiting_records"`
}

// Diagnosis says why a topic is not ok, or is starved. A group has that of its first topic.
type Diagnosis struct {
	Cause    alerts.Cause `json:"cause,omitempty"`
	Evidence string       `json:"evidence,omitempty"`
	NextStep string       `json:"next_step,omitempty"`
	Command  string       `json:"command,omitempty"`
	Since    *time.Time   `json:"waiting_since,omitempty"`
}

// Routing is what the overrides say about whose a topic is. A group has that of its first topic.
type Routing struct {
	Labels     map[string]string `json:"labels,omitempty"`
	RunbookURL string            `json:"runbook_url,omitempty"`
}

// Seconds is a span of time, to the millisecond.
type Seconds float64

// Group is one consumer group.
type Group struct {
	Cluster       string     `json:"cluster"`
	Name          string     `json:"group"`
	Verdict       Verdict    `json:"verdict"`
	Reasons       []Reason   `json:"reasons"` // the worst first
	State         string     `json:"state,omitempty"`
	Type          string     `json:"type,omitempty"`
	ProtocolType  string     `json:"protocol_type,omitempty"`
	Members       *int       `json:"members"`
	OffsetsExpire *time.Time `json:"offsets_expire_at"`
	Stale         bool       `json:"stale,omitempty"` // as its cluster
	Figures
	Progress
	Diagnosis
	Routing
	Rebalances       *int64     `json:"rebalances_total"`
	RecentRebalances *int       `json:"rebalances_last_10m"`
	LeftToRestore    *int64     `json:"restore_records,omitempty"`
	Connector        *Connector `json:"connector,omitempty"`
	MembersNeeded    *int       `json:"members_needed,omitempty"`
	Chain            []Hop      `json:"chain,omitempty"`       // in the order of flow
	MemberList       []Member   `json:"member_list,omitempty"` // the furthest behind first
	Topics           []Topic    `json:"topics,omitzero"`       // the one that stopped first, then the worst first
}

// Connector is the Kafka Connect connector that runs a group.
type Connector struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Tasks  int    `json:"tasks"`
	Failed int    `json:"failed_tasks"`
	Paused int    `json:"paused_tasks"`
}

// Member is one member of a group, with the figures of the partitions that it holds.
type Member struct {
	Owner
	Verdict    Verdict          `json:"verdict,omitempty"`    // warn or page, if one of its partitions does
	Partitions map[string][]int `json:"partitions,omitempty"` // by topic
	Lag        *int64           `json:"lag"`
	Overdue    *Seconds         `json:"checkpoint_overdue_seconds"`

	OverdueAtLeast bool `json:"checkpoint_overdue_at_least,omitempty"`
}

// Reason is one ground for a verdict other than ok.
type Reason struct {
	Verdict   Verdict `json:"verdict"`
	Signal    string  `json:"signal"`
	Topic     string  `json:"topic,omitempty"`
	Partition *int    `json:"partition,omitempty"` // the worst one
	Text      string  `json:"text"`

	Alert      string       `json:"alert,omitempty"`       // the name of the shipped rule, and of its section in the runbook
	Partitions int          `json:"partitions,omitempty"`  // how many are at this level
	Value      *float64     `json:"value,omitempty"`       // in records or seconds, as the signal has it
	Threshold  *float64     `json:"threshold,omitempty"`   // in the same unit
	Learnt     string       `json:"learnt_from,omitempty"` // empty unless the threshold was learnt
	Cause      alerts.Cause `json:"cause,omitempty"`
	RunbookURL string       `json:"runbook_url,omitempty"` // the override's
}

// Topic is one group on one topic.
type Topic struct {
	Name    string  `json:"topic"`
	Verdict Verdict `json:"verdict"`
	Figures
	Progress
	Diagnosis
	Routing
	UsualWait      *Seconds    `json:"usual_wait_seconds"`
	UsualDelay     *Seconds    `json:"usual_delay_seconds"`              // at this hour, with the wait
	UsualWriteRate *float64    `json:"usual_written_records_per_second"` // at this hour
	Habit          string      `json:"habit,omitempty"`                  // with the thresholds in force, as a sentence
	Delay          *Seconds    `json:"delay_seconds"`
	WriteRate      *float64    `json:"written_records_per_second"`
	CommitRate     *float64    `json:"committed_records_per_second"`
	Skipped        *int64      `json:"skipped_records_total"`
	Reset          *Reset      `json:"reset,omitempty"`
	InFlight       *int64      `json:"in_flight_records,omitempty"`
	MaxLag         *int64      `json:"max_lag"`
	Headroom       *Seconds    `json:"retention_headroom_seconds"`
	Uncommitted    int         `json:"uncommitted_partitions"`
	Unmeasured     int         `json:"unmeasured_partitions"`
	Unjudged       int         `json:"unjudged_partitions"`
	Fallbacks      *int        `json:"event_time_fallback_partitions,omitempty"`
	MovedOn        bool        `json:"moved_on"`
	MaxVerdict     Verdict     `json:"max_verdict"`
	MutedUntil     *time.Time  `json:"muted_until,omitempty"`
	Thresholds     Thresholds  `json:"thresholds"`
	EndToEnd       *Seconds    `json:"end_to_end_delay_seconds,omitempty"`
	Capacity       *Capacity   `json:"capacity,omitempty"`
	Partitions     []Partition `json:"partitions,omitzero"` // by number

	snapshot *collector.Snapshot
	group    *collector.Group
	measured *collector.GroupTopic
}

// Thresholds are those in force.
type Thresholds struct {
	Lag     Levels[int64]   `json:"lag"`
	Age     Levels[Seconds] `json:"lag_seconds"`
	Overdue Levels[Seconds] `json:"checkpoint_overdue_seconds"`
	Behind  Levels[Seconds] `json:"behind_seconds"` // on the delay
	Silence *Seconds        `json:"expect_records_every_seconds,omitempty"`
}

// Levels is one threshold. A level that is off is nil.
type Levels[T any] struct {
	Warn   *T     `json:"warn"`
	Page   *T     `json:"page"`
	Learnt string `json:"learnt_from,omitempty"`
}

// Partition is one group on one partition.
type Partition struct {
	ID       int     `json:"partition"`
	Measured bool    `json:"measured"`
	Verdict  Verdict `json:"verdict,omitempty"` // warn or page, if its own figures reach that
	Start    *int64  `json:"start"`
	Commit   *int64  `json:"commit"`
	Stable   *int64  `json:"stable"`
	End      *int64  `json:"end"`
	Figures
	LastCommit *time.Time `json:"last_commit_at"`
	Owner      *Owner     `json:"owner"`
	First      *Record    `json:"first_waiting"`
}

// Owner is the member that holds a partition.
type Owner struct {
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
	MemberID string `json:"member_id,omitempty"`
}

// Record is the first record that a restart would be handed.
type Record struct {
	Offset  int64             `json:"offset"`
	Time    *time.Time        `json:"time"`
	Headers map[string]string `json:"headers,omitempty"`
}
