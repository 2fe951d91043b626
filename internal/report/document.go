package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/lagwatch/lagwatch/collector"
)

// JSON writes every group of the snapshots as one Document.
func JSON(w io.Writer, snapshots ...*collector.Snapshot) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(NewIndex(snapshots...).Select(Query{}))
}

// Document is the shape of `check --output=json` and of the API. What is
// unknown is null. Ages count up to the cluster's MeasuredAt.
type Document struct {
	Verdict         Verdict         `json:"verdict"` // of everything, whatever the query
	Clusters        []Cluster       `json:"clusters"`
	PendingClusters int             `json:"pending_clusters"` // still in their first cycle
	Counts          map[Verdict]int `json:"counts"`           // of the groups that match, but for the query's verdict
	Total           int             `json:"total"`            // groups that match, on all pages
	Page            int             `json:"page"`
	Pages           int             `json:"pages"`
	Groups          []Group         `json:"groups"`
}

// Cluster says how far a cluster's figures can be trusted.
type Cluster struct {
	Name            string           `json:"name"`
	Shard           string           `json:"shard,omitempty"`
	Up              bool             `json:"up"`
	Error           string           `json:"error,omitempty"`
	ListingError    string           `json:"listing_error,omitempty"`
	MeasuredAt      *time.Time       `json:"measured_at"`
	MissingFeatures []MissingFeature `json:"missing_features"`
}

// MissingFeature is an optional part of a source that does not work.
type MissingFeature struct {
	Name  string `json:"name"`
	Needs string `json:"needs"` // such as a right to grant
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
	Figures
	Topics []Topic `json:"topics"` // the worst first
}

// Reason is one cause of a verdict other than ok.
type Reason struct {
	Verdict   Verdict `json:"verdict"`
	Signal    string  `json:"signal"`
	Topic     string  `json:"topic,omitempty"`
	Partition *int    `json:"partition,omitempty"` // the worst one
	Text      string  `json:"text"`
}

// Topic is one group on one topic.
type Topic struct {
	Name    string  `json:"topic"`
	Verdict Verdict `json:"verdict"`
	Figures
	MaxLag      *int64      `json:"max_lag"`
	Headroom    *Seconds    `json:"retention_headroom_seconds"`
	Uncommitted int         `json:"uncommitted_partitions"`
	Unmeasured  int         `json:"unmeasured_partitions"`
	Fallbacks   *int        `json:"event_time_fallback_partitions,omitempty"`
	MovedOn     bool        `json:"moved_on"`
	MaxVerdict  Verdict     `json:"max_verdict"`
	Thresholds  Thresholds  `json:"thresholds"`
	Partitions  []Partition `json:"partitions,omitzero"` // by number
}

// Thresholds are those in force.
type Thresholds struct {
	Lag     Levels[int64]   `json:"lag"`
	Age     Levels[Seconds] `json:"lag_seconds"`
	Overdue Levels[Seconds] `json:"checkpoint_overdue_seconds"`
}

// Levels is one threshold. A level that is off is nil.
type Levels[T any] struct {
	Warn *T `json:"warn"`
	Page *T `json:"page"`
}

// Partition is one group on one partition.
type Partition struct {
	ID       int    `json:"partition"`
	Measured bool   `json:"measured"`
	Start    *int64 `json:"start"`
	Commit   *int64 `json:"commit"`
	Stable   *int64 `json:"stable"`
	End      *int64 `json:"end"`
	Figures
	LastCommit *time.Time `json:"last_commit_at"`
	Owner      *Owner     `json:"owner"`
	First      *Record    `json:"first_waiting"`
}

// Owner is the member that holds a partition.
type Owner struct {
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
}

// Record is the first record that a restart would be handed.
type Record struct {
	Offset  int64             `json:"offset"`
	Time    *time.Time        `json:"time"`
	Headers map[string]string `json:"headers,omitempty"`
}
