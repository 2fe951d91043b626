package lag

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"time"
)

// Meter measures one cluster, look by look. Each look is a call of Begin and then one of Measure.
type Meter struct {
	*Memory
	look  Look
	queue lookupQueue

	population int             // how many groups the cluster is known to have
	passedOver map[string]bool // groups that the last look listed, and that have no memory

	// Memory that one group's measurement lends to the next.
	clocks     unpackedClocks
	group      Group
	topics     []Measurement
	partitions []Partition
	records    []Record
	steps      []step
}

// Look is one Reading, and how to measure it.
type Look struct {
	*Reading
	Began, Now Instant // nothing in the Reading is older, or newer
	Interval   time.Duration
	Stepped    bool // the clock has stepped, so nobody knows how long ago the last look was
	Shard      Shard

	HideLeftTopics bool // leave out the topics that a live group no longer subscribes to
	// MaxProbes is about how many first waiting records of one urgency Peek is asked for, which
	// bounds the memory for them. Past it, partitions take turns. 0 means no limit.
	MaxProbes int
	Peek      func([]Probe)

	// Consumer describes a group on a topic. A wait that is shorter than patience does not matter.
	Consumer func(group, topic string) (c *Consumer, patience time.Duration)
	// Pages reports whether a group paged at the look before. It may be nil.
	Pages func(group string) bool
}

// follows reports whether so little time has passed since an earlier look that lagwatch counts as watching.
func (l *Look) follows(earlier Instant) bool {
	return earlier != 0 && !l.Stepped && l.Now.Since(earlier) <= LongestWatched(l.Interval)
}

// LongestWatched is how far apart two looks may be, with the time between them still counting as watched.
func LongestWatched(interval time.Duration) time.Duration { return max(5*interval, 2*time.Minute) }

// Consumer is what no broker knows about a group on a topic. A Meter does not expect one to change.
type Consumer struct {
	Isolation      Isolation
	StartsAtLatest *bool // auto.offset.reset is latest; nil for the default of the group's kind
	EventTime      *EventTime
	ShowHeaders    []string
}

// startsAtLatest is the default only for a share group.
func (c *Consumer) startsAtLatest(g *GroupReading) bool {
	if c.StartsAtLatest != nil {
		return *c.StartsAtLatest
	}
	return g.ReportedLag != nil
}

// isolationAt corrects the setting where a commit proves it wrong: only a consumer
// that reads uncommitted gets past the stable offset.
func (c *Consumer) isolationAt(o Offsets) Isolation {
	if o.Commit > o.Stable {
		return ReadUncommitted
	}
	return c.Isolation
}

func (c *Consumer) wantedHeaders() []string {
	if c.EventTime == nil {
		return c.ShowHeaders
	}
	return append(slices.Clip(c.ShowHeaders), c.EventTime.Header)
}

// Begin takes in the topics of a look. It returns the groups by name: those that
// are listed, and those that have vanished while they page.
func (m *Meter) Begin(look Look) []GroupReading {
	byName := func(a, b GroupReading) int { return strings.Compare(a.Name, b.Name) }
	m.look = look
	slices.SortFunc(look.Groups, byName)
	m.observeTopics(&look)
	groups := m.withVanished(look.Groups)
	if len(groups) > len(look.Groups) {
		slices.SortFunc(groups, byName)
	}
	return groups
}

// Measure hands each group to measured, with its index, in no particular order. The
// measurements are valid only during that call.
func (m *Meter) Measure(groups []*GroupReading, measured func(int, *Group, []Measurement)) {
	// A group waits for Peek only if it needs a record read. Any other is measured while its clocks are still unpacked.
	var awaitingRecords []int
	m.queue.begin(m.look.MaxProbes)
	for _, i := range inOrderOfTopic(groups) {
		g, queued := groups[i], len(m.queue.lookups)
		if m.observeGroup(g); len(m.queue.lookups) > queued {
			awaitingRecords = append(awaitingRecords, i)
		} else {
			m.measureGroup(g)
			measured(i, &m.group, m.topics)
		}
		m.clocks.pack()
	}
	m.readRecords()
	for _, i := range awaitingRecords {
		m.measureGroup(groups[i])
		measured(i, &m.group, m.topics)
		m.clocks.pack()
	}
	if m.look.ListingError == nil {
		m.ListedAt = m.look.Now
	}
	m.notePassedOver(groups)
	clear(m.topics)
	m.look = Look{} // the Reading must not outlive the look
}

// inOrderOfTopic returns the groups' indexes, with the readers of a topic together, so that its history stays in the CPU's cache.
func inOrderOfTopic(groups []*GroupReading) []int {
	readers := map[string][]int{}
	for i, g := range groups {
		var last string
		for topic := range g.Commits {
			last = max(last, topic)
		}
		readers[last] = append(readers[last], i)
	}
	order := make([]int, 0, len(groups))
	for _, topic := range slices.Sorted(maps.Keys(readers)) {
		order = append(order, readers[topic]...)
	}
	return order
}

// FindGroup searches groups that are sorted by name.
func FindGroup(sorted []GroupReading, name string) (*GroupReading, bool) {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i].Name >= name })
	if i == len(sorted) || sorted[i].Name != name {
		return nil, false
	}
	return &sorted[i], true
}
