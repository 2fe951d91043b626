package kafka

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/collector"
)

// led is a partition, as seen from the broker that leads it.
type led struct {
	topic     string
	id        int32
	partition *collector.LogPartition
}

func (c *cluster) ledBy(b *broker) []led {
	var partitions []led
	for name, t := range c.topics {
		for i := range t.Partitions {
			if t.Partitions[i].Leader == b.id {
				partitions = append(partitions, led{name, int32(i), &t.Partitions[i]})
			}
		}
	}
	return partitions
}

func (s *Source) readStarts(ctx context.Context, c *cluster) {
	s.eachBroker(ctx, c, stageListOffsets, func(ctx context.Context, b *broker) error {
		return s.listOffsets(ctx, b, c.ledBy(b), sarama.OffsetOldest, sarama.ReadUncommitted,
			func(p *collector.LogPartition, offset int64) { p.Start = offset })
	})
}

// readEnds takes the stable offset first, so that it is never past the end. A
// partition gets an end only when all three of its offsets are known.
func (s *Source) readEnds(ctx context.Context, c *cluster) {
	s.eachBroker(ctx, c, stageListOffsets, func(ctx context.Context, b *broker) error {
		partitions := c.ledBy(b)
		err := s.listOffsets(ctx, b, partitions, sarama.OffsetNewest, sarama.ReadCommitted,
			func(p *collector.LogPartition, offset int64) { p.Stable = offset })
		if err != nil {
			return err
		}
		return s.listOffsets(ctx, b, partitions, sarama.OffsetNewest, sarama.ReadUncommitted,
			func(p *collector.LogPartition, offset int64) {
				if p.Start >= 0 && p.Stable >= 0 && offset >= max(p.Start, p.Stable) {
					p.End = offset
				}
			})
	})
}

func (s *Source) listOffsets(ctx context.Context, b *broker, partitions []led, which int64,
	isolation sarama.IsolationLevel, store func(*collector.LogPartition, int64),
) error {
	if len(partitions) == 0 {
		return nil
	}
	reply, err := call(ctx, s.pool, b.route(), kmsg.ListOffsets, func(open *session) (*sarama.OffsetResponse, error) {
		request := &sarama.OffsetRequest{Version: open.version(kmsg.ListOffsets, 6), IsolationLevel: isolation}
		for _, p := range partitions {
			request.AddBlock(p.topic, p.id, which, 1)
		}
		return open.broker.GetAvailableOffsets(request)
	})
	if err != nil {
		return err
	}

	var refusal error
	for _, p := range partitions {
		switch block := reply.GetBlock(p.topic, p.id); {
		case block == nil:
		case block.Err != sarama.ErrNoError:
			refusal = fmt.Errorf("topic %q partition %d: %w", p.topic, p.id, block.Err)
		case block.Offset >= 0 && reply.Version >= 1:
			store(p.partition, block.Offset)
		}
	}
	if refusal != nil {
		s.failed(stageListOffsets, refusal)
	}
	return nil
}
