package web

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/lag"
)

func TestCharts(t *testing.T) {
	type p = lag.Point
	for name, c := range map[string]struct {
		points                      []p
		present                     *int64
		now, usualWait              int64
		backlog, written, committed string
		marks, scales               string
	}{
		"a stall falls to zero": {
			points: []p{{Unix: 0}, {Unix: 10, Written: 20, Committed: 20, Checkpoints: 1}, {Unix: 20, Backlog: 20, Written: 20}, {Unix: 30, Backlog: 30, Written: 10, Rebalances: 1}},
			now:    40, usualWait: 5, present: new(int64(40)),
			backlog: "M0 100.0L250 100.0L500 50.0L750 25.0L1000 0.0", written: "M0 0.0L250 0.0L250 0.0L500 0.0L500 50.0L750 50.0",
			committed: "M0 0.0L250 0.0L250 100.0L750 100.0", marks: "M250 0V100 M750 0V100", scales: "40 2",
		},
		"a slow committer is level": {
			points: []p{{Unix: 0}, {Unix: 10, Committed: 20_000}, {Unix: 20}, {Unix: 30, Committed: 20_000}, {Unix: 40}},
			now:    40, usualWait: 20,
			backlog: "M0 100.0L250 100.0L500 100.0L750 100.0L1000 100.0", written: "M0 100.0L250 100.0L250 100.0L500 100.0L500 100.0L750 100.0L750 100.0L1000 100.0",
			committed: "M0 0.0L250 0.0L250 0.0L750 0.0", marks: " ", scales: "2 1k",
		},
		"a backlog on a quiet topic": {
			points: []p{{Unix: 0, Backlog: 10}}, now: 30, present: new(int64(10)),
			backlog: "M0 0.0L1000 0.0", written: "M0 100.0L1000 100.0", committed: "M0 100.0L1000 100.0", marks: " ", scales: "10 2",
		},
		"uneven gaps, and then quiet": {
			points: []p{{Unix: 0}, {Unix: 15, Backlog: 3, Written: 3}, {Unix: 75, Backlog: 15, Written: 12}},
			now:    300, present: new(int64(15)),
			backlog: "M0 100.0L50 85.0L250 25.0L1000 25.0", written: "M0 0.0L50 0.0L50 0.0L250 0.0L250 100.0L1000 100.0",
			committed: "M0 100.0L50 100.0L50 100.0L250 100.0L250 100.0L1000 100.0", marks: " ", scales: "20 0.2",
		},
	} {
		got := newCharts(c.points, c.present, c.now, usual{wait: c.usualWait})
		for _, pair := range [][2]string{
			{got.Backlog, c.backlog}, {got.Written, c.written}, {got.Committed, c.committed},
			{got.Checkpoints + " " + got.Rebalances, c.marks}, {got.BacklogScale[0].Label + " " + got.RateScale[0].Label, c.scales},
		} {
			if pair[0] != pair[1] {
				t.Errorf("%s: got %q, want %q", name, pair[0], pair[1])
			}
		}
	}
	if newCharts(nil, nil, 5, usual{}) != nil || newCharts([]p{{Unix: 5, Backlog: 1}}, nil, 5, usual{}) != nil || newCharts([]p{{Unix: 1}}, nil, 5, usual{}) != nil {
		t.Error("a history with nothing in it is drawn")
	}
}

func TestTheUsualBacklogIsWhatWasWrittenWithinTheUsualDelay(t *testing.T) {
	points := []lag.Point{{Unix: 0}, {Unix: 60, Written: 60}, {Unix: 120, Written: 600}, {Unix: 180, Written: 60}}
	for delay, want := range map[int64]string{
		0:  "[{0 0} {60 0} {120 0} {180 0} {180 0}]",
		30: "[{0 120} {60 30} {120 300} {180 30} {180 30}]",
		90: "[{0 360} {60 180} {120 630} {180 360} {180 360}]",
	} {
		if got := fmt.Sprint(timeline{points, 0, 180}.writtenWithin(delay, points)); got != want {
			t.Errorf("within %d s: got %s, want %s", delay, got, want)
		}
	}
	if got := fmt.Sprint(timeline{points, 0, 900}.writtenWithin(30, points)[3:]); got != "[{180 30} {210 0} {900 0}]" {
		t.Errorf("once the topic is quiet: got %s", got)
	}
}

func TestChartsStayInTheirBox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vertices := regexp.MustCompile(`[ML](\S+) ([^ML]+)`)
	for range 300 {
		now := int64(1_700_000_000)
		size := func() float32 { return float32(random.IntN(3)) * float32(int64(1)<<random.IntN(62)) }
		points := make([]lag.Point, 1+random.IntN(30))
		for i := range points {
			now += random.Int64N(1 << random.IntN(20))
			points[i] = lag.Point{Unix: now, Backlog: size(), Written: size(), Committed: size()}
		}
		c := newCharts(points, nil, now+1+random.Int64N(1<<random.IntN(20)), usual{random.Int64N(1 << random.IntN(18)), random.Int64N(1 << random.IntN(18)), float64(size())})
		if c == nil {
			continue
		}
		for _, v := range vertices.FindAllStringSubmatch(strings.ReplaceAll(c.Backlog+c.Written+c.Committed+c.UsualBacklog+c.UsualWritten, "V100H0Z", ""), -1) {
			x, errX := strconv.ParseFloat(v[1], 64)
			y, errY := strconv.ParseFloat(v[2], 64)
			if inside := x >= 0 && x <= 1000 && y >= 0 && y <= 100; errX != nil || errY != nil || !inside || len(c.Times) > 5 {
				t.Fatalf("the vertex %s and %d ticks from %v", v[0], len(c.Times), points)
			}
		}
	}
}

func TestTimeTicksAreRound(t *testing.T) {
	if got, want := fmt.Sprint(timeTicks(100, 3700)), "[{22.2% 00:15} {47.2% 00:30} {72.2% 00:45} {97.2% 01:00}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEverySpanHasATick(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		from, span := 1_700_000_000+random.Int64N(1e7), 1+random.Int64N(1<<random.IntN(23))
		if n := len(timeTicks(from, from+span)); n < 1 || n > 5 {
			t.Fatalf("%d s from %d have %d ticks", span, from, n)
		}
	}
}
