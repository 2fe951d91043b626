package lag

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag/internal/packed"
)

// Group is what was measured of a whole group.
type Group struct {
	Name                      string
	State, Type, ProtocolType string
	Members                   int
	OffsetsExpire             time.Time

	MemberList       []Owner // nil when the source does not tell
	Rebalances       int64   // since lagwatch first saw the group
	RecentRebalances int     // within RebalanceWindow
	LeftToRestore    int64   // changelog records, for a Streams group
	Connector        *Connector
	Outputs          []KnownOutput
	HiddenTopic      string // as in GroupReading
}

// Progress is what was measured of one group on one topic. Any number may be Unknown.
type Progress struct {
	Topic      string
	Partitions []Partition // by number; nil while packed
	MovedOn    bool        // the group's members no longer subscribe to the topic

	// These sums need every partition, but ConfirmedLost and Ahead stay while they are above 0.
	LagSum, CommitSum, Lost, ConfirmedLost, Ahead int64
	Waiting                                       int64 // the replay windows
	InFlight                                      int64 // offsets in a batch that was begun, which a crash would repeat

	// These are the worst of the partitions for which they are known. A 0 needs them all, and so does Headroom.
	MaxLag, MaxWindow            int64
	MaxAge, MaxOverdue, Headroom time.Duration
	Delay                        time.Duration // needs them all
	LeastDelay                   time.Duration // a lower bound on Delay, which needs none

	Reset        *Reset // the last one, unless it was undone or is a week old
	NewestCommit Instant
	// Since lagwatch first saw the group: how far its commits have moved
	// forward, and how many deleted records a live consumer was reset past.
	Committed, Skipped int64

	// These count partitions.
	Uncommitted, Estimated, Unmeasured int
	EventTimeFallbacks                 int
	// Unjudged counts partitions where work has waited since before lagwatch first
	// looked, for a time that nothing tells. A stall there may not have raised its alert yet.
	Unjudged int
	// Unstarted counts those of them that have no commit, where the consumer may be stuck on its first record.
	Unstarted int
	// TimesPending is set while commit times are loading that may show such a stall.
	TimesPending bool

	WriteRate, CommitRate float64 // offsets a second, over all partitions
	History               Points  // the last hour or more

	packed packed.Slice[Partition, partitionLayout]
}

// Partition is what was measured of one group on one partition. Any number may be Unknown.
type Partition struct {
	Offsets
	Lag     int64
	Window  int64         // the replay window
	Age     time.Duration // lag in seconds
	Overdue time.Duration

	Estimated      bool // the first waiting record was not read: Window is an upper bound, and Age a guess
	AgeAtLeast     bool // Age is only a lower bound
	OverdueAtLeast bool // Overdue is only a lower bound

	LastCommit Instant
	Owner      *Owner
	First      *Record // the first waiting record, with only the headers that may be shown

	Motion
}

// Motion is the part of a Partition that serves only to judge it. Packing drops it.
type Motion struct {
	ID              int32
	FirstWaiting    int64
	ConfirmedLost   int64         // without gaps that may be only transaction markers
	Delay           time.Duration // how long the first unprocessed record has been in the log, at least
	DelayAtLeast    bool          // lagwatch did not see that record arrive
	Headroom        time.Duration // until retention.ms may delete the first waiting record
	OpenTransaction time.Duration // how long one has held back what the group may read
	Moved           Instant       // when the commit took its value
	CommitRate      float64       // offsets a second, over its last checkpoints
}

// Measurement is a Progress together with what it was measured from, for whoever judges it.
type Measurement struct {
	Progress
	Now       Instant
	Group     *GroupReading
	Seen      *GroupMemory
	Reader    *Reader
	Groups    map[string]*GroupMemory // all of the cluster's
	Retention time.Duration           // 0 when time deletes nothing

	New       bool          // nothing was known of the group on this topic before this look
	Before    Instant       // the look before, however long ago
	Elapsed   time.Duration // since the look before; 0 if lagwatch was not watching meanwhile
	Waited    time.Duration // the longest wait that a checkpoint ended in that time; 0 if none did
	Restarted bool          // the Flow's checkpoints have started anew
}

// Measured reports whether the partition's offsets could be read. If not, only Commit, LastCommit and Owner hold.
func (p *Partition) Measured() bool { return p.Lag != Unknown }

// NothingSinceJoining reports a partition with no commit, and no record since lagwatch first saw the group.
// A consumer that starts at the end leaves it so for ever.
func (p *Partition) NothingSinceJoining() bool { return !p.Committed() && p.Overdue == 0 }

// Complete reports whether there is evidence enough to call the topic ok.
func (p *Progress) Complete() bool { return p.Unmeasured == 0 && !p.TimesPending }

// Keep returns a copy that outlives the measuring. If it is packed, its partitions take a
// tenth of the memory, and only Unpacked has them.
func (p *Progress) Keep(pack bool) Progress {
	kept := *p
	if pack {
		kept.packed.Pack(p.Partitions)
		kept.Partitions = nil
		return kept
	}
	kept.Partitions = slices.Clone(p.Partitions)
	for i := range kept.Partitions {
		if first := &kept.Partitions[i].First; *first != nil {
			*first = new(**first)
		}
	}
	return kept
}

// PartitionCount is how many partitions there are, packed or not.
func (p *Progress) PartitionCount() int { return max(len(p.Partitions), p.packed.Len()) }

// Unpacked returns the partitions, packed or not.
func (p *Progress) Unpacked() []Partition {
	if p.Partitions != nil {
		return p.Partitions
	}
	partitions := p.packed.Unpack(nil)
	for i := range partitions {
		partitions[i].ID = int32(i)
	}
	return partitions
}
