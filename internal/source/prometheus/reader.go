package prometheus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// The series that are read. The first two are needed.
const (
	commitMetric  = "kafka_consumergroup_current_offset"
	endMetric     = "kafka_topic_partition_current_offset"
	startMetric   = "kafka_topic_partition_oldest_offset"
	membersMetric = "kafka_consumergroup_members"
	infoMetric    = "kafka_consumergroup_info"
)

var metrics = []string{commitMetric, endMetric, startMetric, membersMetric, infoMetric}

const (
	sliceSamples  = 500_000 // bounds the memory that a slice takes, here and in Prometheus
	shortestSlice = 10 * time.Second
	firstSlice    = time.Hour
	longestSlice  = 24 * time.Hour
	queryTimeout  = 2 * time.Minute
	maxRefusals   = 8 // in a row
)

// slice is every raw sample after the slice before it, up to and including end.
type slice struct {
	end     time.Time
	streams model.Matrix
}

// reader reads raw samples. A range query would repeat a sample for five minutes after
// the last scrape, and a gap in the history would then look like a consumer that stands still.
type reader struct {
	api      v1.API
	selector string
	budget   float64 // samples in a slice
	warnings []string
}

// read sends the slices of a range in order.
func (r *reader) read(ctx context.Context, from, to time.Time, slices chan<- slice) error {
	from = from.Truncate(time.Millisecond).Add(-time.Millisecond) // a sample at the very start counts
	to = to.Truncate(time.Millisecond)
	for span, refusals := firstSlice, 0; from.Before(to); {
		span = min(max(span, shortestSlice).Truncate(time.Second), longestSlice, to.Sub(from))
		count, err := r.count(ctx, from, span)
		if err == nil && count > r.budget && span > shortestSlice {
			span = time.Duration(0.9 * float64(span) * r.budget / count)
			continue
		}
		next := slice{end: from.Add(span)}
		if err == nil && count > 0 {
			next.streams, err = r.samples(ctx, from, span)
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
		from, refusals = next.end, 0
		span = time.Duration(float64(span) * min(4, 0.9*r.budget/max(count, 1)))
	}
	return nil
}

// mayWorkWithLess reports whether the server failed on a query that it understood, as it does past its limits.
func mayWorkWithLess(err error) bool {
	refusal, ok := errors.AsType[*v1.Error](err)
	return ok && slices.Contains([]v1.ErrorType{v1.ErrExec, v1.ErrTimeout, v1.ErrServer}, refusal.Type)
}

// count asks how many samples a slice has, which costs far less than reading them.
func (r *reader) count(ctx context.Context, from time.Time, span time.Duration) (float64, error) {
	terms := make([]string, len(metrics))
	for i, metric := range metrics {
		terms[i] = fmt.Sprintf("(sum(count_over_time(%s{%s}[%dms])) or vector(0))", metric, r.selector, span.Milliseconds())
	}
	counts, err := query[model.Vector](ctx, r, strings.Join(terms, " + "), from.Add(span))
	if err != nil || len(counts) == 0 {
		return 0, err
	}
	return float64(counts[0].Value), nil
}

func (r *reader) samples(ctx context.Context, from time.Time, span time.Duration) (model.Matrix, error) {
	selection := fmt.Sprintf("{__name__=~%q,%s}[%dms]", strings.Join(metrics, "|"), r.selector, span.Milliseconds())
	matrix, err := query[model.Matrix](ctx, r, selection, from.Add(span))
	for _, stream := range matrix {
		// Prometheus 2 includes the start of a range, which the slice before had.
		if len(stream.Values) > 0 && !stream.Values[0].Timestamp.Time().After(from) {
			stream.Values = stream.Values[1:]
		}
	}
	return matrix, err
}

func query[T model.Value](ctx context.Context, r *reader, expression string, at time.Time) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, warnings, _, err := r.api.Query(ctx, expression, at)
	if err != nil {
		return result, err
	}
	for _, warning := range warnings {
		if len(r.warnings) < 10 && !slices.Contains(r.warnings, warning) {
			r.warnings = append(r.warnings, warning)
		}
	}
	result, ok := value.(T)
	if !ok {
		return result, fmt.Errorf("the answer is not a %s", result.Type())
	}
	return result, nil
}
