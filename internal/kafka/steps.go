package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// stage is a value of the label of lagwatch_errors_total.
type stage string

const (
	stageMetadata       stage = "metadata"
	stageListOffsets    stage = "list_offsets"
	stageListGroups     stage = "list_groups"
	stageOffsetFetch    stage = "offset_fetch"
	stageDescribeGroups stage = "describe_groups"
	stageConfigs        stage = "describe_configs"
	stageRecords        stage = "fetch_records"
	stageCommitTimes    stage = "fetch_commit_times"
	stageOffsetsRecord  stage = "offsets_record"
)

var stages = []stage{
	stageMetadata, stageListOffsets, stageListGroups, stageOffsetFetch, stageDescribeGroups,
	stageConfigs, stageRecords, stageCommitTimes, stageOffsetsRecord,
}

func (s *Source) failed(at stage, err error) {
	s.errors.WithLabelValues(string(at)).Inc()
	s.options.Log.Debug("A step of the cycle failed", "stage", at, "err", err)
}

// halfTime gives a step half of the time that is left, so that a broker that
// hangs leaves time for the steps after it.
func halfTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}

// eachBroker runs one step on all brokers side by side. A broker that gives no
// offsets is left out of the rest of the cycle. One that is only slow about its
// groups is not, since other coordinators' groups need its partitions.
func (s *Source) eachBroker(ctx context.Context, c *cluster, at stage, step func(context.Context, *broker) error) {
	ctx, cancel := halfTime(ctx)
	defer cancel()
	var running sync.WaitGroup
	for _, b := range c.brokers {
		if b.err != nil {
			continue
		}
		running.Go(func() {
			if err := step(ctx, b); err != nil {
				s.failed(at, err)
				if at == stageListOffsets && !answered(err) {
					b.err = err
				}
			}
		})
	}
	running.Wait()
}

// answered reports whether an error came from a broker that is there.
func answered(err error) bool {
	_, refused := errors.AsType[sarama.KError](err)
	return refused || errors.Is(err, errUndecodable)
}

// asError is nil for the code that means success.
func asError(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}
