// Package exposition builds metric families cheaply, and serves them as a body
// that is encoded and compressed once for each snapshot, not for each scrape.
package exposition

import (
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Labels is the label set of a series. Sets share their pairs, and are never changed.
type Labels = []*dto.LabelPair

// Pairs makes label sets, with one copy of each distinct pair. The zero value is ready.
type Pairs struct {
	names      []*labelName // few enough to search
	partitions Labels
	spare      Labels // sets are cut from it, which saves an allocation for each
}

// labelName has the pairs of one name. Neighbouring series mostly want the same one.
type labelName struct {
	name   string
	last   *dto.LabelPair
	values map[string]*dto.LabelPair
}

func (p *Pairs) pair(name, value string) *dto.LabelPair {
	i := slices.IndexFunc(p.names, func(n *labelName) bool { return n.name == name })
	if i < 0 {
		i, p.names = len(p.names), append(p.names, &labelName{name: name, values: map[string]*dto.LabelPair{}})
	}
	n := p.names[i]
	if n.last != nil && *n.last.Value == value {
		return n.last
	}
	if n.last = n.values[value]; n.last == nil {
		n.last = &dto.LabelPair{Name: &n.name, Value: new(strings.ToValidUTF8(value, "\uFFFD"))}
		n.values[value] = n.last
	}
	return n.last
}

// extend returns a copy of base with room for more pairs.
func (p *Pairs) extend(base Labels, more int) Labels {
	const block = 1024
	size := len(base) + more
	if len(p.spare) < size {
		p.spare = make(Labels, max(size, block))
	}
	labels := p.spare[:0:size]
	p.spare = p.spare[size:]
	return append(labels, base...)
}

// With returns base and the given names and values.
func (p *Pairs) With(base Labels, namesAndValues ...string) Labels {
	labels := p.extend(base, len(namesAndValues)/2)
	for i := 0; i < len(namesAndValues); i += 2 {
		labels = append(labels, p.pair(namesAndValues[i], namesAndValues[i+1]))
	}
	return labels
}

// WithAll returns base and all that the map has, by name.
func (p *Pairs) WithAll(base Labels, more map[string]string) Labels {
	if len(more) == 0 {
		return base
	}
	labels := p.extend(base, len(more))
	for name, value := range more {
		labels = append(labels, p.pair(name, value))
	}
	slices.SortFunc(labels[len(base):], func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
	return labels
}

// WithPartition returns base and a partition label.
func (p *Pairs) WithPartition(base Labels, partition int) Labels {
	for len(p.partitions) <= partition {
		p.partitions = append(p.partitions, &dto.LabelPair{Name: new("partition"), Value: new(strconv.Itoa(len(p.partitions)))})
	}
	return append(p.extend(base, 1), p.partitions[partition])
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
