// Package prometheus reads the offsets that Prometheus has kept, and shows each cluster as a lag.Source.
//
//	client ─► reader ─► labels, derive ─► targets ─► Cluster
//	(HTTP)    (slices)  (by names.go)     (clusters)  (looks, replicas merged)
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const longestRange = 2 * 366 * 24 * time.Hour

// Options say what to read.
type Options struct {
	URL           string
	Client        *http.Client
	From, To      time.Time
	Selector      string   // label matchers for every series, without braces; may be empty
	ClusterLabels []string // labels that name a cluster, before the exporter's own do
	Scope         func(cluster string) Scope

	// Coarse reads only what habits are learnt from, a few minutes apart. The larger the history, the less of it.
	Coarse bool
}

// Scope says what is read of a cluster.
type Scope struct {
	Name           string
	Interval       time.Duration // the least time between two looks
	Expected       []string
	Groups, Topics func(name string) bool
	CalmBelow      func(group string) int64 // a group with at least this lag is judged at every look, even if it keeps up
}

// History is the clusters that a range holds.
type History struct {
	Clusters []*Cluster

	options  *Options
	byTarget map[string]*Cluster
	found    map[figure]bool
	unplaced map[string]bool // groups with series that fit several clusters
}

// Read calls replay for each slice of the range, which must take each cluster through its Looks. New clusters come last.
// It fails if any part cannot be read.
func Read(ctx context.Context, o Options, replay func(clusters []*Cluster, reached time.Time)) (*History, error) {
	if o.To.Sub(o.From) > longestRange {
		return nil, errors.New("the range is past the limit of two years")
	}
	h := &History{options: &o, byTarget: map[string]*Cluster{}, found: map[figure]bool{}, unplaced: map[string]bool{}}
	err := h.read(ctx, replay)
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read from Prometheus: %w", err)
	}
	for _, c := range h.Clusters {
		c.coarse = o.Coarse
		for _, group := range c.groups {
			c.remarks.review(group)
		}
	}
	return h, nil
}

func (h *History) read(ctx context.Context, replay func([]*Cluster, time.Time)) error {
	o := h.options
	server := &client{http: o.Client, url: o.URL}
	from, to := o.From.Truncate(time.Millisecond).Add(-time.Millisecond), o.To.Truncate(time.Millisecond) // a sample at the very start counts
	parts := []part{{everySample{server, o.Selector}, from, to}}
	if o.Coarse {
		var err error
		if parts, err = coarseParts(ctx, server, o.Selector, from, to); err != nil {
			return err
		}
	}

	// The next slice is read while this one is replayed.
	slices := make(chan slice)
	var reading errgroup.Group
	reading.Go(func() error {
		defer close(slices)
		for _, p := range parts {
			r := reader{p.sampling, o.ClusterLabels, sliceSamples}
			if err := r.readAll(ctx, p.from, p.to, slices); err != nil {
				return err
			}
		}
		return nil
	})
	for s := range slices {
		h.add(s.series)
		for _, c := range h.Clusters {
			c.setShortestStep(max(c.Interval, s.step))
		}
		replay(h.Clusters, s.end)
	}
	if err := reading.Wait(); err != nil {
		return err
	}
	for _, c := range h.Clusters {
		c.ended = true
	}
	replay(h.Clusters, o.To)
	return nil
}
