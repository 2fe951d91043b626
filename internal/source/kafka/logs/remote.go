package logs

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

// A remote read costs the broker a download from object storage, on threads that
// real consumers share. So it is rationed in several ways.
const (
	remoteLimit       = 64 << 10  // bytes to ask for; a larger first batch comes whole
	minRemoteCost     = 256 << 10 // what a read counts as at least, for the indexes that the broker downloads
	maxRemoteAttempts = 3         // for one offset: the first often times out on those indexes

	// A consumer that replays old records stops at one offset after another.
	maxRemoteReads   = 5 // of one partition
	remoteReadWindow = 10 * time.Minute

	// remoteWait is how long the broker may take for one read, and how long a
	// cycle goes on starting them. With no wait, Kafka 3.6 and 3.7 give up at once.
	remoteWait = 2 * time.Second

	earliestLocal        = -4 // the ListOffsets timestamp that asks for the local log start
	earliestLocalVersion = 8
)

// remoteState is what is remembered about first waiting records that tiered
// storage has moved off the brokers' disks.
type remoteState struct {
	offsets    map[offsetKey]*remoteOffset
	partitions map[partitionKey]*remotePartition
	budgetLeft int64
}

// remoteOffset lasts for as long as some probe starts at the offset.
type remoteOffset struct {
	firstCycle, lastCycle int
	attempts              int
	writtenBy             time.Time
}

type remotePartition struct {
	topicID string
	reads   []time.Time // within remoteReadWindow
	local   lag.Probe   // for the first record that is still on disk

	lastCycle, probedCycle int // when a search last started in remote storage, and when local was last asked
}

func (s *remoteState) forgetStale(c *Cluster, cycle int) {
	maps.DeleteFunc(s.partitions, func(key partitionKey, p *remotePartition) bool {
		p.reads = slices.DeleteFunc(p.reads, func(at time.Time) bool { return time.Since(at) >= remoteReadWindow })
		t := c.topics[key.topic]
		return t == nil || t.ID != p.topicID || (len(p.reads) == 0 && p.lastCycle < cycle-1)
	})
	// A few cycles of grace, so that a failed request does not renew the attempts.
	const grace = 10
	maps.DeleteFunc(s.offsets, func(key offsetKey, o *remoteOffset) bool {
		return s.partitions[key.partitionKey] == nil || o.lastCycle < cycle-grace
	})
}

// localStarts returns where each searched partition that may be tiered begins on
// the broker's disk. That is unknown, and so past every offset, where the broker
// refuses to say it of a topic that is known to be tiered.
func (r *Reader) localStarts(ctx context.Context, c *Cluster, b *Broker, searches []*search) (map[partitionKey]int64, error) {
	starts, asked := map[partitionKey]int64{}, map[string][]int32{}
	for _, s := range searches {
		key, tiering := s.at().partitionKey, c.topics[s.Topic].tiering
		if _, seen := starts[key]; tiering == notTiered || seen {
			continue
		}
		if starts[key], asked[s.Topic] = 0, append(asked[s.Topic], s.Partition); tiering == tiered {
			starts[key] = math.MaxInt64
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	if version, err := r.pool.Version(ctx, b.Route(), kmsg.ListOffsets, earliestLocalVersion); err != nil || version < earliestLocalVersion {
		return nil, err
	}

	request := kmsg.NewPtrListOffsetsRequest()
	for topic, ids := range asked {
		t := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, id := range ids {
			t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: id, CurrentLeaderEpoch: -1, Timestamp: earliestLocal})
		}
		request.Topics = append(request.Topics, t)
	}
	reply, err := conn.Request[*kmsg.ListOffsetsResponse](ctx, r.pool, b.Route(), request, earliestLocalVersion)
	if err != nil {
		return nil, err
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				starts[partitionKey{t.Topic, p.Partition}] = p.Offset
			}
		}
	}
	return starts, nil
}

// splitByTier returns the searches that need no remote read, and the others. For
// each partition of those, it adds a local search that will bound their age.
func (p *peekState) splitByTier(c *Cluster, searches []*search, localStarts map[partitionKey]int64) (local, remote []*search) {
	if len(localStarts) == 0 {
		return searches, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range searches {
		key := s.at().partitionKey
		start := localStarts[key]
		if s.From >= start {
			s.offset = max(s.offset, start)
			local = append(local, s)
			continue
		}
		if start == math.MaxInt64 {
			continue
		}
		s.offset, remote = s.From, append(remote, s)
		if p.remote.offsets[s.at()] == nil {
			p.remote.offsets[s.at()] = &remoteOffset{firstCycle: p.cycle}
		}
		offset := p.remote.offsets[s.at()]
		offset.lastCycle = p.cycle

		if p.remote.partitions[key] == nil {
			p.remote.partitions[key] = &remotePartition{topicID: c.topics[s.Topic].ID}
		}
		partition := p.remote.partitions[key]
		partition.lastCycle = p.cycle

		// Any later record bounds the age, so one that was read before will do.
		later := &partition.local
		bounded := !offset.writtenBy.IsZero() || (later.First != nil && later.First.Offset >= s.From)
		if !bounded && partition.probedCycle < p.cycle && start < s.log.Stable {
			*later = lag.Probe{Topic: s.Topic, Partition: s.Partition, Isolation: lag.ReadCommitted, From: start, Until: s.log.Stable}
			bound := &search{}
			bound.begin(later, s.log, nil)
			local, partition.probedCycle = append(local, bound), p.cycle
		}
	}
	return local, remote
}

// setBounds answers the remote searches with the timestamp of a later record.
func (p *peekState) setBounds(remote []*search) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range remote {
		offset, later := p.remote.offsets[s.at()], p.remote.partitions[s.at().partitionKey].local.First
		if offset.writtenBy.IsZero() && later != nil && later.Offset >= s.From {
			offset.writtenBy = later.Time
		}
		s.WrittenBy = offset.writtenBy
	}
}

// readRemote reads first records from remote storage, one in each Fetch, since
// brokers before 4.2 serve no more than that.
func (r *Reader) readRemote(ctx context.Context, b *Broker, searches []*search) error {
	state, began := &r.peeks, time.Now()
	f := newFetcher(r, b, searches, remoteLimit)
	f.fetch.To.Lane, f.fetch.MaxWait = conn.RemoteRecordsLane, remoteWait
	if r.options.Exhaustive { // there is no later cycle in which to try again
		searches = slices.Repeat(searches, maxRemoteAttempts)
	}
	for _, s := range searches {
		if !r.options.Exhaustive && time.Since(began) >= remoteWait {
			break
		}
		if s.done || s.First != nil || !state.reserveRemoteRead(s, r.options.Exhaustive) {
			continue
		}
		slots := []records.Slot{{Topic: s.Topic, Partition: s.Partition, Offset: s.offset, Limit: remoteLimit}}
		f.fetch.Isolation = s.Isolation
		spent, err := f.fetch.Do(ctx, r.pool, slots)
		if err != nil {
			return err
		}
		state.mu.Lock()
		state.remote.budgetLeft -= max(0, spent-minRemoteCost)
		f.take(ctx, s, &slots[0], true)
		if reply := slots[0].Reply; slots[0].Err == nil && (reply == nil || reply.NextOffset() <= slots[0].Offset) {
			s.done = false // the broker timed out, and may be asked again
		}
		if s.First != nil { // Kafka does not compact a tiered topic, so this record needs no second reading
			r.configs.seenTiered[s.Topic] = state.remote.partitions[s.at().partitionKey].topicID
		}
		state.mu.Unlock()
	}
	return nil
}

// reserveRemoteRead reports whether the search may read now, and counts it if so.
// A commit must first have stood still for a cycle, unless there will be no other.
func (p *peekState) reserveRemoteRead(s *search, onlyCycle bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	offset, partition := p.remote.offsets[s.at()], p.remote.partitions[s.at().partitionKey]
	if offset == nil || (offset.firstCycle == p.cycle && !onlyCycle) || offset.attempts >= maxRemoteAttempts ||
		len(partition.reads) >= maxRemoteReads || p.remote.budgetLeft <= 0 || p.decompressionLeft <= 0 || (!onlyCycle && p.recentlyFailed(s.at())) {
		return false
	}
	offset.attempts++
	partition.reads = append(partition.reads, time.Now())
	p.remote.budgetLeft -= minRemoteCost
	return true
}
