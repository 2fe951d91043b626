package logs

import (
	"context"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
)

// The stages of lagwatch_errors_total.
const (
	stageMetadata    = "metadata"
	stageListOffsets = "list_offsets"
	stageConfigs     = "describe_configs"
	stageRecords     = "fetch_records"
	stageProducers   = "describe_producers"
)

// EachBroker runs one step on all brokers side by side, within half of the time
// that is left, and counts its errors under the stage.
//
// A broker that does not answer for its offsets is skipped for the rest of the
// cycle. One that is only slow about its groups is not, since the groups of other
// coordinators need its partitions.
func (c *Cluster) EachBroker(ctx context.Context, stage string, step func(context.Context, *Broker) error) {
	ctx, cancel := source.HalfTime(ctx)
	defer cancel()
	var running sync.WaitGroup
	for _, b := range c.Brokers {
		if b.Err != nil {
			continue
		}
		running.Go(func() {
			if err := step(ctx, b); err != nil {
				c.errors.Count(stage, err)
				if stage == stageListOffsets && !conn.Answered(err) {
					b.Err = err
				}
			}
		})
	}
	running.Wait()
}
