// Package exposition builds metric families cheaply, and serves them as a body
// that is encoded and compressed once for each snapshot, not for each scrape.
package exposition

import (
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Labels is the label set of a series. Sets share their pairs, and are never changed.
type Labels = []*dto.LabelPair

// Pairs makes label sets, with one copy of each distinct pair. The zero value is ready.
type Pairs struct {
	known      map[[2]string]*dto.LabelPair
	partitions Labels
}

// With returns base and the given names and values.
func (p *Pairs) With(base Labels, namesAndValues ...string) Labels {
	if p.known == nil {
		p.known = map[[2]string]*dto.LabelPair{}
	}
	labels := append(make(Labels, 0, len(base)+len(namesAndValues)/2), base...)
	for i := 0; i < len(namesAndValues); i += 2 {
		key := [2]string(namesAndValues[i:])
		pair := p.known[key]
		if pair == nil {
			pair = &dto.LabelPair{Name: new(key[0]), Value: new(strings.ToValidUTF8(key[1], "\uFFFD"))}
			p.known[key] = pair
		}
		labels = append(labels, pair)
	}
	return labels
}

// WithPartition returns base and a partition label.
func (p *Pairs) WithPartition(base Labels, partition int) Labels {
	for len(p.partitions) <= partition {
		p.partitions = append(p.partitions, &dto.LabelPair{Name: new("partition"), Value: new(strconv.Itoa(len(p.partitions)))})
	}
	return append(append(make(Labels, 0, len(base)+1), base...), p.partitions[partition])
}

// Builder yields one family after another from the same memory. A registry
// would build, sort and check every series anew, which was measured at 26 times the cost.
type Builder struct {
	yield   func(*dto.MetricFamily) bool
	stopped bool
	pool    []*series
	added   []*dto.Metric // since the last Emit: the first of pool
}

// series is one allocation that can serve as a gauge or as a counter.
type series struct {
	dto.Metric
	gauge   dto.Gauge
	counter dto.Counter
	value   float64
}

// NewBuilder returns a builder that hands its families to yield.
func NewBuilder(yield func(*dto.MetricFamily) bool) *Builder { return &Builder{yield: yield} }

// Add puts a series in the family that Emit will name.
func (b *Builder) Add(labels Labels, value float64) {
	if len(b.added) == len(b.pool) {
		s := new(series)
		s.gauge.Value, s.counter.Value = &s.value, &s.value
		b.pool = append(b.pool, s)
	}
	s := b.pool[len(b.added)]
	s.Label, s.Gauge, s.Counter, s.value = labels, &s.gauge, nil, value
	b.added = append(b.added, &s.Metric)
}

// Emit yields the series added since the last call, if there are any. A name
// that ends in _total makes them counters.
func (b *Builder) Emit(name, help string) {
	family := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum(), Metric: b.added}
	if strings.HasSuffix(name, "_total") {
		family.Type = dto.MetricType_COUNTER.Enum()
		for _, s := range b.pool[:len(b.added)] {
			s.Gauge, s.Counter = nil, &s.counter
		}
	}
	if len(b.added) > 0 && !b.stopped {
		b.stopped = !b.yield(family)
	}
	b.added = b.added[:0]
}
