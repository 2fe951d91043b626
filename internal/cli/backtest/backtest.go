// Package backtest replays the offsets that Prometheus has kept through the
// exporter's own collector, and reports the alerts that would have fired.
//
//	Prometheus ─► reader ─► clusters ─► replay ─► lanes: history ─► collector ─► firing ─► Report
//	              (slices)  (by labels) (clock)          (replicas merged)
package backtest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/collector"
)

const longestRange = 2 * 366 * 24 * time.Hour

// Options say what to replay.
type Options struct {
	API           v1.API
	From, To      time.Time
	Selector      string   // label matchers for every series, without braces; may be empty
	ClusterLabels []string // labels that name a cluster, before kafka_cluster does

	Cluster  func(name string) Cluster
	Progress func(reached time.Time) // may be nil
}

// Cluster says how a cluster that is found in the history is judged.
type Cluster struct {
	Settings       collector.Settings // looks are at least Interval apart
	Groups, Topics func(name string) bool
}

// Run replays the range. It fails if any part cannot be read, or if there is no group to judge.
func Run(ctx context.Context, o Options) (*Report, error) {
	if o.To.Sub(o.From) > longestRange {
		return nil, errors.New("the range is past the limit of two years")
	}
	source := &reader{api: o.API, selector: o.Selector, budget: sliceSamples}
	found := &clusters{options: &o, byTarget: map[string]*replay{}, found: map[string]bool{}}

	// The next slice is read while this one is replayed.
	read := make(chan slice)
	var reading errgroup.Group
	reading.Go(func() error {
		defer close(read)
		return source.read(ctx, o.From, o.To, read)
	})
	for s := range read {
		found.add(s.streams)
		var replaying errgroup.Group
		replaying.SetLimit(runtime.GOMAXPROCS(0))
		for _, r := range found.all {
			looks := r.schedule()
			for _, l := range r.usedLanes() {
				replaying.Go(func() error { l.run(ctx, looks); return nil })
			}
		}
		_ = replaying.Wait()
		if o.Progress != nil {
			o.Progress(s.end)
		}
	}
	err := reading.Wait()
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read from Prometheus: %w", err)
	}
	if err := found.checkUsable(); err != nil {
		return nil, err
	}
	return newReport(found, source.warnings), nil
}

// checkUsable keeps a range with nothing to judge from passing for one with no alerts.
func (c *clusters) checkUsable() error {
	for _, r := range c.all {
		if slices.ContainsFunc(r.usedLanes(), func(l *lane) bool { return len(l.habits) > 0 }) {
			return nil
		}
	}
	o := c.options
	between := fmt.Sprintf("from %s to %s", o.From.UTC().Format(time.RFC3339), o.To.UTC().Format(time.RFC3339))
	commits, ends := commitMetric, endMetric
	if o.Selector != "" {
		commits, ends = commits+"{"+o.Selector+"}", ends+"{"+o.Selector+"}"
	}
	const advice = "kafka_exporter has both, and so has lagwatch at --collect.granularity=partition"
	switch {
	case !c.found[commitMetric] && !c.found[endMetric]:
		return fmt.Errorf("found no samples of %s or %s %s; %s", commits, ends, between, advice)
	case !c.found[commitMetric]:
		return fmt.Errorf("found %s but no samples of %s %s; %s", ends, commits, between, advice)
	case !c.found[endMetric]:
		return fmt.Errorf("found %s but no samples of %s %s; %s", commits, ends, between, advice)
	default:
		return fmt.Errorf("no group has both %s and %s %s: the filters leave none, or the two differ in their cluster's labels", commits, ends, between)
	}
}
