package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Capacity learns how fast a group reads a topic while it has a backlog. It times each member
// by itself, so one that has run out of work does not lower the figure.
type Capacity struct {
	Latest  Throughput
	Earlier Throughput // with another number of members, to tell whether more of them help

	committed int64
	members   int
	efforts   []effort // nil unless the group is behind
	outpaced  int      // commits in a row at which it kept up with more than Latest allows
}

// Throughput is one measurement of capacity. The zero value is none.
type Throughput struct {
	Each    float64 // records a second for each member
	Members int     // that held a partition. It is 0 for a consumer that has none, and Each is then the whole
	At      lag.Instant
}

// Observe takes in one look.
func (c *Capacity) Observe(t *lag.Measurement) {
	moved, members := t.Committed != c.committed, workingMembers(t)
	if t.Elapsed == 0 || t.Unmeasured > 0 || members != c.members {
		c.efforts = nil
	}
	if c.committed, c.members = t.Committed, members; !moved || t.Unmeasured > 0 || t.Group.ReportedLag != nil {
		return
	}
	if !slices.ContainsFunc(t.Partitions, func(p lag.Partition) bool { return p.Delay >= t.Reader.Flow.Cycle }) {
		c.efforts = nil
		c.forgetIfOutpaced(t)
		return
	}
	c.outpaced = 0
	if c.timeMembers(t) {
		c.record(t.Now)
	}
}

// workingMembers leaves out the members for which there is no partition.
func workingMembers(t *lag.Measurement) int { return min(max(0, t.Group.Members), len(t.Partitions)) }

// timeMembers reports whether some member's pace was measured.
func (c *Capacity) timeMembers(t *lag.Measurement) (measured bool) {
	shares := map[lag.Owner][]*lag.Partition{}
	for from, until := 0, 1; from < len(t.Partitions); from, until = until, until+1 {
		for until < len(t.Partitions) && t.Partitions[until].Owner == t.Partitions[from].Owner { // one lookup serves a range
			until++
		}
		if owner, known := c.ownerOf(&t.Partitions[from]); known {
			share := slices.Grow(shares[owner], until-from)
			for i := from; i < until; i++ {
				share = append(share, &t.Partitions[i])
			}
			shares[owner] = share
		}
	}
	c.efforts = slices.DeleteFunc(c.efforts, func(e effort) bool { return shares[e.owner] == nil })
	for i := range c.efforts {
		e := &c.efforts[i]
		measured = e.observe(t, shares[e.owner]) || measured
		delete(shares, e.owner)
	}
	for owner, partitions := range shares {
		e := effort{owner: owner}
		e.observe(t, partitions)
		c.efforts = append(c.efforts, e)
	}
	return measured
}

// ownerOf takes a consumer that has no members for a single one.
func (c *Capacity) ownerOf(p *lag.Partition) (owner lag.Owner, known bool) {
	if p.Owner == nil {
		return lag.Owner{}, c.members == 0
	}
	return *p.Owner, true
}

func (c *Capacity) record(now lag.Instant) {
	var sum, count float64
	for _, e := range c.efforts {
		if e.pace > 0 {
			sum, count = sum+e.pace, count+1
		}
	}
	measured := Throughput{Each: sum / count, Members: c.members, At: now}
	if c.members != c.Latest.Members && (!c.Earlier.recent(now) || c.Latest.farFrom(measured)) {
		c.Earlier = c.Latest
	}
	c.Latest = measured
}

// forgetIfOutpaced drops the figure of a consumer that has been made faster, and may never be behind again.
func (c *Capacity) forgetIfOutpaced(t *lag.Measurement) {
	if rate, _ := c.rate(t.Now); rate == 0 || t.WriteRate <= rate*(1+alerts.PaceTolerance) {
		c.outpaced = 0
	} else if c.outpaced++; c.outpaced >= alerts.OutpacedCommits {
		c.Latest, c.Earlier = Throughput{}, Throughput{}
	}
}

// rate is the capacity at the present number of members, or while there are none, at the number that was measured.
func (c *Capacity) rate(now lag.Instant) (perSecond float64, members int) {
	if c.members == 0 || c.Latest.Members == 0 {
		return c.Latest.total(), c.Latest.Members
	}
	if c.members > c.Latest.Members && !c.scales(now) {
		return c.Latest.total(), c.members
	}
	return c.Latest.Each * float64(c.members), c.members
}

// scales is true unless more members were seen to bring next to nothing, as when they all wait for one database.
func (c *Capacity) scales(now lag.Instant) bool {
	few, many := c.Earlier, c.Latest
	if !few.recent(now) || !few.farFrom(many) {
		return true
	}
	if few.Members > many.Members {
		few, many = many, few
	}
	return many.total()-few.total() >= alerts.LeastGain*few.Each*float64(many.Members-few.Members)
}

func (t Throughput) total() float64 { return t.Each * float64(max(1, t.Members)) }

func (t Throughput) recent(now lag.Instant) bool {
	return t.At != 0 && now.Since(t.At) < alerts.GainHoldsFor
}

func (t Throughput) farFrom(other Throughput) bool {
	few, many := min(t.Members, other.Members), max(t.Members, other.Members)
	return few > 0 && float64(many) >= alerts.TellingScale*float64(few)
}

// effort times one member. A pace counts once the member has kept it for two stretches in a row,
// which a pause or a reset of its offsets does not.
type effort struct {
	owner      lag.Owner
	from, last mark          // where the stretch under way began, and the latest commit
	commits    int           // since from
	gap        time.Duration // before the latest commit; 0 if it ran out of work in that time
	before     stretch       // those that came before, the older ones counting less
	pace       float64       // 0 until measured
}

// mark is the state of one member's partitions at a commit.
type mark struct {
	at               lag.Instant
	partitions       int // a digest of their numbers
	offsets, backlog int64
	age, delay       time.Duration // of the worst; Unknown unless exact
}

type stretch struct {
	records, seconds float64
	gaining          bool // on its backlog
}

func (s stretch) pace() float64 { return s.records / s.seconds }

// observe reports whether the pace was measured anew.
func (e *effort) observe(t *lag.Measurement, partitions []*lag.Partition) bool {
	now := markOf(t, partitions)
	switch {
	case now.partitions == e.last.partitions && now.offsets == e.last.offsets:
		return false
	case now.partitions != e.last.partitions || now.offsets < e.last.offsets || !e.hadWork(t, partitions):
		*e = effort{owner: e.owner, from: now, last: now, pace: e.pace}
		return false
	}
	e.gap, e.last, e.commits = now.at.Since(e.last.at), now, e.commits+1
	latest, ended := e.stretch(t.Reader.Flow.Cycle)
	if !ended {
		return false
	}
	before := e.before
	e.from, e.commits, e.before = now, 0, latest
	if before.seconds == 0 || before.gaining != latest.gaining || math.Abs(latest.pace()/before.pace()-1) > alerts.PaceTolerance {
		return false
	}
	e.before.records += before.records * alerts.PaceMemory
	e.before.seconds += before.seconds * alerts.PaceMemory
	e.pace = e.before.pace()
	return true
}

func markOf(t *lag.Measurement, partitions []*lag.Partition) (m mark) {
	agesExact := true
	for _, p := range partitions {
		m.at, m.partitions = max(m.at, p.Moved), 31*m.partitions+int(p.ID)+1
		m.offsets, m.backlog = lag.Sum(m.offsets, p.Resume()), lag.Sum(m.backlog, p.Window)
		m.age, m.delay, agesExact = max(m.age, p.Age), max(m.delay, p.Delay), agesExact && !p.Estimated
	}
	if m.age -= t.Now.Since(m.at); !agesExact {
		m.age = lag.Unknown
	}
	if m.delay -= t.Now.Since(m.at); t.Delay == lag.Unknown {
		m.delay = lag.Unknown
	}
	return m
}

// hadWork reports whether the member cannot have been idle since its last commit: a partition that it has
// moved still holds a record from before then. One that is stuck, or crawls while most keep up, shows nothing.
func (e *effort) hadWork(t *lag.Measurement, partitions []*lag.Partition) bool {
	var waiting, moved, behind int
	var fastest, fastestBehind float64
	for _, p := range partitions {
		waits := p.Delay >= t.Now.Since(e.last.at)
		if waits {
			waiting++
		}
		if p.Moved <= e.last.at {
			continue
		}
		if moved, fastest = moved+1, max(fastest, p.CommitRate); waits {
			behind, fastestBehind = behind+1, max(fastestBehind, p.CommitRate)
		}
	}
	if partitions[0].Owner == nil { // it may be many workers, of which one has a hot partition
		return 2*behind > moved
	}
	return behind > 0 && (fastestBehind >= alerts.CrawlBelow*fastest || 2*waiting > len(partitions))
}

// stretch ends only once the member has clearly gained or lost ground. One that holds each record
// back for a fixed time does neither: it always has a backlog, but reads at the producers' pace.
func (e *effort) stretch(cycle time.Duration) (s stretch, ended bool) {
	from, to := &e.from, &e.last
	span := to.at.Since(from.at)
	if e.commits < alerts.StretchCommits || span < alerts.StretchCycles*cycle {
		return s, false
	}
	s = stretch{records: float64(to.offsets - from.offsets), seconds: span.Seconds()}
	var lost time.Duration
	noise := max(alerts.GroundCycles*cycle, lag.Seconds(alerts.GroundRecords/s.pace()))
	switch {
	case from.age != lag.Unknown && to.age != lag.Unknown:
		lost = to.age - from.age
	case from.delay != lag.Unknown && to.delay != lag.Unknown:
		lost, noise = to.delay-from.delay, noise+time.Duration(alerts.SampledDelayError*float64(to.delay))
	default:
		lost = lag.Seconds(float64(to.backlog-from.backlog) / s.pace())
	}
	s.gaining = lost < 0
	return s, lost.Abs() >= noise
}

// busy reports whether the member is working through a backlog now.
func (e *effort) busy(t *lag.Measurement) bool {
	return e.gap > 0 && t.Now.Since(e.last.at) <= alerts.BusyGaps*max(e.gap, t.Reader.Flow.Cycle)
}
