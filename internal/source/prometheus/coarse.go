package prometheus

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

const (
	coarseSamples      = 6_000_000 // what a coarse reading aims to stay within
	surveyStep         = 6 * time.Hour
	longestByPartition = 5 * time.Minute // rather than a longer step, sums are read

	// The last hours are read finely, since a long step hides the habits that are shorter.
	fineSpan = 3 * time.Hour
	fineStep = time.Minute
)

// coarseSteps divide an hour, so that a job on the clock is seen alike at each run.
var coarseSteps = []time.Duration{2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute}

// coarse reads the last sample of each step, and only of the series that habits are learnt from.
type coarse struct {
	*client
	selector string
	every    time.Duration
	choose   func(*exporter, census) []metric
	series   map[string][]sample // how many each metric has, at each surveyStep
}

// coarseParts cuts a range into a long part with a long step, and a short one with a short step.
func coarseParts(ctx context.Context, c *client, selector string, from, to time.Time) ([]part, error) {
	old, err := survey(ctx, c, selector, from, to)
	if err != nil {
		return nil, err
	}
	recent, between := *old, to.Add(-fineSpan).Truncate(old.every)
	recent.every = fineStep
	return []part{{old, from.Truncate(old.every), between}, {&recent, between, to.Truncate(fineStep)}}, nil
}

// survey counts the series of a range, and chooses how finely they can be read.
func survey(ctx context.Context, c *client, selector string, from, to time.Time) (*coarse, error) {
	s := &coarse{client: c, selector: selector, choose: (*exporter).finest, series: map[string][]sample{}}
	var metrics []metric
	for _, e := range exporters {
		metrics = slices.Concat(metrics, e.partitions, e.sums, e.counters)
	}
	// For a range query, however long its step, Prometheus would decode every sample.
	query := countEach(metrics, selector, "count(last_over_time(%s[15m]))")
	for at := to; !at.Before(from); at = at.Add(-surveyStep) {
		results, err := c.instant(ctx, query, at)
		if err != nil {
			return nil, err
		}
		for _, r := range results {
			s.series[r.metric()] = append(s.series[r.metric()], r.samples...)
		}
	}
	if s.every = s.shortestStep(from, to); s.every > longestByPartition {
		s.choose = (*exporter).fewest
		s.every = s.shortestStep(from, to)
	}
	return s, nil
}

func (s *coarse) shortestStep(from, to time.Time) time.Duration {
	var series float64
	for _, e := range exporters {
		counts := s.most(from, to)
		series += counts.total(s.choose(e, counts))
	}
	for _, step := range coarseSteps {
		if series*float64(to.Sub(from)/step) <= coarseSamples {
			return step
		}
	}
	return slices.Max(coarseSteps)
}

// most is the most series that each metric has in a span, or at the surveys on either side of it.
func (s *coarse) most(from, to time.Time) census {
	counts := census{}
	for name, surveys := range s.series {
		for _, count := range surveys {
			if at := count.at.Time(); at.After(from.Add(-surveyStep)) && at.Before(to.Add(surveyStep)) {
				counts[name] = max(counts[name], float64(count.value))
			}
		}
	}
	return counts
}

func (s *coarse) step() time.Duration { return s.every }

func (s *coarse) plan(_ context.Context, e *exporter, from, to time.Time) ([]metric, census, error) {
	counts := s.most(from, to)
	for name := range counts {
		counts[name] *= float64(to.Sub(from) / s.every)
	}
	return s.choose(e, counts), counts, nil
}

// read looks back by one step and no further, so that no sample is used twice.
func (s *coarse) read(ctx context.Context, m metric, from, to time.Time) ([]result, error) {
	return s.stepped(ctx, fmt.Sprintf("last_over_time(%s{%s}[%v])", m.name, s.selector, model.Duration(s.every)), from.Add(s.every), to, s.every)
}
