package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
)

// maxHedgeDelay is the longest that one broker is waited for before the next is asked too.
const maxHedgeDelay = time.Second

// ReadMetadata begins a cycle. It closes the connections to brokers that have left.
func (r *Reader) ReadMetadata(ctx context.Context) (*Cluster, error) {
	c, err := r.hedgeMetadata(ctx)
	if err != nil {
		r.errors.Count(stageMetadata, err)
		return nil, err
	}
	c.errors, r.last = r.errors, c
	r.pool.Retain(c.hasAddress)
	return c, nil
}

// hedgeMetadata asks one broker after another, without giving up on those that
// are slow, and takes the first view that is not behind the last one.
func (r *Reader) hedgeMetadata(ctx context.Context) (*Cluster, error) {
	ctx, cancel := source.HalfTime(ctx)
	defer cancel()
	delay := maxHedgeDelay
	if deadline, ok := ctx.Deadline(); ok {
		delay = min(delay, time.Until(deadline)/3)
	}

	type answer struct {
		view *Cluster
		err  error
	}
	addresses, before := r.metadataOrder(), r.last
	answers := make(chan answer, len(addresses))
	var behind *Cluster
	firstErr := errors.New("no server is configured")

	for asked, heard := 0, 0; heard < len(addresses); {
		var hedge <-chan time.Time
		if asked < len(addresses) {
			go func(address string) {
				view, err := r.askMetadata(ctx, address, before)
				answers <- answer{view, err}
			}(addresses[asked])
			asked++
			hedge = time.After(delay)
		}
		select {
		case <-hedge:
		case a := <-answers:
			heard++
			switch {
			case a.err != nil && heard == 1:
				firstErr = a.err
			case a.err != nil:
			case before != nil && a.view.olderThan(before):
				behind = a.view
			default:
				r.seedsFirst = false
				return a.view, nil
			}
		}
	}
	// No broker has a newer view, so the cluster itself has gone back, as after a restore.
	if behind != nil {
		return behind, nil
	}
	r.seedsFirst = !r.seedsFirst
	return nil, firstErr
}

// metadataOrder takes the known brokers in turn, so that one which is cut off
// from the controller cannot keep giving stale metadata. The seeds
// come next, or first after a failure, since every broker may have moved.
func (r *Reader) metadataOrder() []string {
	var known []string
	if r.last != nil {
		r.turn++
		for i := range r.last.Brokers {
			known = append(known, r.last.Brokers[(r.turn+i)%len(r.last.Brokers)].Address)
		}
	}
	first, rest := known, r.pool.Seeds()
	if r.seedsFirst {
		first, rest = rest, first
	}
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(rest), func(address string) bool { return slices.Contains(first, address) }))
}

func (r *Reader) askMetadata(ctx context.Context, address string, before *Cluster) (*Cluster, error) {
	reply, err := conn.Call(ctx, r.pool, conn.Route{Address: address}, kmsg.Metadata, func(open *conn.Session, broker *sarama.Broker) (*sarama.MetadataResponse, error) {
		reply, err := broker.GetMetadata(&sarama.MetadataRequest{Version: 11})
		return reply, open.ExplainHangUp(err)
	})
	if err != nil {
		return nil, err
	}
	view, err := newCluster(reply, r.options.Topics, before)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	if before != nil && view.ID != before.ID && !slices.Contains(r.pool.Seeds(), address) {
		return nil, fmt.Errorf("%s now belongs to another cluster", address)
	}
	return view, nil
}
