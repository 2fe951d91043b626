package logs

import (
	"context"
	"fmt"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// ledPartition is a partition, as seen from the broker that leads it.
type ledPartition struct {
	topic     string
	id        int32
	partition *lag.LogPartition
}

func (t *topic) needed() bool { return !t.skipped }

func (c *Cluster) ledBy(b *Broker, wanted func(*topic) bool) []ledPartition {
	partitions := make([]ledPartition, 0, c.partitionCount/len(c.Brokers))
	for name, t := range c.topics {
		if !wanted(t) {
			continue
		}
		for i := range t.Partitions {
			if t.Partitions[i].Leader == b.ID {
				partitions = append(partitions, ledPartition{name, int32(i), &t.Partitions[i]})
			}
		}
	}
	return partitions
}

// ReadStarts fills in each partition's Start. It fails if no broker can be
// connected to, as when a seed advertises only addresses that do not work.
func (r *Reader) ReadStarts(ctx context.Context, c *Cluster) error {
	r.skipUnneeded(c)
	c.EachBroker(ctx, stageListOffsets, func(ctx context.Context, b *Broker) error {
		// This connects even to a broker that leads nothing.
		if _, err := r.pool.Version(ctx, b.Route(), kmsg.ListOffsets, 0); err != nil {
			return err
		}
		return r.readStarts(ctx, b, c.ledBy(b, (*topic).needed))
	})
	if slices.ContainsFunc(c.Brokers, func(b *Broker) bool { return !conn.IsConnectError(b.Err) }) {
		return nil
	}
	return c.Brokers[0].Err
}

func (r *Reader) readStarts(ctx context.Context, b *Broker, partitions []ledPartition) error {
	return r.listOffsets(ctx, b, partitions, sarama.OffsetOldest, sarama.ReadUncommitted,
		func(p *lag.LogPartition, offset int64) { p.Start = offset })
}

// ReadEnds takes the end first, and then the stable offset. In that order the stable offset is
// below the end only if a transaction is open, however much is written between the two.
// A partition gets an end only when all three of its offsets are known.
func (r *Reader) ReadEnds(ctx context.Context, c *Cluster) {
	c.EachBroker(ctx, stageListOffsets, func(ctx context.Context, b *Broker) error {
		partitions := c.ledBy(b, (*topic).needed)
		err := r.listOffsets(ctx, b, partitions, sarama.OffsetNewest, sarama.ReadUncommitted,
			func(p *lag.LogPartition, offset int64) { p.End = offset })
		if err == nil {
			err = r.listOffsets(ctx, b, partitions, sarama.OffsetNewest, sarama.ReadCommitted,
				func(p *lag.LogPartition, offset int64) { p.Stable = min(offset, p.End) })
		}
		for _, led := range partitions {
			if p := led.partition; p.Start < 0 || p.Stable < 0 || p.End < p.Start {
				p.Stable, p.End = lag.Unknown, lag.Unknown
			}
		}
		return err
	})
}

func (r *Reader) listOffsets(ctx context.Context, b *Broker, partitions []ledPartition, which int64,
	isolation sarama.IsolationLevel, store func(*lag.LogPartition, int64),
) error {
	if len(partitions) == 0 {
		return nil
	}
	reply, err := conn.Call(ctx, r.pool, b.Route(), kmsg.ListOffsets, func(open *conn.Session, broker *sarama.Broker) (*sarama.OffsetResponse, error) {
		request := &sarama.OffsetRequest{Version: open.Version(kmsg.ListOffsets, 6), IsolationLevel: isolation}
		for _, p := range partitions {
			request.AddBlock(p.topic, p.id, which, 1)
		}
		return broker.GetAvailableOffsets(request)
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
		r.errors.Count(stageListOffsets, refusal)
	}
	return nil
}
