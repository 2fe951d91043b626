package mirrormaker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// maxPositions bounds the memory that one flow takes.
	maxPositions = 500_000

	// requestTimeout bounds one step. A whole first read may take longer.
	requestTimeout = 20 * time.Second
)

var errTooManyPositions = fmt.Errorf("it holds offsets of more than %d partitions", maxPositions)

// follower keeps up with Connect's offsets topic on the target cluster. The topic is
// compacted, so the first read starts at its beginning, and later ones read only what is new.
type follower struct {
	topic, alias string
	pool         *conn.Pool
	logs         *logs.Reader

	topicID    string
	next       []int64 // the next offset to read, by partition
	positions  map[offsetKey]lag.Commit
	otherAlias string            // one that the topic has, as a hint for a wrong setting
	copies     map[string]string // as of the last read; replaced and never changed
}

// catchUp reads to the stable end of the topic, and returns a copy of the positions.
func (f *follower) catchUp(ctx context.Context) (map[offsetKey]lag.Commit, error) {
	cluster, err := f.readEnds(ctx)
	if err != nil {
		return nil, err
	}
	log := cluster.Logs[f.topic]
	if log == nil {
		return nil, errors.New("it does not exist or needs a Describe ACL; if MirrorMaker's offset.storage.topic is another, set offsets_topic")
	}
	f.restartIfReplaced(log)
	f.copies = findCopies(f.alias, cluster.FilteredOut)
	for i, p := range log.Partitions {
		leader := cluster.Broker(p.Leader)
		if leader == nil || p.End < 0 {
			return nil, fmt.Errorf("the leader of its partition %d does not answer", i)
		}
		for f.next[i] = max(f.next[i], p.Start); f.next[i] < p.Stable; {
			if err := f.fetch(ctx, leader, int32(i)); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case len(f.positions) > 0:
		return maps.Clone(f.positions), nil
	case f.otherAlias != "":
		return nil, fmt.Errorf("it has offsets for the alias %.100q but none for %q; set source_alias", f.otherAlias, f.alias)
	}
	return nil, errors.New("MirrorMaker has saved no offset in it yet")
}

func (f *follower) readEnds(ctx context.Context) (*logs.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cluster, err := f.logs.ReadMetadata(ctx)
	if err == nil {
		err = f.logs.ReadStarts(ctx, cluster)
	}
	if err == nil {
		f.logs.ReadEnds(ctx, cluster)
	}
	return cluster, err
}

// restartIfReplaced forgets everything if the topic was created anew, resized or truncated.
func (f *follower) restartIfReplaced(log *lag.Log) {
	same := f.positions != nil && log.ID == f.topicID && len(log.Partitions) == len(f.next)
	for i, p := range log.Partitions {
		same = same && (p.End < 0 || f.next[i] <= p.End)
	}
	if !same {
		f.topicID, f.next = log.ID, make([]int64, len(log.Partitions))
		f.positions, f.otherAlias = map[offsetKey]lag.Commit{}, ""
	}
}

// fetch reads committed records only, since with exactly-once MirrorMaker saves offsets in transactions.
func (f *follower) fetch(ctx context.Context, leader *logs.Broker, partition int32) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	from := f.next[partition]
	slots := []records.Slot{{Topic: f.topic, Partition: partition, Offset: from, Limit: records.MaxFetchBytes}}
	fetch := records.Fetch{To: leader.Route(), Isolation: lag.ReadCommitted}
	_, err := fetch.Do(ctx, f.pool, slots)
	reply := slots[0].Reply
	switch {
	case err != nil:
		return err
	case errors.Is(slots[0].Err, sarama.ErrTopicAuthorizationFailed):
		return errors.New("it needs a Read ACL")
	case slots[0].Err != nil:
		return fmt.Errorf("partition %d: %w", partition, slots[0].Err)
	case reply == nil || reply.NextOffset() <= from:
		return fmt.Errorf("partition %d gave no record at offset %d", partition, from)
	}
	for record, err := range reply.Deliverable() {
		if err == nil && record.Offset >= from {
			err = f.apply(record)
		}
		if err != nil {
			return err
		}
	}
	f.next[partition] = reply.NextOffset()
	return nil
}

func (f *follower) apply(record *records.Record) error {
	key, isMirror := parseKey(record.Key)
	switch {
	case !isMirror:
	case key.alias != f.alias:
		f.otherAlias = key.alias
	case record.Value == nil: // the offset was reset
		delete(f.positions, key)
	default:
		before, known := f.positions[key]
		if !known && len(f.positions) >= maxPositions {
			return errTooManyPositions
		}
		commit := lag.Commit{Offset: lag.Unknown}
		if next, ok := parseValue(record.Value); ok {
			commit = lag.Commit{Offset: next, Time: lag.At(record.Time), Advanced: lag.At(record.Time)}
		}
		if known && before.Offset == commit.Offset {
			commit.Advanced = before.Advanced
		}
		f.positions[key] = commit
	}
	return nil
}
