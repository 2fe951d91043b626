package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/collector"
)

const (
	typeClassic  = "classic"
	typeConsumer = "consumer"
	typeShare    = "share"

	protocolConsumer = "consumer"

	stateEmpty  = "Empty"
	stateStable = "Stable"
	stateDead   = "Dead"
)

var errShareGroup = fmt.Errorf("share groups keep no committed offsets: %w", errors.ErrUnsupported)

// inquiry is one group, as one broker tells it.
type inquiry struct {
	collector.GroupReading
	at         *broker
	listed     bool
	hasCommits bool        // on any topic, filtered or not
	membership *membership // nil unless its members were described
}

// readGroups returns every group, and why some may be lacking.
func (s *Source) readGroups(ctx context.Context, c *cluster) ([]collector.GroupReading, error) {
	inquiries, listingErr := s.listGroups(ctx, c)
	s.eachBroker(ctx, c, stageOffsetFetch, func(ctx context.Context, b *broker) error {
		return s.readCommits(ctx, c, b, inquiries[b])
	})
	s.eachBroker(ctx, c, stageDescribeGroups, func(ctx context.Context, b *broker) error {
		return s.describeGroups(ctx, b, inquiries[b])
	})

	best := make(map[string]*inquiry, len(s.roster))
	for _, b := range append(c.brokers[:len(c.brokers):len(c.brokers)], nil) {
		for _, q := range inquiries[b] {
			if q.Err == nil && q.Commits == nil {
				q.Err = b.err // it was left out before it was asked
			}
			if rival := best[q.Name]; rival == nil || q.outranks(rival, c) {
				best[q.Name] = q
			}
		}
	}

	groups := make([]collector.GroupReading, 0, len(best))
	for _, q := range best {
		if entry := s.roster.update(q, listingErr == nil); entry != nil {
			q.applyMembership(entry, c, s.options.Topics)
			groups = append(groups, q.GroupReading)
		}
	}
	return groups, listingErr
}

// listGroups returns what to ask each broker about: the groups that it lists,
// and those that it had before and nobody lists now.
func (s *Source) listGroups(ctx context.Context, c *cluster) (map[*broker][]*inquiry, error) {
	type listing struct {
		*sarama.ListGroupsResponse
		err error
	}
	listings := map[*broker]*listing{}
	for _, b := range c.brokers {
		listings[b] = &listing{err: b.err}
	}
	s.eachBroker(ctx, c, stageListGroups, func(ctx context.Context, b *broker) error {
		l := listings[b]
		l.ListGroupsResponse, l.err = call(ctx, s.pool, b.route(), kmsg.ListGroups, func(open *session) (*sarama.ListGroupsResponse, error) {
			return open.broker.ListGroups(&sarama.ListGroupsRequest{Version: 5})
		})
		if l.err == nil && l.Err != sarama.ErrNoError {
			l.err = fmt.Errorf("%s: %w", b.address, l.Err)
		}
		return l.err
	})

	inquiries := map[*broker][]*inquiry{}
	listed := make(map[string]bool, len(s.roster))
	var listingErr error
	for _, b := range c.brokers {
		l := listings[b]
		if listingErr = cmp.Or(listingErr, l.err); l.ListGroupsResponse == nil {
			continue
		}
		for name, protocolType := range l.Groups {
			if s.options.Groups.Allows(name) && s.options.Shard.HasGroup(name, len(c.offsets())) {
				data := l.GroupsData[name]
				q := newInquiry(name, cmp.Or(strings.ToLower(data.GroupType), typeClassic), protocolType, b)
				q.State, q.listed, listed[name] = data.GroupState, true, true
				inquiries[b] = append(inquiries[b], q)
			}
		}
	}
	for name, entry := range s.roster {
		if !s.options.Shard.HasGroup(name, len(c.offsets())) {
			delete(s.roster, name)
		} else if b := c.broker(entry.coordinator); !listed[name] {
			inquiries[b] = append(inquiries[b], newInquiry(name, entry.kind, entry.protocolType, b))
		}
	}

	for i, p := range c.offsets() {
		if c.broker(p.Leader) == nil && s.options.Shard.HasPartition(i) && listingErr == nil {
			listingErr = fmt.Errorf("partition %d of %s has no leader", i, offsetsTopic)
		}
	}
	return inquiries, listingErr
}

func newInquiry(name, kind, protocolType string, at *broker) *inquiry {
	q := &inquiry{at: at, GroupReading: collector.GroupReading{Name: name, Type: kind, ProtocolType: protocolType, Members: collector.Unknown}}
	switch {
	case at == nil:
		q.Err = errors.New("its coordinator has left the cluster")
	case kind == typeShare:
		q.Err = errShareGroup
	}
	return q
}

// outranks picks between two brokers that list one group: the one that
// answers, and then the one that leads the group's part of the offsets topic.
func (q *inquiry) outranks(rival *inquiry, c *cluster) bool {
	if (q.Err == nil) != (rival.Err == nil) {
		return q.Err == nil
	}
	offsets := c.offsets()
	for i, p := range offsets {
		if (collector.Shard{Index: i, Count: len(offsets)}).HasGroup(q.Name, len(offsets)) {
			return p.Leader == q.at.id
		}
	}
	return false
}
