// Package collector polls a Source each interval and publishes an immutable
// Snapshot of every group's lag, replay window, checkpoint and verdict.
// Reading a snapshot, or its gauges, never touches the source.
package collector

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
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

	teachers   atomic.Pointer[Teachers]
	lessonsDue atomic.Pointer[time.Time]
	peers      func() []*Snapshot

	measuring sync.Mutex // guards the memory of these three
	meter     lag.Meter
	judge     judge.Judge
	incidents incident.Tracker

	// Only the collecting goroutine uses these.
	clock    clockWatch
	judgedBy *Settings
	changes  changeLogger
	failures int
}

// New returns a collector that has measured nothing yet. log may be nil.
func New(source lag.Source, settings Settings, log *slog.Logger) *Collector {
	c := &Collector{source: source, changes: newChangeLogger(log)}
	c.Restore(lag.NewMemory(), judge.Memory{})
	c.judge.Paging = c.incidents.Paging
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

// WithIncidents lends the memory of the incident stage, as WithMemory does.
func (c *Collector) WithIncidents(use func(*incident.Memory)) {
	c.measuring.Lock()
	defer c.measuring.Unlock()
	use(&c.incidents.Memory)
}

// SwitchTo reads from another source from the next cycle on, which holds the memory against it as after a restart.
// Do not call it beside Run.
func (c *Collector) SwitchTo(source lag.Source) {
	c.measuring.Lock()
	defer c.measuring.Unlock()
	c.source, c.meter.Restored, c.meter.ListedAt = source, true, 0 // a wider filter shows groups that are not new
	c.Restore(c.meter.Memory, c.judge.Memory)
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
		c.WithIncidents(func(*incident.Memory) {
			c.incidents.Observe(settings.look(lag.At(settings.now()), c.rulebook(settings)))
		})
	} else {
		c.failures = 0
		snapshot = c.measure(cycleCtx, settings, reading, began)
	}
	snapshot.Cluster, snapshot.Shard, snapshot.Interval = settings.Cluster, settings.Shard, settings.Interval
	snapshot.granularity, snapshot.owners = settings.Granularity, settings.PartitionOwners
	c.WithIncidents(func(m *incident.Memory) {
		snapshot.Incidents, snapshot.History, snapshot.Watched = m.Active, slices.Clip(m.History), m.Watched
	})
	snapshot.Took = settings.now().Sub(began)

	// A cycle that was cut short by shutdown says nothing about the cluster.
	if ctx.Err() == nil {
		c.changes.record(snapshot)
		c.latest.Store(snapshot)
	}
	return snapshot
}

// rulebook returns the policy as it stands now, and has the judge use it.
func (c *Collector) rulebook(settings *Settings) *alerts.Rulebook {
	if now := settings.now(); c.judgedBy != settings || !c.judge.Book.Holds(now) {
		c.judgedBy, c.judge.Book = settings, alerts.NewRulebook(settings.Cluster, settings.Policy, now)
	}
	return c.judge.Book
}

func (c *Collector) measure(ctx context.Context, settings *Settings, reading *lag.Reading, began time.Time) *Snapshot {
	c.measuring.Lock()
	defer c.measuring.Unlock()
	c.rulebook(settings)
	now := settings.now()
	step := c.clock.step(settings, now, c.meter.ListedAt)
	if step != 0 {
		c.meter.Shift(step)
		c.judge.Memory.Shift(step)
		began = now
	}
	c.incidents.Learning = c.awaitsLessons(now)
	cycle := cycle{settings, reading, &c.meter, &c.judge, &c.incidents, c.peers, lag.At(now), step != 0}
	return cycle.run(lag.At(began), func(probes []lag.Probe) { c.source.Peek(ctx, probes) })
}

// afterFailure carries the last values over a short outage, so that one missed cycle leaves no hole in the series.
func (c *Collector) afterFailure(err error, now time.Time) *Snapshot {
	var snapshot Snapshot
	if last := c.latest.Load(); last != nil {
		snapshot.LastSuccess, snapshot.Pipelines = last.LastSuccess, last.Pipelines
		if c.failures < staleCycles && now.Sub(last.LastSuccess) < last.StaleAfter() {
			snapshot = *last
		}
	}
	snapshot.Err = err
	return &snapshot
}
