//go:build !race

// Each run is on one goroutine, so the race detector would only make it ten times slower.

package weeks

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var (
	set       = flag.String("set", "all", "which kinds and seeds to score: tuning, held-out or all")
	seeds     = flag.Int("seeds", 8, "how many runs of each kind to score")
	histories = flag.Int("histories", 8, "how many histories of outages to try")
	folder    = flag.String("loads", "", "a folder of CSV files to take the loads from")
)

// judging prepares a test of the judge.
func judging(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("simulates weeks")
	}
	// The heap is small, so at the default the garbage collector would hardly ever rest.
	before := debug.SetGCPercent(400)
	t.Cleanup(func() { debug.SetGCPercent(before) })
}

func TestTheWeeksMeetTheTargets(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	judging(t)
	var loads []Load
	cases, err := Cases(*set, *seeds)
	if err == nil && *folder != "" {
		loads, err = ReadLoads(*folder)
	}
	if err != nil {
		t.Fatal(err)
	}
	results, err := Measure(Lagwatch, cases, loads)
	if err != nil {
		t.Fatal(err)
	}
	results.Print(t.Output())
	for _, target := range results.Total().Misses() {
		t.Errorf("missed: %s", target)
	}
}

func TestNoHistoryOfOutagesDelaysAPage(t *testing.T) {
	judging(t)
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := newRun("outages", seed, nil)
			r.anyTraffic()
			r.outages(2+r.random.IntN(6), 20*minute, oneOf(r, hour, 3*hour, 8*hour))
			if seed%2 == 0 {
				r.interrupt(paused, r.span("every", 45*minute, 3*hour), 5*minute, 25*minute)
				r.worstDelay = 40 * minute
			}
			r.finish(deaths)
			w, last := r.Watch(), ""
			w.Changed = func(_ time.Time, _, detail string) { last = detail }
			if result := r.Grade(watch(t, w)); result.Faults != 1 || result.InTime != 1 {
				t.Errorf("no page within 30 minutes: %v\n%s\n%s", r, result.Failures[max(0, len(result.Failures)-3):], last)
			}
		})
	}
}

// Samples go only once the habits are known: one that was never seen cannot be excused.
func TestDroppingSamplesNeverCreatesAPage(t *testing.T) {
	forSomeKinds(t, 0, func(t *testing.T, r *Run, random *rand.Rand) {
		r.end = r.faultFrom
		whole := Pages(watch(t, r.Watch()))
		from, share := max(r.judgedFrom, r.began+learning), 0.6*random.Float64()
		for at := from; at < r.end; at += r.tick {
			if random.Float64() < share {
				r.blind[r.ticks(at)] = true
			}
			if random.IntN(r.ticks(day)) == 0 {
				mark(r, r.blind, at, at+r.spread(5*minute, 12*hour), true)
			}
		}
		for _, page := range Pages(watch(t, r.Watch())) {
			overlaps := func(a Alert) bool { return a.Group == page.Group && !a.From.After(page.To) && !a.To.Before(page.From) }
			if r.healthyAt(page.from()) && !slices.ContainsFunc(whole, overlaps) {
				t.Errorf("a new page: %v\n%v", page, r)
			}
		}
	})
}

func TestARestartChangesNoVerdict(t *testing.T) {
	forSomeKinds(t, 1, func(t *testing.T, r *Run, random *rand.Rand) {
		restarted := r.Watch()
		restarted.Restarts = func(now time.Time) bool {
			every := 8 * hour
			if f := r.fault; f != nil && now.Sub(monday) > f.from {
				every = 20 * minute
			}
			return random.IntN(r.ticks(every)) == 0
		}
		compareVerdicts(t, r, r.Watch(), restarted)
	})
}

// A lag of one record is special, as it may be a marker. So both sides are scaled past that.
func TestScalingAllRatesChangesNoVerdict(t *testing.T) {
	forSomeKinds(t, 2, func(t *testing.T, r *Run, _ *rand.Rand) { compareVerdicts(t, r, r.watch(2), r.watch(2000)) })
}

// forSomeKinds checks a property on one run of every sixth kind.
func forSomeKinds(t *testing.T, first int, check func(*testing.T, *Run, *rand.Rand)) {
	judging(t)
	for i, kind := range Kinds() {
		if i%6 != first {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			seed := uint64(i / 3)
			check(t, New(kind, seed, nil), rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

func watch(t *testing.T, w Watch) []Alert {
	t.Helper()
	fired, err := Lagwatch(w)
	if err != nil {
		t.Fatal(err)
	}
	return fired
}

func compareVerdicts(t *testing.T, r *Run, plain, changed Watch) {
	t.Helper()
	verdicts := func(w Watch) (lines []string) {
		// A first look knows no rate, so it can only go by the count of records.
		second := monday.Add(r.moment(r.ticks(r.began+r.tick-1) + 1))
		w.Detailed = second.Equal
		w.Changed = func(now time.Time, verdict, _ string) {
			if !now.Before(second) {
				lines = append(lines, now.Format("Mon 02 15:04:05 ")+verdict)
			}
		}
		for _, page := range Pages(watch(t, w)) {
			lines = append(lines, fmt.Sprintf("%s pages from %v to %v", page.Group, page.From, page.To))
		}
		return append(lines, "the end")
	}
	want, got := verdicts(plain), verdicts(changed)
	for i := range min(len(want), len(got)) {
		if got[i] != want[i] {
			t.Fatalf("after %s\ngot  %s\nwant %s\n%v", strings.Join(want[max(i-1, 0):i], ""), got[i], want[i], r)
		}
	}
}
