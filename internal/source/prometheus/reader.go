package prometheus

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

const (
	sliceSamples  = 1_000_000 // bounds the memory that a slice takes, here and in the server
	shortestSlice = 10 * time.Second
	firstSlice    = time.Hour
	longestSlice  = 24 * time.Hour
	maxRefusals   = 10 // in a row
)

// slice is the samples after the slice before it, up to and including end.
type slice struct {
	end    time.Time
	step   time.Duration // between the samples of a series; 0 for the scrapes' own
	series []found
}

// sampling is a way to read a history: every sample, or one in each few minutes.
type sampling interface {
	// step is the time between two samples, or 0 if they come as they were scraped.
	step() time.Duration
	// plan says which metrics to read, by exporter, and about how many samples each has.
	plan(ctx context.Context, e *exporter, from, to time.Time) ([]metric, census, error)
	read(ctx context.Context, m metric, from, to time.Time) ([]result, error)
}

// part is a range, and how to read it.
type part struct {
	sampling
	from, to time.Time
}

// reader cuts a range into slices that the server and the memory can bear.
type reader struct {
	sampling
	clusterLabels []string
	budget        float64 // samples in a slice
}

// readAll sends the slices of a range in order.
func (r *reader) readAll(ctx context.Context, from, to time.Time, slices chan<- slice) error {
	grain := cmp.Or(r.step(), shortestSlice)
	for span, refusals := firstSlice, 0; from.Before(to); {
		span = min(max(span.Truncate(grain), grain), longestSlice, to.Sub(from))
		next := slice{end: from.Add(span), step: r.step()}
		wanted, count, err := r.planAll(ctx, from, next.end)
		if err == nil && count > r.budget && span > grain {
			span = time.Duration(0.9 * float64(span) * r.budget / count)
			continue
		}
		if err == nil {
			next.series, err = r.readSlice(ctx, wanted, from, next.end)
		}
		if refusals++; mayWorkWithLess(err) && refusals < maxRefusals {
			span /= 2
			if count > 0 {
				r.budget = count / 2
			}
			continue
		}
		if err != nil {
			return err
		}
		select {
		case slices <- next:
		case <-ctx.Done():
			return ctx.Err()
		}
		// The budget creeps back, in case a refusal had another cause than a limit.
		from, refusals, r.budget = next.end, 0, min(sliceSamples, r.budget*1.02)
		span = time.Duration(float64(span) * min(4, 0.9*r.budget/max(count, 1)))
	}
	return nil
}

// plan is what to read of one exporter in one slice.
type plan struct {
	metrics []metric
	counts  census
}

func (r *reader) planAll(ctx context.Context, from, to time.Time) (wanted map[*exporter]plan, count float64, err error) {
	wanted = map[*exporter]plan{}
	for _, e := range exporters {
		metrics, counts, err := r.plan(ctx, e, from, to)
		if err != nil {
			return nil, 0, err
		}
		wanted[e] = plan{slices.DeleteFunc(slices.Clone(metrics), func(m metric) bool { return counts[m.name] == 0 }), counts}
		count += counts.total(wanted[e].metrics)
	}
	return wanted, count, nil
}

func (r *reader) readSlice(ctx context.Context, wanted map[*exporter]plan, from, to time.Time) (all []found, err error) {
	labels := labeller{clusterLabels: r.clusterLabels, targets: map[string]*target{}}
	first, last := model.TimeFromUnixNano(from.UnixNano())+1, model.TimeFromUnixNano(to.UnixNano())
	for _, e := range exporters {
		var series []found
		for _, m := range wanted[e].metrics {
			if m.figure == lagBehindEnd && e.lagIsSpare && wanted[e].counts[e.partitions[0].name] > 0 && wanted[e].counts[alone(m)] == 0 && !lacksEnds(series) {
				continue
			}
			results, err := r.read(ctx, m, from, to)
			if err != nil {
				return nil, err
			}
			series = slices.Grow(series, len(results))
			for _, result := range results {
				// Servers differ in whether a range includes its start.
				result.samples = since(result.samples, sample{at: first})
				for n := len(result.samples); n > 0 && result.samples[n-1].at > last; n-- {
					result.samples = result.samples[:n-1]
				}
				series = append(series, labels.identify(e, m, result))
			}
		}
		all = append(all, derive(e, series)...)
	}
	return all, nil
}
