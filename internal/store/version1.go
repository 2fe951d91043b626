package store

import (
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// These types are format 1 of a cluster's part: a line for the cluster, then one for each topic and each group.
// Times are Unix milliseconds, and spans nanoseconds.

type line struct {
	Cluster *cluster `json:"cluster,omitzero"`
	Name    string   `json:"name,omitzero"`
	Topic   *topic   `json:"topic,omitzero"`
	Group   *group   `json:"group,omitzero"`
}

type cluster struct {
	ID string `json:"cluster_id,omitzero"`
}

type topic struct {
	ID         string       `json:"id,omitzero"`
	Produced   int64        `json:"produced,omitzero"`
	Partitions []logHistory `json:"partitions"`
}

type logHistory struct {
	Ends      []sample    `json:"ends"`
	HeldAt    int64       `json:"held_at,omitzero"`
	HeldSince lag.Instant `json:"held_since,omitzero"`
	Deletion  deletion    `json:"deletion,omitzero"`
}

type sample struct {
	End   int64       `json:"end"`
	First lag.Instant `json:"first"`
	Last  lag.Instant `json:"last"`
}

type deletion struct {
	Start   int64         `json:"start,omitzero"`
	Seen    bool          `json:"seen,omitzero"`
	MovedAt lag.Instant   `json:"moved_at,omitzero"`
	Step    float64       `json:"step,omitzero"`
	Period  time.Duration `json:"period,omitzero"`
}

type group struct {
	Readers    map[string]*reader `json:"topics"`
	Membership membership         `json:"membership,omitzero"`
	Restore    restore            `json:"restore,omitzero"`
	FirstSeen  lag.Instant        `json:"first_seen,omitzero"`
	ListedAt   lag.Instant        `json:"listed_at"`
	Type       string             `json:"type,omitzero"`
	Committed  bool               `json:"committed,omitzero"`
}

type membership struct {
	Seen        bool          `json:"seen,omitzero"`
	Generation  int32         `json:"generation,omitzero"`
	Fingerprint uint64        `json:"fingerprint,omitzero"`
	Rebalancing bool          `json:"rebalancing,omitzero"`
	HadMembers  bool          `json:"had_members,omitzero"`
	EmptySince  lag.Instant   `json:"empty_since,omitzero"`
	Rebalances  int64         `json:"rebalances,omitzero"`
	Recent      []lag.Instant `json:"recent,omitzero"`
}

type restore struct {
	Left   int64       `json:"left,omitzero"`
	FellAt lag.Instant `json:"fell_at,omitzero"`
}

type reader struct {
	ReportedAt  lag.Instant `json:"reported_at"`
	Committed   int64       `json:"committed,omitzero"`
	Partitions  []clock     `json:"partitions"`
	Shares      []share     `json:"shares,omitzero"`
	Trend       trend       `json:"trend"`
	Chart       chart       `json:"chart,omitzero"`
	BehindSince lag.Instant `json:"behind_since,omitzero"`
	TroubleAt   lag.Instant `json:"trouble_at,omitzero"`
}

type clock struct {
	Commit       int64       `json:"commit"`
	Moved        lag.Instant `json:"moved,omitzero"`
	LastCommit   lag.Instant `json:"last_commit,omitzero"`
	Base         int64       `json:"base,omitzero"`
	MarkersUntil int64       `json:"markers_until,omitzero"`
	Window       search      `json:"window"`
	SinceBase    *search     `json:"since_base,omitzero"`
	IdleAt       lag.Instant `json:"idle_at,omitzero"`
	Noticed      lag.Instant `json:"noticed,omitzero"`
	WaitStart    lag.Instant `json:"wait_start,omitzero"`
	Seen         bool        `json:"seen,omitzero"`
	Anchored     bool        `json:"anchored,omitzero"`
	Still        bool        `json:"still,omitzero"`
	MoveKnown    bool        `json:"move_known,omitzero"`
}

// search holds nothing of a record, which is read again after a restart.
type search struct {
	From int64 `json:"from,omitzero"`
}

type share struct {
	StartOffset int64 `json:"start_offset"`
	Lag         int64 `json:"lag"`
	Position    int64 `json:"position"`
	Seen        bool  `json:"seen,omitzero"`
}

type trend struct {
	LookedAt    lag.Instant   `json:"looked_at"`
	Cycle       time.Duration `json:"cycle"`
	Watched     time.Duration `json:"watched,omitzero"`
	Waits       waits         `json:"waits,omitzero"`
	Course      course        `json:"course,omitzero"`
	Rewinds     rewinds       `json:"rewinds,omitzero"`
	Checkpoints []checkpoint  `json:"checkpoints,omitzero"`
	Partitions  []pace        `json:"partitions"`
	Written     int64         `json:"written,omitzero"`
	Read        int64         `json:"read,omitzero"`
	ReadAt      lag.Instant   `json:"read_at,omitzero"`
	ReadMean    float64       `json:"read_mean,omitzero"`
	UsualDelay  time.Duration `json:"usual_delay,omitzero"`
	Loss        loss          `json:"loss,omitzero"`
	RestsOnLast int           `json:"rests_on_last,omitzero"`
	ReachedEnd  bool          `json:"reached_end,omitzero"`
}

type waits struct {
	Longest         []wait        `json:"longest,omitzero"`
	Count           int           `json:"count,omitzero"`
	Learnt          time.Duration `json:"learnt,omitzero"`
	Busy            time.Duration `json:"busy,omitzero"`
	Period          time.Duration `json:"period,omitzero"`
	PeriodDisproved bool          `json:"period_disproved,omitzero"`
}

type wait struct {
	Length time.Duration `json:"length"`
	End    lag.Instant   `json:"end"`
	Busy   time.Duration `json:"busy"`
}

type course struct {
	Direction int         `json:"direction,omitzero"`
	Level     int64       `json:"level,omitzero"`
	LevelAt   lag.Instant `json:"level_at,omitzero"`
	PeakAt    lag.Instant `json:"peak_at,omitzero"`
	Pace      float64     `json:"pace,omitzero"`
	Troughs   troughs     `json:"troughs,omitzero"`
}

type troughs struct {
	Climbing bool          `json:"climbing,omitzero"`
	Extreme  int64         `json:"extreme,omitzero"`
	Last     int64         `json:"last,omitzero"`
	At       lag.Instant   `json:"at,omitzero"`
	Gap      time.Duration `json:"gap,omitzero"`
	Rises    int           `json:"rises,omitzero"`
}

type rewinds struct {
	Count     int           `json:"count,omitzero"`
	Partition int           `json:"partition,omitzero"`
	Low       int64         `json:"low,omitzero"`
	High      int64         `json:"high,omitzero"`
	At        lag.Instant   `json:"at,omitzero"`
	Gap       time.Duration `json:"gap,omitzero"`
}

type checkpoint struct {
	At      lag.Instant `json:"at"`
	Seen    lag.Instant `json:"seen"`
	Backlog int64       `json:"backlog,omitzero"`
	Read    int64       `json:"read,omitzero"`
}

type pace struct {
	Backlog int64   `json:"backlog,omitzero"`
	Rate    float32 `json:"pace,omitzero"`
	Moves   uint8   `json:"moves,omitzero"`
	OnLast  uint8   `json:"on_last,omitzero"`
}

type loss struct {
	Total     int64       `json:"total,omitzero"`
	Recent    int64       `json:"recent,omitzero"`
	At        lag.Instant `json:"at,omitzero"`
	Partition int         `json:"partition,omitzero"`
	Trimmed   bool        `json:"trimmed,omitzero"`
	Retention bool        `json:"retention,omitzero"`
}

type chart struct {
	Points []point `json:"points,omitzero"`
	Next   point   `json:"next,omitzero"`
}

type point struct {
	Unix        int64   `json:"unix"`
	Backlog     float32 `json:"backlog,omitzero"`
	Written     float32 `json:"written,omitzero"`
	Committed   float32 `json:"committed,omitzero"`
	Checkpoints uint16  `json:"checkpoints,omitzero"`
	Rebalances  uint16  `json:"rebalances,omitzero"`
}
