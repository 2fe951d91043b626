// Package collector polls a Source each interval and publishes an immutable
// Snapshot of every group's lag, replay window, checkpoint and verdict.
// Reading a snapshot, or its gauges, never touches the source.
package collector

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// staleCycles is how many cycles the last good values outlive their source.
const staleCycles = 3

const defaultInterval = 15 * time.Second

// Collector measures one cluster.
type Collector struct {
	source   lag.Source
	settings atomic.Pointer[Settings]
	latest   atomic.Pointer[Snapshot]
	teacher  atomic.Pointer[Teacher]

	measuring sync.Mutex // guards the memory of these two
	meter     lag.Meter
	judge     judge.Judge

	// Only the collecting goroutine uses these.
	judgedBy *Settings
	changes  changeLogger
	failures int
}

// New returns a collector that has measured nothing yet. log may be nil.
func New(source lag.Source, settings Settings, log *slog.Logger) *Collector {
	c := &Collector{source: source, changes: newChangeLogger(log)}
	c.Restore(lag.NewMemory(), judge.Memory{})
	c.Configure(settings)
	return c
}

// Configure replaces the settings from the next cycle on. The clocks keep running.
func (c *Collector) Configure(settings Settings) {
	if settings.Interval <= 0 {
		settings.Interval = defaultInterval
	}
	c.settings.Store(&settings)
}

// WithMemory lends the clocks and all that was learnt. Any goroutine may call it. A cycle waits for it, so use must be brief.
func (c *Collector) WithMemory(use func(*lag.Memory, judge.Memory)) {
	c.measuring.Lock()
	defer c.measuring.Unlock()
	use(c.meter.Memory, c.judge.Memory)
}

// Restore takes on what an earlier collector knew. Call it before the first cycle, which holds it against
// the cluster: a commit that has moved, a topic that was created anew and another cluster each void their part.
func (c *Collector) Restore(measured *lag.Memory, judged judge.Memory) {
	c.meter.Memory, c.judge.Memory = measured, judged
	if source, ok := c.source.(lag.Recaller); ok {
		source.Recall(measured.GroupTypes())
	}
}

// Snapshot returns the latest snapshot, or nil before the first cycle has ended.
func (c *Collector) Snapshot() *Snapshot { return c.latest.Load() }

// Run collects at once and then each interval, until ctx ends. It calls
// published after each cycle.
func (c *Collector) Run(ctx context.Context, published func()) {
	for {
		next := time.After(c.settings.Load().Interval)
		c.Collect(ctx)
		if ctx.Err() != nil {
			return
		}
		published()
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}

// Collect runs one cycle and publishes its snapshot. Do not call it beside Run,
// or from two goroutines.
func (c *Collector) Collect(ctx context.Context) *Snapshot {
	c.takeLessons()
	settings := c.settings.Load()
	began := settings.now()
	cycleCtx, cancel := context.WithTimeout(ctx, cmp.Or(settings.Timeout, max(settings.Interval, time.Second)))
	defer cancel()

	var snapshot *Snapshot
	if reading, err := c.source.Read(cycleCtx); err != nil {
		c.failures++
		snapshot = c.afterFailure(err, settings.now())
	} else {
		c.failures = 0
		snapshot = c.measure(cycleCtx, settings, reading, began)
	}
	snapshot.Cluster, snapshot.Shard, snapshot.Interval = settings.Cluster, settings.Shard, settings.Interval
	snapshot.granularity, snapshot.owners = settings.Granularity, settings.PartitionOwners
	snapshot.Took = settings.now().Sub(began)

	// A cycle that was cut short by shutdown says nothing about the cluster.
	if ctx.Err() == nil {
		c.changes.record(snapshot)
		c.latest.Store(snapshot)
	}
	return snapshot
}

func (c *Collector) measure(ctx context.Context, settings *Settings, reading *lag.Reading, began time.Time) *Snapshot {
	c.measuring.Lock()
	defer c.measuring.Unlock()
	if now := settings.now(); c.judgedBy != settings || !c.judge.Book.Holds(now) {
		c.judgedBy, c.judge.Book = settings, alerts.NewRulebook(settings.Cluster, settings.Policy, now)
	}
	cycle := cycle{settings, reading, &c.meter, &c.judge, lag.At(settings.now())}
	return cycle.run(lag.At(began), func(probes []lag.Probe) { c.source.Peek(ctx, probes) })
}

// afterFailure carries the last values over a short outage, so that one missed
// cycle resolves no alert.
func (c *Collector) afterFailure(err error, now time.Time) *Snapshot {
	var snapshot Snapshot
	if last := c.latest.Load(); last != nil {
		snapshot.LastSuccess = last.LastSuccess
		if c.failures < staleCycles && now.Sub(last.LastSuccess) < last.StaleAfter() {
			snapshot = *last
		}
	}
	snapshot.Err = err
	return &snapshot
}
