package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Client stages situations on any cluster, real or fake.
type Client struct {
	Kgo   *kgo.Client // writes each record to the partition that it names
	Admin *kadm.Client

	opts []kgo.Opt
}

// Connect returns a client for the cluster at addr, which may be a list with commas.
// The transactions and members that it makes inherit opts.
func Connect(addr string, opts ...kgo.Opt) (*Client, error) {
	return connect(slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(addr, ",")...),
		kgo.ClientID("testbed"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
		kgo.UnknownTopicRetries(100),
		kgo.DisableClientMetrics(),
	}, opts))
}

func connect(opts []kgo.Opt) (*Client, error) {
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	return &Client{Kgo: client, Admin: kadm.NewClient(client), opts: opts}, nil
}

func (c *Client) with(opts ...kgo.Opt) (*Client, error) { return connect(slices.Concat(c.opts, opts)) }

// Close closes the connections.
func (c *Client) Close() { c.Kgo.Close() }

// CreateTopic creates a topic with configs such as "retention.ms=1000", and waits for its leaders.
// A real cluster of three nodes keeps three replicas.
func (c *Client) CreateTopic(ctx context.Context, topic string, partitions int32, configs ...string) error {
	settings := map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		settings[key] = &value
	}
	if _, err := c.Admin.CreateTopic(ctx, partitions, -1, settings, topic); err != nil {
		return fmt.Errorf("creating topic %s: %w", topic, err)
	}
	return Retry(ctx, func() error {
		ends, err := c.Admin.ListEndOffsets(ctx, topic)
		if err == nil && len(ends[topic]) != int(partitions) {
			err = fmt.Errorf("topic %s has %d of %d partitions", topic, len(ends[topic]), partitions)
		}
		return errors.Join(err, ends.Error())
	})
}

// RecordOption changes each record that Write writes.
type RecordOption func(*kgo.Record)

// At stamps records with a time other than now.
func At(timestamp time.Time) RecordOption {
	return func(r *kgo.Record) { r.Timestamp = timestamp }
}

// Header adds a header to records.
func Header(key, value string) RecordOption {
	return func(r *kgo.Record) { r.Headers = append(r.Headers, kgo.RecordHeader{Key: key, Value: []byte(value)}) }
}

// Write appends n small records to a partition.
func (c *Client) Write(ctx context.Context, topic string, partition int32, n int, opts ...RecordOption) error {
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: fmt.Append(nil, "record ", i)}
		for _, opt := range opts {
			opt(records[i])
		}
	}
	return c.Kgo.ProduceSync(ctx, records...).FirstErr()
}

// Commit commits for a group that has no members, without joining it, as Flink does.
func (c *Client) Commit(ctx context.Context, group, topic string, partition int32, offset int64) error {
	return retryRetriable(ctx, func() error {
		return c.Admin.CommitAllOffsets(ctx, group, oneOffset(topic, partition, offset))
	})
}

// DeleteBelow moves a partition's log start up to offset, as retention would.
func (c *Client) DeleteBelow(ctx context.Context, topic string, partition int32, offset int64) error {
	deleted, err := c.Admin.DeleteRecords(ctx, oneOffset(topic, partition, offset))
	return errors.Join(err, deleted.Error())
}

// awaitCoordinators makes the cluster create and load its internal topics, and leaves no group or topic behind.
func (c *Client) awaitCoordinators(ctx context.Context) error {
	txn, err := c.Begin(ctx)
	if err != nil {
		return err
	}
	txn.Close()
	return Retry(ctx, func() error {
		if _, err := c.Admin.FetchOffsets(ctx, "probe"); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return err
		}
		_, err := c.Admin.ListGroups(ctx) // fails while any coordinator loads
		return err
	})
}

func oneOffset(topic string, partition int32, offset int64) kadm.Offsets {
	return kadm.Offsets{topic: {partition: {Topic: topic, Partition: partition, At: offset, LeaderEpoch: -1}}}
}

// retryRetriable retries the errors that Kafka marks as retriable, such as a new topic that a broker does not know yet.
func retryRetriable(ctx context.Context, try func() error) error {
	return Retry(ctx, func() error {
		err := try()
		if err != nil && !kerr.IsRetriable(err) && !errors.Is(err, kerr.ConcurrentTransactions) {
			return final{err}
		}
		return err
	})
}
