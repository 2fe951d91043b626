package store

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	cycle      = 15 * time.Second
	stallBegan = 150 * time.Minute
	savedAt    = 3 * time.Hour
)

// script is a cluster as a function of time. The frozen files were written from it, so it must not change.
// Its records have no timestamps, so only saved state can say how long they have waited.
type script struct{ elapsed time.Duration }

func (s *script) now() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(s.elapsed) }

func (s *script) Read(context.Context) (*lag.Reading, error) {
	written := func(at time.Duration) int64 { return 2 * int64(at/time.Second) }
	var quiet int64
	if s.elapsed > stallBegan {
		quiet = 5
	}
	log := func(id string, end int64) *lag.Log {
		return &lag.Log{ID: id, Partitions: []lag.LogPartition{{Stable: end, End: end}}}
	}
	group := func(name string, members int, topic string, commit int64) lag.GroupReading {
		return lag.GroupReading{Name: name, Members: members, Commits: map[string][]lag.Commit{topic: {{Offset: commit}}}}
	}
	return &lag.Reading{
		Logs: map[string]*lag.Log{"busy": log("1", written(s.elapsed)), "quiet": log("2", quiet)},
		Groups: []lag.GroupReading{
			group("flink", 0, "busy", written(s.elapsed.Truncate(10*time.Minute))),
			group("never-committed", 1, "quiet", lag.NoCommit),
			group("stalled", 1, "busy", written(min(s.elapsed, stallBegan))),
			group("steady", 1, "busy", written(s.elapsed)),
		},
	}, nil
}

func (s *script) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From}
	}
}

// newCollector has the binary's default settings.
func (s *script) newCollector(t testing.TB) *collector.Collector { return s.newCollectorOf(t, s) }

func (s *script) newCollectorOf(t testing.TB, source lag.Source) *collector.Collector {
	flags, err := config.Parse([]string{"--kafka.server=127.0.0.1:1"}, io.Discard)
	must(t, err)
	clusters, err := flags.Clusters()
	must(t, err)
	settings := clusters[0].Settings
	settings.Now = s.now
	return collector.New(source, settings, slog.New(slog.DiscardHandler))
}

// watchAndSave writes the file that a lagwatch leaves which has watched the script until savedAt.
func watchAndSave(t testing.TB, path string) {
	s := &script{}
	c := s.newCollector(t)
	for ; s.elapsed <= savedAt; s.elapsed += cycle {
		c.Collect(t.Context())
	}
	f := open(path)
	f.Save("prod", From(c))
	f.Close()
}

// restart starts a lagwatch on a copy of the file, and returns its groups' figures after so many cycles.
func restart(t *testing.T, file string, downtime time.Duration, cycles int) map[string]collector.GroupTopic {
	t.Helper()
	content, err := os.ReadFile(file)
	must(t, err)
	path := tempPath(t)
	must(t, os.WriteFile(path, content, 0o600))
	s, f := &script{savedAt + downtime}, open(path)
	c := s.newCollector(t)
	f.Load("prod", Into(c))
	f.Close()
	if f.failures(reasonDamaged)+f.failures(reasonNewerFormat) > 0 {
		t.Fatal(f.logged)
	}
	groups := map[string]collector.GroupTopic{}
	for range cycles {
		for _, g := range c.Collect(t.Context()).Groups {
			groups[g.Name] = g.Topics[0]
		}
		s.elapsed += cycle
	}
	return groups
}

func wantAbout(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if got == lag.Unknown || (got-want).Abs() > 2*cycle {
		t.Errorf("%s is %v, want about %s", what, got, want)
	}
}

// frozenPath names a file that watchAndSave wrote in that format. testdata keeps one of each for ever.
func frozenPath(version int) string { return fmt.Sprintf("testdata/version%d.gz", version) }

// readFile returns a state file, and the content of its one part.
func readFile(t testing.TB, path string) (file, lines []byte) {
	t.Helper()
	file, err := os.ReadFile(path)
	must(t, err)
	parts, err := decode(file)
	must(t, err)
	content, err := openPart(bytes.NewReader(parts["prod"]), new(partHeader))
	must(t, err)
	lines, err = io.ReadAll(content)
	must(t, err)
	return file, lines
}

func TestEveryVersionRestoresClocksAndLearning(t *testing.T) {
	fresh := tempPath(t)
	watchAndSave(t, fresh)
	for _, file := range []string{fresh, frozenPath(1), frozenPath(2)} {
		groups := restart(t, file, time.Minute, 1)
		for _, name := range []string{"stalled", "never-committed"} {
			g := groups[name]
			wantAbout(t, file+": overdue of "+name, g.MaxOverdue, savedAt+time.Minute-stallBegan)
			if g.Level() != alerts.Page {
				t.Errorf("%s: %s is at %s", file, name, g.Level())
			}
		}
		wantAbout(t, file+": the delay of stalled", groups["stalled"].Delay, savedAt+time.Minute-stallBegan)
		if usual := groups["flink"].UsualWait; file != frozenPath(1) {
			wantAbout(t, file+": the usual wait of flink", usual, 10*time.Minute)
		} else if usual != lag.Unknown {
			t.Errorf("the wait of %s that format 1 learnt is still believed", usual)
		}
	}
}

func TestDowntimeIsNotTakenForAGroupsFault(t *testing.T) {
	path := tempPath(t)
	watchAndSave(t, path)
	for _, downtime := range []time.Duration{cycle, 9 * time.Minute, 47 * time.Minute, 5 * time.Hour, 30 * 24 * time.Hour} {
		for _, cycles := range []int{1, 2, 5, 30, 60} {
			groups := restart(t, path, downtime, cycles)
			for _, name := range []string{"flink", "steady"} {
				if g := groups[name]; g.Level() != alerts.OK || g.Skipped > 0 || g.UsualWait > 11*time.Minute {
					t.Errorf("%d cycles after %s, %s has %+v, skipped %d and the usual wait %v", cycles, downtime, name, g.Findings, g.Skipped, g.UsualWait)
				}
			}
			if g := groups["stalled"]; g.Level() != alerts.Page {
				t.Errorf("%d cycles after %s, stalled is at %s", cycles, downtime, g.Level())
			}
		}
	}
}

// FuzzStateFile tries the input as a file, and as a part's content, which the checksums would hide from it.
func FuzzStateFile(f *testing.F) {
	fresh := tempPath(f)
	watchAndSave(f, fresh)
	file, lines := readFile(f, fresh)
	_, lines1 := readFile(f, frozenPath(1))
	f.Add(file)
	f.Add(lines1)
	f.Add(lines)
	// Random bytes seldom stay JSON, so these seeds give each number in turn extreme values.
	numbers, done := regexp.MustCompile(`("\w+":)-?\d[\d.e+-]*`), map[string]bool{}
	for _, match := range numbers.FindAllSubmatch(lines, -1) {
		if key := string(match[1]); !done[key] {
			done[key] = true
			for _, extreme := range []string{"0", "-1", "127", "9223372036854775807", "-9223372036854775808"} {
				f.Add(regexp.MustCompile(key+`-?\d[\d.e+-]*`).ReplaceAll(lines, []byte(key+extreme)))
			}
		}
	}
	f.Add(bytes.ReplaceAll(lines, []byte("never-committed"), []byte("another")))
	f.Add(regexp.MustCompile(`"(commit|end|unix)":"[^"]*"`).ReplaceAll(lines, []byte(`"$1":"////////////AQ=="`)))
	f.Add([]byte(`{"cluster":{}}
{"name":"busy","topic":{"partitions":[{},{"ends":[{"end":-1}]}]}}
{"name":"stalled","group":{"topics":{"busy":{"partitions":[],"trend":{}},"quiet":null}}}`))

	f.Fuzz(func(t *testing.T, input []byte) {
		if parts, err := decode(input); err == nil {
			var again bytes.Buffer
			must(t, encode(&again, parts, nil))
			_, err = decode(again.Bytes())
			must(t, err)
		}
		s := &script{savedAt}
		c := s.newCollector(t)
		_ = Into(c)(bytes.NewReader(input)) // with or without it, the offsets must be right
		for range 3 {
			s.elapsed += cycle
			groups := c.Collect(t.Context()).Groups // the input may add remembered ones
			stalled := groups[slices.IndexFunc(groups, func(g collector.Group) bool { return g.Name == "stalled" })].Topics[0]
			if want := 2 * int64((s.elapsed-stallBegan)/time.Second); stalled.LagSum != want || stalled.MaxOverdue != lag.Unknown && stalled.MaxOverdue < 0 {
				t.Fatalf("the lag is %d, want %d; overdue is %v", stalled.LagSum, want, stalled.MaxOverdue)
			}
		}
		must(t, From(c)(io.Discard))
	})
}

type fixedSource struct{ reading *lag.Reading }

func (f fixedSource) Read(context.Context) (*lag.Reading, error) { return f.reading, nil }
func (fixedSource) Peek(context.Context, []lag.Probe)            {}

func TestSavedStateIsHeldAgainstTheCluster(t *testing.T) {
	for change, c := range map[string]struct {
		do      func(*lag.Reading)
		overdue time.Duration
	}{
		"nothing":                {func(*lag.Reading) {}, time.Hour},
		"the commit moved":       {func(r *lag.Reading) { r.Groups[0].Commits["t"][0].Offset++ }, 0},
		"another topic id":       {func(r *lag.Reading) { r.Logs["t"].ID = "new" }, 0},
		"no id, and a lower end": {func(r *lag.Reading) { r.Logs["t"] = &lag.Log{Partitions: []lag.LogPartition{{Stable: 50, End: 50}}} }, 0},
		"another cluster":        {func(r *lag.Reading) { r.ClusterID = "new" }, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			reading := &lag.Reading{
				ClusterID: "old", Logs: map[string]*lag.Log{"t": {ID: "old", Partitions: []lag.LogPartition{{Stable: 100, End: 100}}}},
				Groups: []lag.GroupReading{{Name: "g", Commits: map[string][]lag.Commit{"t": {{Offset: 4}}}}},
			}
			var saved bytes.Buffer
			before, after := collector.New(fixedSource{reading}, collector.Settings{}, nil), collector.New(fixedSource{reading}, collector.Settings{}, nil)
			before.Collect(t.Context())
			must(t, From(before)(&saved))
			time.Sleep(time.Hour)
			c.do(reading)
			must(t, Into(after)(&saved))
			if p := after.Collect(t.Context()).Groups[0].Topics[0].Partitions[0]; p.Overdue != c.overdue || p.LastCommit != 0 {
				t.Errorf("%s: overdue %v, want %v; last commit %v, want none", change, p.Overdue, c.overdue, p.LastCommit)
			}
		})
	}
}
