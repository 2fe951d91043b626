// Package prometheus reads the offsets that Prometheus has kept, and shows them as a lag.Source.
//
//	Prometheus ─► reader (slices) ─► History (by labels) ─► Cluster (looks) ─► Lane (replicas merged)
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"golang.org/x/sync/errgroup"
)

const longestRange = 2 * 366 * 24 * time.Hour

// Options say what to read.
type Options struct {
	API           v1.API
	From, To      time.Time
	Selector      string   // label matchers for every series, without braces; may be empty
	ClusterLabels []string // labels that name a cluster, before kafka_cluster does
	Scope         func(cluster string) Scope
}

// Scope says what is read of a cluster.
type Scope struct {
	Name           string
	Interval       time.Duration // the least time between two looks
	Expected       []string
	Groups, Topics func(name string) bool
}

// Read calls replay for each slice of the range, to take each lane through its cluster's looks.
func Read(ctx context.Context, o Options, replay func(clusters []*Cluster, reached time.Time)) (*History, error) {
	if o.To.Sub(o.From) > longestRange {
		return nil, errors.New("the range is past the limit of two years")
	}
	found := &History{options: &o, reader: reader{api: o.API, selector: o.Selector, budget: sliceSamples}, byTarget: map[string]*Cluster{}, found: map[string]bool{}}

	// The next slice is read while this one is replayed.
	read := make(chan slice)
	var reading errgroup.Group
	reading.Go(func() error {
		defer close(read)
		return found.reader.read(ctx, o.From, o.To, read)
	})
	for s := range read {
		found.add(s.streams)
		for _, c := range found.Clusters {
			c.Looks = c.schedule()
		}
		replay(found.Clusters, s.end)
	}
	err := reading.Wait()
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read from Prometheus: %w", err)
	}
	return found, nil
}

// WhyEmpty explains a history with no group to judge.
func (c *History) WhyEmpty() error {
	o := c.options
	between := fmt.Sprintf("from %s to %s", o.From.UTC().Format(time.RFC3339), o.To.UTC().Format(time.RFC3339))
	lacking := slices.DeleteFunc([]string{commitMetric, endMetric}, func(metric string) bool { return c.found[metric] })
	if len(lacking) == 0 {
		return fmt.Errorf("no group has both %s and %s %s: the filters leave none, or the two differ in their cluster's labels", commitMetric, endMetric, between)
	}
	selector := strings.TrimSuffix("{"+o.Selector+"}", "{}")
	return fmt.Errorf("found no samples of %s %s; kafka_exporter has both, and so has lagwatch at --collect.granularity=partition",
		strings.Join(lacking, selector+" or ")+selector, between)
}

// Notes say what limits the result.
func (c *History) Notes() (notes []string) {
	if !c.found[startMetric] {
		notes = append(notes, "There is no "+startMetric+", so retention, lost records and partitions with no commit were not judged.")
	}
	if !c.found[membersMetric] {
		notes = append(notes, "There is no "+membersMetric+", so a consumer that stopped cannot be told from one that hangs.")
	}
	for _, warning := range c.reader.warnings {
		notes = append(notes, "Prometheus warned: "+warning)
	}
	return notes
}
