package kafka

import (
	"context"
	"errors"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes bounds one Fetch. sarama decodes every record of a reply at once.
const fetchBytes = 2 << 20

// slot is one partition of a Fetch, and then its answer. Neither block nor err
// is set when the broker gave nothing, as it does when it throttles.
type slot struct {
	topic     string
	partition int32
	offset    int64
	limit     int32

	block *sarama.FetchResponseBlock
	err   error
}

// fetch fills in the slots, and returns how many bytes that took. One bad batch
// fails a whole reply without naming its partition, so the request is halved
// until only that slot has an error.
func (p *pool) fetch(ctx context.Context, to route, isolation sarama.IsolationLevel, slots []slot) (int64, error) {
	received, err := p.fetchOnce(ctx, to, isolation, slots)
	if !errors.Is(err, errUndecodable) {
		return received, err
	}

	var parts [][]slot
	switch {
	case len(slots) > 1:
		parts = [][]slot{slots[:len(slots)/2], slots[len(slots)/2:]}
	case slots[0].limit > 1:
		slots[0].limit = 1 // only the first batch: the bad one may come after it
		parts = [][]slot{slots}
	default:
		slots[0].err = err
	}
	for _, part := range parts {
		more, err := p.fetch(ctx, to, isolation, part)
		if received += more; err != nil {
			return received, err
		}
	}
	return received, nil
}

func (p *pool) fetchOnce(ctx context.Context, to route, isolation sarama.IsolationLevel, slots []slot) (int64, error) {
	type outcome struct {
		*sarama.FetchResponse
		received int64
	}
	asked := append([]slot(nil), slots...)
	reply, err := call(ctx, p, to, kmsg.Fetch, func(open *session) (outcome, error) {
		// An epoch of -1 keeps the broker from opening a fetch session.
		request := &sarama.FetchRequest{Version: open.version(kmsg.Fetch, 12), Isolation: isolation, SessionEpoch: -1}
		for _, s := range asked {
			request.AddBlock(s.topic, s.partition, s.offset, s.limit, -1)
			request.MaxBytes = min(request.MaxBytes+s.limit, fetchBytes)
		}
		before := open.socket.received.Load()
		reply, err := open.broker.Fetch(request)
		return outcome{reply, open.socket.received.Load() - before}, err
	})
	if err == nil {
		err = asError(sarama.KError(reply.ErrorCode))
	}
	if err != nil {
		return reply.received, err
	}
	for i := range slots {
		s := &slots[i]
		if block := reply.GetBlock(s.topic, s.partition); block != nil && block.Err != sarama.ErrNoError {
			s.err = block.Err
		} else {
			s.block = block
		}
	}
	return reply.received, nil
}
