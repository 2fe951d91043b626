package consumergroups

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	typeClassic  = "classic"
	typeConsumer = "consumer"
	typeStreams  = "streams"
	typeShare    = "share"

	protocolConsumer = "consumer"
	assignorStreams  = "stream" // that of a Streams application on the classic protocol

	stateEmpty  = "Empty"
	stateStable = "Stable"
	stateDead   = "Dead"
)

// groupQuery is what one broker is asked about one group, and then its answers.
type groupQuery struct {
	lag.GroupReading
	broker *logs.Broker // nil when the group's coordinator has left the cluster
	known  *knownGroup  // from earlier cycles; nil for a new group

	listed   bool
	expected bool // the config or the state file names it and no broker lists it, so every broker is asked

	offsets    []topicOffsets // on the topics that are measured, in order of name
	fetched    bool           // the broker gave its offsets
	hasCommits bool           // on any topic, measured or not
	described  *description   // nil unless its members were described
}

// readGroups returns every group but share groups, and why some may be missing.
func (k *Kind) readGroups(ctx context.Context, c *kafka.Cycle) kafka.Checkpoints {
	queries, listingErr := k.listGroups(ctx, c)
	c.EachBroker(ctx, stageOffsetFetch, func(ctx context.Context, b *logs.Broker) error {
		return k.readCommits(ctx, c, b, queries[b])
	})
	var outcomes members.Outcomes
	c.EachBroker(ctx, stageDescribeGroups, func(ctx context.Context, b *logs.Broker) error {
		return k.describeGroups(ctx, b, queries[b], &outcomes)
	})

	all := make([]*groupQuery, 0, len(k.known))
	for _, b := range append(slices.Clip(c.Brokers), nil) {
		for _, q := range queries[b] {
			if q.Err == nil && !q.fetched {
				q.Err = b.Err // the broker was skipped before it was asked
			}
		}
		all = append(all, queries[b]...)
	}
	slices.SortStableFunc(all, func(a, b *groupQuery) int { return strings.Compare(a.Name, b.Name) })

	groups := make([]lag.GroupReading, 0, len(all))
	for len(all) > 0 {
		best := all[0]
		for all = all[1:]; len(all) > 0 && all[0].Name == best.Name; all = all[1:] {
			if all[0].outranks(best, c) {
				best = all[0]
			}
		}
		if k.known.update(best, listingErr == nil) {
			best.known.fill(best, c)
			groups = append(groups, best.GroupReading)
		}
	}
	k.known.linkRepartitionTopics(groups)
	return kafka.Checkpoints{Groups: groups, ListingError: listingErr, Features: outcomes.Features("group_members")}
}

// listGroups returns what to ask each broker about: the groups that it lists, and
// those that nobody lists but that are expected, or that it had before.
func (k *Kind) listGroups(ctx context.Context, c *kafka.Cycle) (map[*logs.Broker][]*groupQuery, error) {
	listed, listingErr := c.ListGroups(ctx)
	queries, asked := map[*logs.Broker][]*groupQuery{}, make(map[string]bool, len(listed))
	ask := func(name string, b *logs.Broker) *groupQuery {
		q := k.newQuery(name, b)
		queries[b], asked[name] = append(queries[b], q), true
		return q
	}

	for _, g := range listed {
		if g.Type == typeShare {
			delete(k.known, g.Name)
			asked[g.Name] = true
			continue
		}
		q := ask(g.Name, g.Coordinator)
		q.Type, q.ProtocolType, q.State, q.listed = g.Type, g.ProtocolType, g.State, true
		q.Coordinator = &g.Coordinator.ID
	}
	// Some services do not list a group that has stopped. FindCoordinator would say whom to
	// ask, but on a new cluster it creates the offsets topic, and lagwatch creates nothing.
	askAll := func(name string) {
		for _, b := range c.Brokers {
			ask(name, b).expected = true
		}
	}
	for _, name := range c.Expected {
		if !asked[name] && c.Wants(name) {
			askAll(name)
		}
	}
	for name, known := range k.known {
		switch {
		case asked[name]:
		case !c.Wants(name):
			delete(k.known, name) // it now belongs to another shard
		case known.coordinator == noCoordinator:
			askAll(name)
		default:
			ask(name, c.Broker(known.coordinator))
		}
	}
	return queries, listingErr
}

func (k *Kind) newQuery(name string, b *logs.Broker) *groupQuery {
	q := &groupQuery{broker: b, known: k.known[name], GroupReading: lag.GroupReading{Name: name, Type: typeClassic, Members: lag.Unknown}}
	if q.known != nil {
		q.Name, q.Type, q.ProtocolType = q.known.name, q.known.groupType, q.known.protocolType
	}
	if b == nil {
		q.Err = errors.New("its coordinator has left the cluster")
	}
	return q
}

// outranks picks between two brokers' answers about one group: the one that has no
// error, then the one that does not disown it, then the one that has commits, then the
// one that leads the group's partition of the offsets topic.
func (q *groupQuery) outranks(rival *groupQuery, c *kafka.Cycle) bool {
	if (q.Err == nil) != (rival.Err == nil) {
		return q.Err == nil
	}
	if errors.Is(q.Err, sarama.ErrNotCoordinatorForConsumer) != errors.Is(rival.Err, sarama.ErrNotCoordinatorForConsumer) {
		return !errors.Is(q.Err, sarama.ErrNotCoordinatorForConsumer)
	}
	if q.expected && q.hasCommits != rival.hasCommits {
		return q.hasCommits
	}
	if offsets := c.OffsetsPartitions(); len(offsets) > 0 {
		return offsets[lag.OffsetsPartition(q.Name, len(offsets))].Leader == q.broker.ID
	}
	return q.known != nil && q.known.coordinator == q.broker.ID
}

// byName returns the groups' names, and an index by name.
func byName(groups []*groupQuery) ([]string, map[string]*groupQuery) {
	names, index := make([]string, len(groups)), make(map[string]*groupQuery, len(groups))
	for i, q := range groups {
		names[i], index[q.Name] = q.Name, q
	}
	return names, index
}
