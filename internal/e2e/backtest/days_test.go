package backtest_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/sim"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

var seed = flag.Uint64("seed", 1, "the seed of the simulated days")

func newDay(kind string) *sim.Day {
	day := sim.New(kind, *seed)
	day.Began = began
	return day
}

// scrape adds what kafka_exporter would show of a day. skew is taken off each end, as if it had been read a moment before the commit.
func (h history) scrape(t *testing.T, day *sim.Day, target string, at time.Time, skew func(partition int, end int64) int64) {
	reading, err := day.Source(sim.OffsetsOnly).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range reading.Logs[day.Topic].Partitions {
		labels := partitionLabels(target, day.Topic, i)
		h.add(at, p.End-skew(i, p.End), endMetric, labels)
		h.add(at, reading.Groups[0].Commits[day.Topic][i].Offset, commitMetric, withGroup(labels, day.Group))
		if p.Start != lag.Unknown {
			h.add(at, p.Start, startMetric, labels)
		}
	}
}

// declarations is the config file with what the days' users have to declare.
func declarations(t *testing.T, more string) string {
	file := new(strings.Builder)
	for _, kind := range sim.Kinds() {
		for _, o := range newDay(kind).Policy().Overrides {
			fmt.Fprintf(file, "  - match: {group: %s}\n", kind)
			if o.RunsEvery != nil {
				fmt.Fprintf(file, "    runs_every: %v\n", *o.RunsEvery)
			}
			if o.ExpectRecordsEvery != nil {
				fmt.Fprintf(file, "    expect_records_every: %v\n", *o.ExpectRecordsEvery)
			}
		}
	}
	return "--config.file=" + write(t, "overrides:\n"+file.String()+more)
}

// firedFor turns a group's alerts back into what the simulator can check.
func firedFor(report backtest.Report, group string) (fired []incident.Spell) {
	for _, a := range report.Alerts {
		if a.Group == group {
			level := map[string]alerts.Level{"warn": alerts.Warn, "page": alerts.Page}[a.Verdict]
			fired = append(fired, incident.Spell{
				Key:  incident.Key{Group: a.Group, Topic: a.Topic, Signal: a.Signal, Level: level},
				From: a.From, To: a.To, Open: a.Open, Diagnosis: alerts.Diagnosis{Cause: a.Cause},
			})
		}
	}
	return fired
}

func lines(fired []incident.Spell) (all []string) {
	for _, a := range fired {
		all = append(all, fmt.Sprintf("%s %s %s %v to %v open=%v %s", a.Topic, a.Signal, a.Level, a.From.Sub(began), a.To.Sub(began), a.Open, a.Diagnosis.Cause))
	}
	return all
}

func TestSimulatedDaysGiveTheSameAlertsAsWhenWatched(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h := history{}
	for _, kind := range sim.Kinds() {
		for day := newDay(kind); day.Next(); {
			h.scrape(t, day, fmt.Sprintf("kafka_cluster=%q", kind), day.Now(), func(int, int64) int64 { return 0 })
		}
	}
	// A pipeline in the config has every group judged at each look.
	url := h.serve(t)
	report, abridged := replay(t, url, declarations(t, "  - {match: {group: none}, writes_to: [none]}\n")), replay(t, url, declarations(t, ""))
	if report.Totals.Groups != len(sim.Kinds()) || report.Totals.Pages == 0 {
		t.Errorf("totals: %+v", report.Totals)
	}
	for _, kind := range sim.Kinds() {
		day := newDay(kind)
		if diff := cmp.Diff(lines(day.Replay(sim.OffsetsOnly, nil)), lines(firedFor(report, kind))); diff != "" {
			t.Errorf("%v (-watched +replayed):\n%s", day, diff)
		}
		// Ends that are sampled at other times date a record a little differently.
		near := cmpopts.EquateApproxTime(2 * day.Interval)
		if diff := cmp.Diff(firedFor(report, kind), firedFor(abridged, kind), near); diff != "" {
			t.Errorf("%v (-at each look +abridged):\n%s", day, diff)
		}
	}
}

// Each day is a job with two replicas. Their scrapes jitter, one in ten fails, and ends are read before commits.
func TestSimulatedDaysGetTheirPagesFromUntidyReplicas(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h, random, days := history{}, rand.New(rand.NewPCG(*seed, 0)), []*sim.Day{}
	for _, kind := range sim.Kinds() {
		day := newDay(kind)
		if day.Length > 12*time.Hour {
			continue
		}
		days = append(days, day)
		interval, ends := day.Interval, map[int]int64{}
		for day.Interval = 5 * time.Second; day.Next(); {
			replica := map[time.Duration]string{0: "a", 10 * time.Second: "b"}[day.Now().Sub(began)%interval]
			if replica == "" || random.IntN(10) == 0 {
				continue
			}
			at := day.Now().Add(time.Duration(random.IntN(200)) * time.Millisecond)
			h.scrape(t, day, fmt.Sprintf("job=%q,instance=%q", kind, replica), at, func(partition int, end int64) int64 {
				before, known := ends[partition]
				if ends[partition] = end; !known {
					return 0
				}
				return (end - before) / 20
			})
		}
		day.Interval = interval
	}
	report := replay(t, h.serve(t), declarations(t, ""))
	if len(report.Clusters) != len(days) {
		t.Errorf("%d clusters for %d jobs: %+v", len(report.Clusters), len(days), report.Clusters)
	}
	for _, day := range days {
		fired := firedFor(report, day.Group)
		if err := day.Check(fired, sim.OffsetsOnly); err != nil {
			t.Errorf("%v: %v", day, err)
		}
		if all := strings.Join(lines(fired), "\n"); strings.Contains(all, string(alerts.CommitAhead)) {
			t.Errorf("%v: a commit seemed to be past the end:\n%s", day, all)
		}
	}
}
