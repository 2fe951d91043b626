package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxHedgeDelay is the longest that one broker is waited for before the next is asked too.
const maxHedgeDelay = time.Second

// readMetadata asks one broker after another, without giving up on those that
// are slow, and takes the first view that is not behind the last one.
func (s *Source) readMetadata(ctx context.Context) (*cluster, error) {
	ctx, cancel := halfTime(ctx)
	defer cancel()
	delay := maxHedgeDelay
	if deadline, ok := ctx.Deadline(); ok {
		delay = min(delay, time.Until(deadline)/3)
	}

	type answer struct {
		view *cluster
		err  error
	}
	addresses, before := s.metadataOrder(), s.cluster
	answers := make(chan answer, len(addresses))
	var behind *cluster
	firstErr := errors.New("no server is configured")

	for asked, heard := 0, 0; heard < len(addresses); {
		var hedge <-chan time.Time
		if asked < len(addresses) {
			go func(address string) {
				view, err := s.askMetadata(ctx, address, before)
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
				s.serversFirst = false
				return a.view, nil
			}
		}
	}
	// Nobody knows better, so the cluster itself has gone back, as after a restore.
	if behind != nil {
		return behind, nil
	}
	s.serversFirst = !s.serversFirst
	return nil, firstErr
}

// metadataOrder takes the known brokers in turn, so that one which is cut off
// from the controller cannot go on telling its old story. The servers given
// come next, or first after a failure, since every broker may have moved.
func (s *Source) metadataOrder() []string {
	var known []string
	if s.cluster != nil {
		s.turn++
		for i := range s.cluster.brokers {
			known = append(known, s.cluster.brokers[(s.turn+i)%len(s.cluster.brokers)].address)
		}
	}
	first, rest := known, s.options.Servers
	if s.serversFirst {
		first, rest = rest, first
	}
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(rest), func(address string) bool { return slices.Contains(first, address) }))
}

func (s *Source) askMetadata(ctx context.Context, address string, before *cluster) (*cluster, error) {
	reply, err := call(ctx, s.pool, route{address: address}, kmsg.Metadata, func(open *session) (*sarama.MetadataResponse, error) {
		reply, err := open.broker.GetMetadata(&sarama.MetadataRequest{Version: 11})
		if err != nil && open.hungUp(err) {
			// A listener that wants SASL hangs up at the first real request.
			err = open.explain(err)
		}
		return reply, err
	})
	if err != nil {
		return nil, err
	}
	view, err := newCluster(reply, s.options.Topics, before)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	if before != nil && view.id != before.id && !slices.Contains(s.options.Servers, address) {
		return nil, fmt.Errorf("%s now belongs to another cluster", address)
	}
	return view, nil
}
