// Package consumergroups is the kind of checkpoint that Kafka's consumer and Streams
// groups keep: their commits, their members, and the commit times in __consumer_offsets.
package consumergroups

import (
	"context"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

// The stages of lagwatch_errors_total.
const (
	stageOffsetFetch    = "offset_fetch"
	stageDescribeGroups = "describe_groups"
	stageCommitTimes    = "fetch_commit_times"
	stageOffsetsRecord  = "offsets_record"
)

// Kind is a kafka.Kind, a kafka.Finisher, a kafka.Transactor and a lag.Recaller.
type Kind struct {
	kafka.Env
	known       knownGroups
	commitTimes *commitReader
}

// New contacts nobody yet.
func New(env kafka.Env) *Kind {
	env.Errors.Declare(stageOffsetFetch, stageDescribeGroups, stageCommitTimes, stageOffsetsRecord)
	return &Kind{Env: env, known: knownGroups{}, commitTimes: newCommitReader(env.Pool, env.Groups, env.Topics, env.Errors.Count)}
}

// Read returns every group but share groups, with its commits and members.
func (k *Kind) Read(ctx context.Context, c *kafka.Cycle) kafka.Checkpoints {
	k.commitTimes.readAhead(c, k.Shard)
	return k.readGroups(ctx, c)
}

// Finish adds commit times, which are known once the offsets topic has been read to its end.
func (k *Kind) Finish(ctx context.Context, c *kafka.Cycle, own, _ []lag.GroupReading) []lag.Feature {
	k.commitTimes.catchUp(c)
	k.commitTimes.wait(ctx, k.Exhaustive)
	return k.commitTimes.addTimes(own, k.known, c.OffsetsRetention, k.Exhaustive)
}

// Producers implements kafka.Transactor.
func (k *Kind) Producers() map[string][]int64 {
	k.commitTimes.mu.Lock()
	defer k.commitTimes.mu.Unlock()
	return k.commitTimes.index.producers()
}

// Recall implements lag.Recaller.
func (k *Kind) Recall(types map[string]string) {
	for name, groupType := range types {
		if k.known[name] == nil && lag.IsConsumerGroup(groupType) {
			k.known[name] = &knownGroup{name: name, coordinator: noCoordinator, groupType: groupType}
		}
	}
}

// Close stops reading the offsets topic.
func (k *Kind) Close() { k.commitTimes.close() }
