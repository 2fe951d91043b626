package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

func frozenPath(version int) string { return fmt.Sprintf("testdata/version%d.gz", version) }

// frozenFile returns a file of testdata, and the content of its one part.
func frozenFile(t testing.TB, version int) (file, lines []byte) {
	t.Helper()
	file, err := os.ReadFile(frozenPath(version))
	must(t, err)
	parts, err := decode(file)
	must(t, err)
	content, err := openPart(bytes.NewReader(parts["prod"]), new(partHeader))
	must(t, err)
	lines, err = io.ReadAll(content)
	must(t, err)
	return file, lines
}

// testdata has a file of each version for ever. To add the current version's, run this test with no such file.
func TestEveryVersionRestoresClocksAndLearning(t *testing.T) {
	fresh := tempPath(t)
	watchAndSave(t, fresh)
	files := []string{fresh}
	for v := 1; v <= version; v++ {
		files = append(files, frozenPath(v))
	}
	if _, err := os.Stat(files[version]); errors.Is(err, fs.ErrNotExist) {
		watchAndSave(t, files[version])
		t.Errorf("%s was missing and has been written: commit it", files[version])
	}
	for _, file := range files {
		groups := restart(t, file, time.Minute, 1)
		for _, name := range []string{"stalled", "never-committed"} {
			g := groups[name]
			wantAbout(t, file+": overdue of "+name, g.MaxOverdue, savedAt+time.Minute-stallBegan)
			if g.Level() != alerts.Page {
				t.Errorf("%s: %s is at %s", file, name, g.Level())
			}
		}
		wantAbout(t, file+": the delay of stalled", groups["stalled"].Delay, savedAt+time.Minute-stallBegan)
		wantAbout(t, file+": the usual wait of flink", groups["flink"].UsualWait, 10*time.Minute)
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
	file, lines := frozenFile(f, version)
	f.Add(file)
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
	f.Add([]byte(`{"name":"busy","topic":{"partitions":[{},{"ends":[{"end":-1}]}]}}
{"name":"stalled","group":{"topics":{"busy":{"partitions":[],"trend":{}},"quiet":null}}}`))

	f.Fuzz(func(t *testing.T, input []byte) {
		if parts, err := decode(input); err == nil {
			encoded, err := encode(parts)
			must(t, err)
			again, err := io.ReadAll(encoded)
			must(t, err)
			_, err = decode(again)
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

// jsonPaths returns the path of every number, string and boolean in some lines of JSON.
func jsonPaths(t *testing.T, lines []byte) map[string]bool {
	paths := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				walk(path+"."+key, field)
			}
		case []any:
			for _, item := range value {
				walk(path, item)
			}
		default:
			paths[path] = true
		}
	}
	for line := range bytes.Lines(lines) {
		var value any
		must(t, json.Unmarshal(line, &value))
		walk("", value)
	}
	return paths
}

// A stored field that was renamed would be skipped on loading, and its clock would start again from 0.
func TestNoFieldOfTheCurrentVersionIsDropped(t *testing.T) {
	_, frozen := frozenFile(t, version)
	c := new(script).newCollector(t)
	must(t, Into(c)(bytes.NewReader(frozen)))
	var saved bytes.Buffer
	must(t, From(c)(&saved))
	kept := jsonPaths(t, saved.Bytes())
	// Format 1 has these twice. They are read from the other place.
	copies := regexp.MustCompile(`trend\.(write_mean|checkpoints\.written|partitions\.(commit|start|seen|moved_at|waits))$`)
	for path := range jsonPaths(t, frozen) {
		if !kept[path] && !copies.MatchString(path) {
			t.Errorf("%s is no longer read: keep it, or raise the version", path)
		}
	}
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
