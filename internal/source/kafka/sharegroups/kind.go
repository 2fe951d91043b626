// Package sharegroups is the kind of checkpoint that Kafka's share groups (KIP-932)
// keep. They have no commits. For each partition the broker reports a lag, and a
// start offset that trails the work done.
package sharegroups

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

// The stages of lagwatch_errors_total.
const (
	stageOffsets  = "share_offsets"
	stageDescribe = "describe_share_groups"
)

const groupType = "share"

// Kind is a kafka.Kind.
type Kind struct {
	kafka.Env
	known map[string]*knownGroup
}

// knownGroup is what must outlast a cycle about a group.
type knownGroup struct {
	coordinator   int32
	unlistedSince time.Time
	started       map[topicKey][]bool // the partitions that have had a start offset
}

// groupQuery is what one broker is asked about one group, and then its answers.
type groupQuery struct {
	lag.GroupReading
	broker  *logs.Broker // nil when the group's coordinator has left the cluster
	listed  bool
	members *members.Set // nil unless they were described
	started map[topicKey][]bool
}

// New contacts nobody yet.
func New(env kafka.Env) *Kind {
	env.Errors.Declare(stageOffsets, stageDescribe)
	return &Kind{Env: env, known: map[string]*knownGroup{}}
}

// Close does nothing: there is no background work.
func (k *Kind) Close() {}

// Read returns every share group with its lag and members. It sends no request of its own on a cluster that has none.
func (k *Kind) Read(ctx context.Context, c *kafka.Cycle) kafka.Checkpoints {
	queries, listingErr := k.listGroups(ctx, c)
	if len(queries) == 0 {
		return kafka.Checkpoints{ListingError: listingErr}
	}
	on := func(b *logs.Broker) []*groupQuery {
		return slices.DeleteFunc(slices.Clone(queries), func(q *groupQuery) bool { return q.broker != b })
	}
	c.EachBroker(ctx, stageOffsets, func(ctx context.Context, b *logs.Broker) error {
		return k.readOffsets(ctx, c, b, on(b))
	})
	var outcomes members.Outcomes
	c.EachBroker(ctx, stageDescribe, func(ctx context.Context, b *logs.Broker) error {
		return k.describe(ctx, b, on(b), &outcomes)
	})

	// A group that is moving can be listed by two brokers, of which one answers.
	best := map[string]*groupQuery{}
	for _, q := range queries {
		if rival := best[q.Name]; rival == nil || rival.Err != nil {
			best[q.Name] = q
		}
	}
	found := kafka.Checkpoints{ListingError: listingErr, Features: outcomes.Features("share_group_members")}
	for _, q := range best {
		if k.remember(q, listingErr == nil) {
			q.addMembers(c)
			found.Groups = append(found.Groups, q.GroupReading)
		}
	}
	return found
}

// listGroups returns the share groups that are listed, and those that were before and are not now.
func (k *Kind) listGroups(ctx context.Context, c *kafka.Cycle) (queries []*groupQuery, _ error) {
	listed, listingErr := c.ListGroups(ctx)
	asked := map[string]bool{}
	for _, g := range listed {
		if g.Type != groupType {
			delete(k.known, g.Name)
			continue
		}
		q := k.newQuery(g.Name, g.Coordinator)
		q.State, q.listed, asked[g.Name] = g.State, true, true
		queries = append(queries, q)
	}
	for name, known := range k.known {
		if !c.Wants(name) {
			delete(k.known, name)
		} else if !asked[name] {
			queries = append(queries, k.newQuery(name, c.Broker(known.coordinator)))
		}
	}
	return queries, listingErr
}

// newQuery gives the group an error, which the broker's answer replaces.
func (k *Kind) newQuery(name string, b *logs.Broker) *groupQuery {
	q := &groupQuery{broker: b, GroupReading: lag.GroupReading{Name: name, Type: groupType, ProtocolType: groupType, Members: lag.Unknown}}
	switch {
	case b == nil:
		q.Err = errors.New("its coordinator has left the cluster")
	case b.Err != nil:
		q.Err = b.Err
	default:
		q.Err = errLeftOut
	}
	if known := k.known[name]; known != nil {
		q.started = known.started
	}
	return q
}

// remember reports false if the group is gone.
func (k *Kind) remember(q *groupQuery, listingComplete bool) bool {
	if q.listed || q.members != nil {
		k.known[q.Name] = &knownGroup{coordinator: q.broker.ID, started: q.started}
		return true
	}
	known := k.known[q.Name]
	if !listingComplete || known.unlistedSince.IsZero() {
		known.unlistedSince = time.Now()
	}
	if errors.Is(q.Err, sarama.ErrGroupIDNotFound) || time.Since(known.unlistedSince) >= members.MovingGrace {
		delete(k.known, q.Name)
		return false
	}
	if q.Err == nil && len(q.Commits) == 0 {
		q.Err = errors.New("it is not listed and has no offsets")
	}
	return true
}
