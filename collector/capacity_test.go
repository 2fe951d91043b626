//go:build !race

// A plant runs on one goroutine, so the race detector would only make it ten times slower.

package collector

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// plant is a scripted group whose members have a known pace. It goes second by second.
type plant struct {
	t         *testing.T
	collector *Collector
	random    *rand.Rand
	second    int

	members     int
	pace        float64   // records a second, for each member
	shared      float64   // the most that all members together can do; 0 for no limit
	writes      []float64 // records a second, by partition
	hold        int       // seconds before it may read a record
	stuck       int       // a partition that it does not read, or -1
	crawls      bool      // it reads one record a second from partition 0
	commitEvery int
	inTurn      bool // a member reads one partition for a minute, and then the next
	blind       bool // there are no commit times or record times

	ends      [][]float64 // by partition and second
	positions []float64
	commits   []lag.Commit
}

func newPlant(t *testing.T, members int, writes ...float64) *plant {
	p := &plant{t: t, random: rand.New(rand.NewPCG(3, 4)), members: members, pace: 100, writes: writes, stuck: -1, commitEvery: 5}
	p.ends, p.positions, p.commits = make([][]float64, len(writes)), make([]float64, len(writes)), make([]lag.Commit, len(writes))
	for i := range p.ends {
		p.ends[i] = []float64{0}
	}
	p.collector = New(p, Settings{Policy: alerts.Learning(), Granularity: Automatic, Now: func() time.Time { return p.timeAt(p.second) }}, nil)
	return p
}

func (p *plant) timeAt(second int) time.Time { return time.Unix(1_700_000_000+int64(second), 0) }

func (p *plant) write(each float64) { p.writes = slices.Repeat([]float64{each}, len(p.writes)) }

func (p *plant) tick() {
	for i, rate := range p.writes {
		p.ends[i] = append(p.ends[i], p.ends[i][p.second]+2*rate*p.random.Float64())
	}
	p.second++
	for member := range p.members {
		left := p.pace
		if p.shared > 0 {
			left = min(left, p.shared/float64(p.members))
		}
		var own []int
		for i := member; i < len(p.writes); i += p.members {
			if i != p.stuck {
				own = append(own, i)
			}
		}
		for pass := range 2 * len(own) { // an even share first, and then what is left over
			i, share := own[(pass+p.second/60)%len(own)], left
			if !p.inTurn && pass < len(own) {
				share /= float64(len(own) - pass)
			}
			read := min(share, p.ends[i][max(0, p.second-p.hold)]-p.positions[i])
			if p.crawls && i == 0 {
				read = min(read, 0.5) // in each of two passes
			}
			p.positions[i], left = p.positions[i]+read, left-read
		}
	}
	for i, position := range p.positions {
		if c := &p.commits[i]; (p.second+i%max(1, p.members))%p.commitEvery == 0 && int64(position) != c.Offset {
			if c.Offset = int64(position); !p.blind {
				c.Time, c.Advanced = lag.At(p.timeAt(p.second)), lag.At(p.timeAt(p.second))
			}
		}
	}
}

// run looks every 15 seconds, and returns the last look.
func (p *plant) run(span time.Duration) (g *Group) {
	for range span / interval {
		for range interval / time.Second {
			p.tick()
		}
		g = &p.collector.Collect(p.t.Context()).Groups[0]
	}
	return g
}

func (p *plant) Read(context.Context) (*lag.Reading, error) {
	log, commits := &lag.Log{}, slices.Clone(p.commits)
	for i := range commits {
		end := int64(p.ends[i][p.second])
		if log.Partitions = append(log.Partitions, lag.LogPartition{Stable: end, End: end}); p.members > 0 {
			commits[i].Owner = &lag.Owner{MemberID: fmt.Sprint(i % p.members)}
		}
	}
	return &lag.Reading{Logs: map[string]*lag.Log{"t": log}, Groups: []lag.GroupReading{{Name: "g", Members: p.members, Commits: map[string][]lag.Commit{"t": commits}}}}, nil
}

func (p *plant) Peek(_ context.Context, probes []lag.Probe) {
	for i := 0; i < len(probes) && !p.blind; i++ {
		ends, from := p.ends[probes[i].Partition], probes[i].From
		probes[i].First = &lag.Record{Offset: from, Time: p.timeAt(sort.SearchFloat64s(ends, float64(from+1)))}
	}
}

func (p *plant) wantCapacity(g *Group, truth float64) {
	p.t.Helper()
	if c := g.Topics[0].Capacity; c == nil || math.Abs(c.Rate/truth-1) > 0.15 {
		p.t.Errorf("the capacity is %+v, want %v", c, truth)
	}
}

func evenly(each float64) []float64 { return slices.Repeat([]float64{each}, 6) }

func TestCapacityIsWithin15Percent(t *testing.T) {
	for _, members := range []int{1, 3} {
		for _, commitEvery := range []int{1, 5, 20, 60} {
			for _, overload := range []float64{1.1, 2, 6} {
				for _, kind := range []string{"plain", "in turn", "blind"} {
					t.Run(fmt.Sprint(members, " members ", commitEvery, "s ", overload, "x ", kind), func(t *testing.T) {
						truth := 100 * float64(members)
						p := newPlant(t, members, evenly(truth/20)...)
						p.commitEvery, p.inTurn, p.blind = commitEvery, kind == "in turn", kind == "blind"
						if g := p.run(10 * time.Minute); g.Topics[0].Capacity != nil || g.MembersNeeded() != lag.Unknown {
							t.Fatalf("it has not been behind, but has %+v", g.Topics[0].Capacity)
						}
						p.write(overload * truth / 6)
						flood := max(10*time.Minute, time.Duration(float64(5*time.Minute)/(overload-1)))
						p.wantCapacity(p.run(flood), truth)
						p.write(truth / 20)
						g := p.run(time.Duration(2*(overload-1)*float64(flood)) + 5*time.Minute)
						p.wantCapacity(g, truth)
						want(t, "members needed once it has drained", g.MembersNeeded(), 1)
					})
				}
			}
		}
	}
}

func TestMembersNeededDrainItInTheTimeGiven(t *testing.T) {
	for each, needed := range map[float64]int{22: 2, 35: 3, 55: 6} { // four or five would leave one with two partitions
		p := newPlant(t, 1, evenly(each)...)
		g := p.run(10 * time.Minute)
		want(t, "members needed", g.MembersNeeded(), needed)
		given := g.Topics[0].Capacity.Recovery[0]
		p.members = needed
		began := p.second
		for g.Topics[0].MaxAge > interval {
			g = p.run(interval)
		}
		if took := time.Duration(p.second-began) * time.Second; given.Members != needed || (took-given.Drain).Abs() > given.Drain/5+2*interval {
			t.Errorf("%d members took %v, and lagwatch gave %+v", needed, took, given)
		}
		p.wantCapacity(g, 100*float64(needed))
	}
}

func TestNoAdviceWhereMoreMembersWouldNotHelp(t *testing.T) {
	for name, sicken := range map[string]func(*plant){
		"a hot partition":             func(p *plant) { p.writes[1] = 300 },
		"two hot partitions":          func(p *plant) { p.writes[1], p.writes[2] = 300, 300 },
		"a stuck partition":           func(p *plant) { p.stuck = 1 },
		"a slow partition":            func(p *plant) { p.crawls = true; p.write(20) },
		"a hang":                      func(p *plant) { p.pace = 0 },
		"a member for each partition": func(p *plant) { p.members = 6; p.write(200) },
		"all wait for one database":   func(p *plant) { p.members, p.shared = 4, 200; p.write(50) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlant(t, 2, evenly(60)...)
			p.run(5 * time.Minute)
			p.write(5)
			want(t, "members needed while healthy", p.run(20*time.Minute).MembersNeeded(), 1)
			sicken(p)
			g := p.run(25 * time.Minute)
			if c := g.Topics[0].Capacity; g.MembersNeeded() != lag.Unknown || c.Recovery != nil {
				t.Errorf("got %+v", c)
			}
			if p.members == 2 {
				p.wantCapacity(g, 200)
			}
		})
	}
}

func TestConsumerThatHoldsRecordsBackShowsNoCapacity(t *testing.T) {
	for _, rate := range []float64{0.02, 1, 10} {
		for _, blind := range []bool{false, true} {
			p := newPlant(t, 2, evenly(rate)...)
			p.hold, p.blind = 600, blind
			for step := range 100 {
				if c := p.run(5 * time.Minute).Topics[0].Capacity; c != nil {
					t.Fatalf("at %v/s, blind %v, step %d: got %+v", rate, blind, step, c)
				}
				p.write(rate * (1 + 0.8*math.Sin(float64(step)/10)))
			}
		}
	}
}

func TestCapacityFollowsTheConsumer(t *testing.T) {
	p := newPlant(t, 2, evenly(60)...)
	p.run(5 * time.Minute)
	p.positions[0] = p.ends[0][p.second] // somebody resets a partition to its end
	for range 12 {
		p.wantCapacity(p.run(interval), 200)
	}
	p.pace = 50
	p.wantCapacity(p.run(5*time.Minute), 100)

	p.members = 0
	p.write(5)
	if needed := p.run(5 * time.Minute).MembersNeeded(); needed < 3 {
		t.Errorf("with no members and a backlog, it needs %d", needed)
	}

	p.members, p.pace = 2, 1e6
	p.run(interval)
	p.write(100)
	if c := p.run(10 * time.Minute).Topics[0].Capacity; c != nil {
		t.Errorf("it keeps up with 600/s, but has %+v", c)
	}
}

func TestHealthyGroupGainsOneSeries(t *testing.T) {
	count := func(p *plant) (series int) {
		for family := range Gauges(p.collector.Snapshot()) {
			series += len(family.Series)
		}
		return series
	}
	never, once := newPlant(t, 2, evenly(5)...), newPlant(t, 2, evenly(60)...)
	for _, p := range []*plant{never, once} {
		p.run(5 * time.Minute)
		p.write(5)
		p.run(time.Hour)
	}
	want(t, "series", count(once), count(never)+1)
}

func TestAdviceAgreesWithMembersNeeded(t *testing.T) {
	p := newPlant(t, 1, evenly(60)...)
	g := p.run(30 * time.Minute)
	if step := g.Topics[0].Diagnosis.NextStep; g.MembersNeeded() != 6 || !strings.HasPrefix(step, "Add members: 6 would keep up and drain the backlog in ") {
		t.Errorf("%d members needed, and %q", g.MembersNeeded(), step)
	}
	p.write(5)
	if step := p.run(2 * interval).Topics[0].Diagnosis.NextStep; strings.Contains(step, "members") {
		t.Errorf("the flood has ended, but got %q", step)
	}
}
