// Package exposition builds metric families cheaply, and serves them as a body
// that is encoded and compressed once for each snapshot, not for each scrape.
package exposition

// Family is the series of one name. A name that ends in _total makes them counters.
type Family struct {
	Name, Help string
	Series     []Series
}

// Series is one sample of a Family.
type Series struct {
	Labels Labels
	Value  float64
}

// Builder yields one family after another from the same memory. A registry
// would build, sort and check every series anew.
type Builder struct {
	yield   func(Family) bool
	stopped bool
	added   []Series // since the last Emit
}

// NewBuilder returns a builder that hands its families to yield.
func NewBuilder(yield func(Family) bool) *Builder { return &Builder{yield: yield} }

// Add puts a series in the family that Emit will name.
func (b *Builder) Add(labels Labels, value float64) { b.added = append(b.added, Series{labels, value}) }

// Emit yields the series added since the last call, if there are any.
func (b *Builder) Emit(name, help string) {
	if len(b.added) > 0 && !b.stopped {
		b.stopped = !b.yield(Family{name, help, b.added})
	}
	b.added = b.added[:0]
}
