package records

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// MaxFetchBytes is the most that one Fetch asks for. A broker goes over it only
// to send one batch whole.
const MaxFetchBytes = 2 << 20

const lastFetchByName = 12 // later versions name topics by id

// Fetch is a request to one broker.
type Fetch struct {
	To        conn.Route
	Isolation lag.Isolation

	// MaxWait is how long the broker may wait for a first byte. Only a read from
	// remote storage needs it.
	MaxWait time.Duration

	// MaxThrottle, unless 0, is the longest throttle that is worth waiting out.
	MaxThrottle time.Duration

	buffer conn.Buffer
}

// Slot is one partition of a Fetch, and then its answer. Neither Reply nor Err
// is set when the broker left the partition out.
type Slot struct {
	Topic     string
	Partition int32
	Offset    int64
	Limit     int32 // in bytes. Only the first slot that has data is sure to get a larger batch

	Reply *Reply
	Err   error // a sarama.KError, or it wraps conn.ErrUndecodable
}

// Do fills in the slots, which must name different partitions, and returns how
// many bytes of batches came. A throttled Fetch comes back empty, so Do waits and
// asks again. If it runs out of time for that, the error wraps conn.ErrThrottled.
// The slots' replies are valid until the next Do.
func (f *Fetch) Do(ctx context.Context, pool *conn.Pool, slots []Slot) (int64, error) {
	for {
		if f.MaxThrottle > 0 && pool.ThrottledFor(f.To) > f.MaxThrottle {
			return 0, fmt.Errorf("%s: %w", f.To.Address, pool.ThrottledError())
		}
		reply, err := conn.RequestInto[*kmsg.FetchResponse](ctx, pool, f.To, f.request(slots), lastFetchByName, &f.buffer)
		if err == nil {
			err = conn.CodeError(reply.ErrorCode)
		}
		if err != nil {
			return 0, err
		}
		if reply.ThrottleMillis <= 0 || len(reply.Topics) > 0 {
			return fill(slots, reply), nil
		}
	}
}

// request keeps the order of the slots where it can, since brokers serve partitions in order.
func (f *Fetch) request(slots []Slot) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.MaxBytes = -1, 0
	request.SessionEpoch = -1 // keeps the broker from opening a fetch session
	if f.Isolation == lag.ReadCommitted {
		request.IsolationLevel = 1
	}
	if f.MaxWait > 0 {
		request.MinBytes, request.MaxWaitMillis = 1, int32(f.MaxWait.Milliseconds())
	}
	position := map[string]int{}
	for _, s := range slots {
		i, ok := position[s.Topic]
		if !ok {
			i, position[s.Topic] = len(request.Topics), len(request.Topics)
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: s.Topic})
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = s.Partition, s.Offset, s.Limit
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, partition)
		request.MaxBytes = min(request.MaxBytes+min(s.Limit, MaxFetchBytes), MaxFetchBytes)
	}
	return request
}

func fill(slots []Slot, reply *kmsg.FetchResponse) (received int64) {
	type key struct {
		topic     string
		partition int32
	}
	asked := make(map[key]*Slot, len(slots))
	for i := range slots {
		asked[key{slots[i].Topic, slots[i].Partition}] = &slots[i]
	}
	for _, t := range reply.Topics {
		for i, p := range t.Partitions {
			received += int64(len(p.RecordBatches))
			if s := asked[key{t.Topic, p.Partition}]; s != nil {
				if s.Err = conn.CodeError(p.ErrorCode); s.Err == nil {
					s.Reply, s.Err = newReply(&t.Partitions[i])
				}
			}
		}
	}
	return received
}
