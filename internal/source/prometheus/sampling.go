package prometheus

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Each metric has a selector of its own, since Google's managed Prometheus refuses a pattern for __name__.

// countEach is a query with one series for each metric that exists. count has a %s for the metric's selector.
func countEach(metrics []metric, selector, count string) string {
	terms := make([]string, len(metrics))
	for i, m := range metrics {
		terms[i] = fmt.Sprintf(`label_replace(%s,"metric",%q,"","")`, fmt.Sprintf(count, m.name+"{"+selector+"}"), m.name)
	}
	return strings.Join(terms, " or ")
}

func (r *result) metric() string { return (&target{labels: r.labels}).get("metric") }

// everySample reads raw samples. A range query would repeat a sample for five minutes after
// the last scrape, and a gap in the history would then look like a consumer that stands still.
type everySample struct {
	*client
	selector string
}

func (everySample) step() time.Duration { return 0 }

// plan has the samples counted, which costs far less than reading them.
func (s everySample) plan(ctx context.Context, e *exporter, from, to time.Time) ([]metric, census, error) {
	count := fmt.Sprintf("sum(count_over_time(%%s[%dms]))", to.Sub(from).Milliseconds())
	queries := []string{countEach(e.metrics(), s.selector, count)}
	for _, m := range e.spares() {
		queries = append(queries, fmt.Sprintf(`label_replace(count(%s{%s} unless ignoring(%s) %s{%[2]s}),"metric",%[5]q,"","")`,
			m.name, s.selector, e.partition, e.partitions[0].name, alone(m)))
	}
	results, err := s.instant(ctx, strings.Join(queries, " or "), to)
	counts := census{}
	for _, r := range results {
		for _, count := range r.samples {
			counts[r.metric()] = float64(count.value)
		}
	}
	return slices.Concat(e.finest(counts), e.extras), counts, err
}

func (s everySample) read(ctx context.Context, m metric, from, to time.Time) ([]result, error) {
	return s.instant(ctx, fmt.Sprintf("%s{%s}[%dms]", m.name, s.selector, to.Sub(from).Milliseconds()), to)
}
