package consumergroups

import (
	"fmt"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// offsetsRequest is an OffsetFetch of version 8, whose reply is left encoded. sarama and kmsg
// allocate for each partition as they decode, which is most of a cycle's cost on a large cluster.
type offsetsRequest struct{ kmsg.OffsetFetchRequest }

func (r *offsetsRequest) ResponseKind() kmsg.Response {
	return &offsetsReply{OffsetFetchResponse: kmsg.OffsetFetchResponse{Version: r.Version}}
}

type offsetsReply struct {
	kmsg.OffsetFetchResponse // only its version and throttle time are set
	groups                   []byte
}

func (r *offsetsReply) ReadFrom(src []byte) error {
	in := kbin.Reader{Src: src}
	r.ThrottleMillis = in.Int32()
	r.groups = in.Src
	return in.Complete()
}

// deliver gives each query its offsets or its error. If it fails, what it gave must not be used.
func (r *offsetsReply) deliver(queries map[string]*groupQuery, c *kafka.Cycle) error {
	in := kbin.Reader{Src: r.groups}
	for range in.CompactArrayLen() {
		q := queries[in.UnsafeCompactString()]
		if q == nil {
			q = &groupQuery{} // it was not asked for, but must be stepped over
		}
		for range in.CompactArrayLen() {
			topic := topicReply{query: q, cycle: c, name: lag.Intern(in.UnsafeCompactString())}
			for range in.CompactArrayLen() {
				partition, offset, leaderEpoch := in.Int32(), in.Int64(), in.Int32()
				in.CompactNullableBytes() // metadata
				code := sarama.KError(in.Int16())
				if kmsg.SkipTags(&in); in.Ok() {
					topic.take(partition, offset, leaderEpoch, code)
				}
			}
			kmsg.SkipTags(&in)
		}
		q.endOffsets(sarama.KError(in.Int16()))
		kmsg.SkipTags(&in)
	}
	if kmsg.SkipTags(&in); !in.Ok() || len(in.Src) > 0 {
		return fmt.Errorf("%w: its length does not match its offsets", conn.ErrUndecodable)
	}
	return nil
}
