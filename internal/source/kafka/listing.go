package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

const stageListGroups = "list_groups"

// ListedGroup is a group as one broker lists it.
type ListedGroup struct {
	Name         string
	Type         string // classic, consumer, share or streams. Before Kafka 3.8 all are classic
	ProtocolType string
	State        string // empty before Kafka 2.6
	Coordinator  *logs.Broker
}

// ListGroups returns the groups of every type that pass the filter and belong to
// the shard, and why some may be missing. The brokers are asked once in a cycle,
// however many kinds call it. A group that is moving between coordinators may be
// listed twice, or left out with no error.
func (c *Cycle) ListGroups(ctx context.Context) ([]ListedGroup, error) {
	c.listOnce.Do(func() { c.listGroups(ctx) })
	return c.listed, c.listingErr
}

// Wants reports whether a group passes the filter and belongs to the shard.
func (c *Cycle) Wants(group string) bool {
	return c.env.Shard.HasGroup(group, len(c.OffsetsPartitions())) && c.env.Groups.Allows(group)
}

// Hides reports whether a topic passes the filter, and yet the cluster does not show it.
func (c *Cycle) Hides(topic string) bool { return c.Logs[topic] == nil && c.env.Topics.Allows(topic) }

func (c *Cycle) listGroups(ctx context.Context) {
	type listing struct {
		reply *sarama.ListGroupsResponse
		err   error
	}
	listings := map[*logs.Broker]*listing{}
	for _, b := range c.Brokers {
		listings[b] = &listing{err: b.Err}
	}
	c.EachBroker(ctx, stageListGroups, func(ctx context.Context, b *logs.Broker) error {
		l := listings[b]
		l.reply, l.err = conn.Call(ctx, c.env.Pool, b.Route(), kmsg.ListGroups, func(_ *conn.Session, broker *sarama.Broker) (*sarama.ListGroupsResponse, error) {
			return broker.ListGroups(&sarama.ListGroupsRequest{Version: 5})
		})
		if l.err == nil && l.reply.Err != sarama.ErrNoError {
			l.err = fmt.Errorf("%s: %w", b.Address, l.reply.Err)
		}
		return l.err
	})

	for _, b := range c.Brokers {
		l := listings[b]
		if c.listingErr = cmp.Or(c.listingErr, l.err); l.reply == nil {
			continue
		}
		c.listed = slices.Grow(c.listed, len(l.reply.Groups))
		for name, protocolType := range l.reply.Groups {
			if data := l.reply.GroupsData[name]; c.Wants(name) {
				groupType := cmp.Or(strings.ToLower(data.GroupType), "classic")
				c.listed = append(c.listed, ListedGroup{name, lag.Intern(groupType), lag.Intern(protocolType), lag.Intern(data.GroupState), b})
			}
		}
	}
	// In order of name, all that later steps allocate lies in the order in which it is read.
	slices.SortFunc(c.listed, func(a, b ListedGroup) int { return strings.Compare(a.Name, b.Name) })
	for i, p := range c.OffsetsPartitions() {
		if c.Broker(p.Leader) == nil && c.env.Shard.HasPartition(i) && c.listingErr == nil {
			c.listingErr = fmt.Errorf("partition %d of %s has no leader", i, logs.OffsetsTopic)
		}
	}
}
