package lag

import (
	"context"
	"errors"
	"slices"
	"time"
)

// ErrDenied marks a group that is listed, but that an ACL keeps lagwatch from reading.
var ErrDenied = errors.New("not authorized")

// Unsupported marks why a group can never be measured. The result wraps errors.ErrUnsupported, and has the text of why.
func Unsupported(why error) error { return unsupported{why} }

type unsupported struct{ error }

func (unsupported) Unwrap() error { return errors.ErrUnsupported }

// Source is where checkpoints are kept: a Kafka cluster, or a service in front
// of one. A Collector calls it from one goroutine at a time.
type Source interface {
	// Read takes one look. It fails only when it learned nothing; a part that
	// failed is marked in the Reading. It must read commits before ends, or a
	// fast consumer seems to be ahead.
	Read(ctx context.Context) (*Reading, error)

	// Peek answers as many probes about the last Reading as it can afford,
	// in the order given, and leaves the others as they are. It may add to
	// that Reading's Features.
	Peek(ctx context.Context, probes []Probe)
}

// Recaller is a Source that may not list every group, as Event Hubs lists only those that run.
type Recaller interface {
	// Recall has the next Read ask by name for groups from before a restart. It takes the Type of each.
	Recall(types map[string]string)
}

// Reading is one look at a source. The Collector keeps parts of it, so the
// source must not change it after Peek. The exception is each group's Commits,
// whose memory the next Read may use again.
type Reading struct {
	ClusterID string // tells a state file of another cluster; may be empty

	Brokers []Broker
	Logs    map[string]*Log // by topic name
	Groups  []GroupReading

	// ListingError is why groups may be missing from Groups. While it is set,
	// no group counts as deleted.
	ListingError error

	// Abridged says that the reading leaves out groups that keep up, and topics that only
	// those read, so that a history replays quickly. What is left out stays as it was.
	Abridged bool

	// Aliases are names that count as present although no group has them.
	Aliases map[string]bool

	// OffsetsPartitions is the size of __consumer_offsets, as given to Shard.HasGroup.
	OffsetsPartitions int
	// OffsetsLog is __consumer_offsets, whatever the topic filter. It is nil where it is hidden.
	OffsetsLog *Log

	Features []Feature
}

// Broker is one server of a cluster.
type Broker struct {
	ID      int32
	Address string
}

// Log is one topic.
type Log struct {
	ID         string         // changes when the topic is created anew; may be empty
	Retention  time.Duration  // 0 when unknown, or when time deletes nothing
	MayCompact bool           // a record may go before the start passes it
	MinInSync  int            // min.insync.replicas; 0 when unknown
	Partitions []LogPartition // by partition number

	// OpenedBy has, by partition, the id of the producer whose transaction holds Stable back, where that could be read.
	OpenedBy map[int32]int64

	WasLeftOut bool // as in GroupReading
}

// UnderMinISR reports whether a partition has a leader, but is known to have too few replicas in sync.
// As on a broker, the minimum is never more than the partition has replicas.
func (l *Log) UnderMinISR(partition int) bool {
	p := &l.Partitions[partition]
	return p.Leader >= 0 && p.InSync < min(l.MinInSync, len(p.Replicas))
}

// Faulty reports whether a partition is offline, or has too few replicas in sync.
func (l *Log) Faulty(partition int) bool {
	return l.Partitions[partition].Offline() || l.UnderMinISR(partition)
}

// LogPartition is one partition of a topic. Any offset may be Unknown.
type LogPartition struct {
	Start, Stable, End int64 // Stable is below End only while a transaction is open
	Leader             int32 // negative when there is none
	Replicas           []int32
	InSync             int
	Missing            []int32 // the replicas that are out of sync or down, in order of id
}

// Offline reports whether the partition is known to have no leader.
func (p *LogPartition) Offline() bool { return p.Leader < 0 && len(p.Replicas) > 0 }

// GroupReading is one group.
type GroupReading struct {
	Name string
	Err  error // why its commits could not be read. It may wrap errors.ErrUnsupported or ErrDenied

	WasLeftOut bool // of the reading before, which was Abridged. That time counts as watched

	State, Type, ProtocolType string // empty when unknown
	Members                   int    // Unknown where the group cannot be described

	// Commits has an entry for each topic that the group has a commit for or
	// is assigned, as long as that topic's Log.Partitions.
	Commits map[string][]Commit

	// Subscribed has the topics that members subscribe to, in order. It is nil when
	// that is unknown, or there have been no members for a while.
	Subscribed []string

	// HiddenTopic is one that a member is assigned, and that the source cannot see. It is empty if there is none.
	HiddenTopic string

	TimesPending   bool      // commit times are on their way
	OffsetsExpire  time.Time // zero when unknown, or while members hold them
	CommitsAtClose bool      // the client is known to save its place only when it stops

	// The fields from here on are optional. Each helps to judge the group, or to say why it is behind.

	MemberList   []Owner // every member, whether or not it holds a partition
	Generation   int32   // the generation or group epoch; 0 when unknown
	NoMembership bool    // this kind of consumer never has members, such as a Spark query

	// CommitPeriods has, by topic, the regular gap between commits that the
	// source's own history shows, so that it need not be learnt by watching.
	CommitPeriods ByTopic[time.Duration]

	// OutsideCommits has, by topic and partition, the latest commit that was made while the group had no members.
	OutsideCommits map[string]map[int32]OutsideCommit

	// ReportedLag has, by topic and partition, the lag that the broker reports for
	// a share group, or Unknown. Where it is not nil, Commits holds start offsets,
	// which trail the work done and are not shown as commits.
	ReportedLag map[string][]int64

	// InFlight has, by topic and partition, the end offset of a batch that was
	// begun and is not committed yet, or Unknown. It is nil for kinds without batches.
	InFlight map[string][]int64

	// Unassigned has, by topic, the partitions that the consumer is known not to read. Nothing waits there.
	Unassigned map[string][]int

	LeftToRestore *int64     // changelog records that a Streams group has still to restore
	Connector     *Connector // the Kafka Connect connector that runs the group

	Coordinator *int32 // the broker that lists the group; nil when none does, or the kind has none

	WritesTo       []Output // what this reading shows of the topics that it writes. A Meter remembers them
	SharesProducer bool     // one of its producers also commits for another group, which voids what they showed
}

// Output is a topic that a group writes.
type Output struct {
	Cluster string // empty for the group's own
	Topic   string
	From    string  // the one input that feeds it; empty when any may
	Written Instant // the last write; 0 in a Reading for one that is known without a write
}

// IsConsumerGroup reports whether groups of a Type keep their commits in __consumer_offsets.
func IsConsumerGroup(groupType string) bool {
	return groupType == "classic" || groupType == "consumer" || groupType == "streams"
}

// OffsetsPartitionOf returns the partition of OffsetsLog that takes the group's commits, if that is known.
func (r *Reading) OffsetsPartitionOf(g *GroupReading) (partition int, known bool) {
	if r.OffsetsLog == nil || len(r.OffsetsLog.Partitions) == 0 || !IsConsumerGroup(g.Type) {
		return 0, false
	}
	return OffsetsPartition(g.Name, len(r.OffsetsLog.Partitions)), true
}

// OffsetsPartition returns the group's partition of a __consumer_offsets of the given size.
func OffsetsPartition(group string, partitions int) int { return javaHash(group) % partitions }

// Connector is the state of a Kafka Connect connector. It never holds its config.
type Connector struct {
	Name                  string
	State                 string // as Connect writes it, such as RUNNING, PAUSED, STOPPED or FAILED
	Tasks, Failed, Paused int
}

// Memberless reports whether the group is known to have no members. A group
// that cannot be described may still be listed as empty.
func (g *GroupReading) Memberless() bool { return g.Members == 0 || g.State == "Empty" }

func (g *GroupReading) ignores(topic string, partition int) bool {
	return g.Unassigned != nil && slices.Contains(g.Unassigned[topic], partition)
}

// Commit is one group's checkpoint in one partition.
type Commit struct {
	Offset   int64   // NoCommit when there is none; Unknown when it could not be read
	Time     Instant // of the last commit
	Advanced Instant // the offset has had this value since then or earlier
	Fetched  bool    // it has a leader epoch, which a client takes from a record that it has read
	Owner    *Owner  // nil when no member is known to hold the partition
}

// OutsideCommit is a commit that no member made, with the offset that it replaced.
type OutsideCommit struct {
	From, To int64
	At       Instant // by the broker's clock
}

// Owner is the member that holds a partition.
type Owner struct {
	ClientID, Host string
	MemberID       string // tells apart members with one client id; may be empty
}

// Feature is an optional part of a source.
type Feature struct {
	Name    string // such as commit_times, record_times or topic_configs
	Missing string // what to grant or change to get it; empty when it works
}

// Probe asks for the first deliverable record from From up to, but without, Until.
type Probe struct {
	Topic       string
	Partition   int32
	Isolation   Isolation
	From, Until int64
	Headers     []string // the headers to return with the record

	// Arrival asks for the record's Previous and Decided too. It is set where
	// lagwatch did not see the record arrive, and must go by timestamps.
	Arrival bool

	// The answer. With First nil, ClearUntil says how far there is nothing to
	// deliver; at Until or beyond, nothing waits.
	First      *Record
	ClearUntil int64

	// WrittenBy is the answer for a record that is too costly to read, as in remote
	// storage: the timestamp of a later record, which gives a lower bound on its age.
	WrittenBy time.Time
}

// Record is what lagwatch keeps of a record: never its key or value.
type Record struct {
	Offset  int64
	Time    time.Time         // zero when it has none
	Headers map[string]string // each value cut to MaxHeaderBytes

	// Transactional is set for a record that a read_committed consumer gets only at its transaction's marker.
	Transactional bool
	Decided       time.Time // the timestamp of its transaction's marker; zero when not read
	Previous      time.Time // the timestamp of the record or marker before it; zero when not read
}

// MaxHeaderBytes is how much of a header's value is kept.
const MaxHeaderBytes = 128
