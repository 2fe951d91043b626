package spark

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
)

// files are the contents of a root, by path.
type files map[string]string

const commitFile = "v1\n{\"nextBatchWatermarkMs\":0}"

func offsetFile(sources ...string) string { return "v1\n{}\n" + strings.Join(sources, "\n") }

func orders(first, second int) string {
	return fmt.Sprintf(`{"orders":{"0":%d,"1":%d}}`, first, second)
}

// committedAt is a query whose one batch is done.
func committedAt(dir string, offset int) files {
	return files{dir + "/metadata": "{}", dir + "/offsets/0": offsetFile(orders(offset, offset)), dir + "/commits/0": commitFile}
}

func write(t *testing.T, root string, all ...files) string {
	t.Helper()
	for _, some := range all {
		for name, content := range some {
			path := filepath.Join(root, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

// read takes one look at a cluster that has the topic orders, with two partitions.
func read(t *testing.T, scope kafka.Scope, roots ...string) *lag.Reading {
	t.Helper()
	return readAfterRestart(t, scope, nil, roots...)
}

func readAfterRestart(t *testing.T, scope kafka.Scope, known map[string]string, roots ...string) *lag.Reading {
	t.Helper()
	_, broker := testbed.StartFake(t)
	testbed.NewStage(t, broker).CreateTopic("orders", 2)
	scope.Exhaustive = true
	source := kafka.New(kafka.Options{Servers: []string{broker}}, scope, nil)
	kind := New(source.Env(), roots)
	kind.(*Kind).Recall(known)
	source.Add(kind)
	defer source.Close()
	reading, err := source.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

// summarize gives each partition as "commit>end of the batch in flight", where -1 is no commit.
func summarize(r *lag.Reading) map[string]string {
	groups := map[string]string{}
	for _, g := range r.Groups {
		var parts []string
		for i, commit := range g.Commits["orders"] {
			if parts = append(parts, fmt.Sprint(commit.Offset)); g.InFlight != nil {
				parts[i] += fmt.Sprint(">", g.InFlight["orders"][i])
			}
		}
		switch groups[g.Name] = strings.Join(parts, " "); {
		case errors.Is(g.Err, errors.ErrUnsupported):
			groups[g.Name] = "skipped"
		case g.Err != nil:
			groups[g.Name] = "error"
		}
	}
	return groups
}

func wantGroups(t *testing.T, r *lag.Reading, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, summarize(r)); diff != "" || r.ListingError != nil {
		t.Errorf("listing error %v (-want +got):\n%s", r.ListingError, diff)
	}
}

func TestCheckpointDirectories(t *testing.T) {
	start := "\x00v1\n" + orders(1, 2)
	oldFile := "v1\n{\"batchWatermarkMs\":0,\"batchTimestampMs\":1480981499528}\n" + orders(5, 6)
	root, want := t.TempDir(), map[string]string{}
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"idle":                   {files{"offsets/0": offsetFile(orders(5, 6)), "commits/0": commitFile}, "5>5 6>6"},
		"a/b/in flight":          {files{"offsets/9": offsetFile(orders(5, 6)), "commits/9": commitFile, "offsets/10": offsetFile(orders(8, 6))}, "5>8 6>6"},
		"sorted as numbers":      {files{"offsets/9": offsetFile(orders(5, 6)), "commits/9": commitFile, "offsets/10": offsetFile(orders(8, 6)), "commits/10": commitFile}, "8>8 6>6"},
		"asynchronous":           {files{"offsets/3": offsetFile(orders(5, 6)), "commits/3": commitFile, "offsets/7": offsetFile(orders(7, 7)), "offsets/12": offsetFile(orders(9, 9))}, "5>9 6>9"},
		"no commit":              {files{"sources/0/0": start, "offsets/0": offsetFile(orders(5, 6))}, "1>5 2>6"},
		"no batch":               {files{"sources/0/0": start}, "1 2"},
		"continuous":             {files{"offsets/0": "v1\n\n" + orders(5, 6), "commits/0": commitFile}, "5 6"},
		"Spark 2.1.0":            {files{"sources/0/0": "\x18" + orders(1, 2), "offsets/0": oldFile}, "skipped"},
		"Spark 2.1.1":            {files{"sources/0/0": start, "offsets/0": oldFile, "offsets/1": oldFile}, "skipped"},
		"Spark 2.1, purged":      {files{"offsets/200": oldFile, "offsets/201": oldFile}, "skipped"},
		"Spark 2.1, upgraded":    {files{"sources/0/0": "\x18" + orders(1, 2), "offsets/0": oldFile, "commits/0": commitFile}, "5>5 6>6"},
		"expected, of Spark 2.1": {files{"offsets/200": oldFile, "offsets/201": oldFile}, "error"},
		"no start":               {files{"offsets/0": offsetFile(orders(5, 6))}, "-1>5 -1>6"},
		"commits deleted":        {files{"sources/0/0": start, "offsets/7": offsetFile(orders(5, 6)), "offsets/8": offsetFile(orders(7, 7))}, "5>7 6>7"},
		"new partition":          {files{"offsets/0": offsetFile(`{"orders":{"0":5}}`), "commits/0": commitFile, "offsets/1": offsetFile(orders(5, 3))}, "5>5 -1>3"},
		"one topic, two sources": {files{"offsets/0": offsetFile(orders(5, 9), `{"logOffset":1}`, orders(7, 6)), "commits/0": commitFile}, "5>5 6>6"},
		"temporary files":        {files{"offsets/0": offsetFile(orders(5, 6)), "commits/0": commitFile, "offsets/.1.ab.tmp": "v", "commits/.0.crc": "x", "commits/+1": "x", "commits/1.bak": "x"}, "5>5 6>6"},
		"half a batch":           {files{"offsets/0": offsetFile(orders(5, 6)), "commits/0": commitFile, "offsets/1": offsetFile(`{"orders":{"0":8`)}, "5 6"},
		"a batch lacks a line":   {files{"offsets/0": offsetFile("1", orders(5, 6)), "commits/0": commitFile, "offsets/1": offsetFile("2")}, "5 6"},
		"half a commit":          {files{"offsets/0": offsetFile(orders(5, 6)), "commits/0": commitFile, "offsets/1": offsetFile(orders(8, 6)), "commits/1": ""}, "5>8 6>6"},
		"damaged":                {files{"offsets/0": offsetFile(`{"orders":{"0":5`), "commits/0": commitFile}, "error"},
		"too large":              {files{"offsets/0": offsetFile(orders(5, 6), strings.Repeat("7", maxFileBytes)), "commits/0": commitFile}, "error"},
		"offsets deleted":        {files{"offsets/0": offsetFile(orders(5, 6)), "commits/1": commitFile}, "error"},
		"not Kafka":              {files{"offsets/0": offsetFile(`{"logOffset":1}`), "commits/0": commitFile}, "skipped"},
		"another cluster":        {files{"offsets/0": offsetFile(`{"elsewhere":{"0":1}}`), "commits/0": commitFile}, "skipped"},
		"expected elsewhere":     {files{"offsets/0": offsetFile(`{"elsewhere":{"0":1}}`), "commits/0": commitFile}, "error"},
		"idle/nested":            {files{"offsets/0": offsetFile(orders(1, 1)), "commits/0": commitFile}, "1>1 1>1"},
		"idle/state/0":           {files{"offsets/0": offsetFile(orders(1, 1)), "commits/0": commitFile}, ""},
		"only an id":             {files{}, ""},
	} {
		write(t, filepath.Join(root, name), c.files, files{"metadata": "{}"})
		if c.want != "" {
			want["spark:"+name] = c.want
		}
	}
	if err := os.Symlink(root, filepath.Join(root, "loop")); err != nil {
		t.Fatal(err)
	}
	wantGroups(t, read(t, kafka.Scope{Expected: func() []string { return []string{"spark:expected elsewhere", "spark:expected, of Spark 2.1"} }}, root), want)
}

func TestCommitTimesAndPeriod(t *testing.T) {
	root, last := t.TempDir(), time.Now().Add(-time.Hour).Truncate(time.Second)
	for i := range 5 {
		write(t, root, files{fmt.Sprint("q/offsets/", i): offsetFile(orders(i, i)), fmt.Sprint("q/commits/", i): commitFile})
		at := last.Add(time.Duration(i-4) * 10 * time.Minute)
		if err := os.Chtimes(filepath.Join(root, fmt.Sprint("q/commits/", i)), at, at); err != nil {
			t.Fatal(err)
		}
	}
	g := read(t, kafka.Scope{}, root).Groups[0]
	if commit := g.Commits["orders"][1]; commit.Time != lag.At(last) || commit.Advanced != lag.At(last) || *g.CommitPeriods.Get("orders") != 10*time.Minute || !g.NoMembership {
		t.Errorf("got %+v, want a commit at %v and one every 10 minutes", g, last)
	}
}

func TestRealTimeModeHasNoFigureForTheBatchInFlight(t *testing.T) {
	root, began := t.TempDir(), time.Now().Add(-time.Hour)
	for name, writtenAfter := range map[string]time.Duration{"micro-batch": 200 * time.Millisecond, "shortest": 4 * time.Second, "default": 5 * time.Minute} {
		metadata := fmt.Sprintf(`{"batchTimestampMs":%d,"conf":{}}`, began.UnixMilli())
		write(t, root, files{name + "/offsets/0": "v1\n" + metadata + "\n" + orders(5, 6), name + "/commits/0": commitFile})
		if err := os.Chtimes(filepath.Join(root, name, "offsets/0"), time.Time{}, began.Add(writtenAfter)); err != nil {
			t.Fatal(err)
		}
	}
	wantGroups(t, read(t, kafka.Scope{}, root), map[string]string{"spark:micro-batch": "5>5 6>6", "spark:shortest": "5 6", "spark:default": "5 6"})
}

func TestEmptyRootIsNoEvidenceOfDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := write(t, t.TempDir(), committedAt("a", 1), committedAt("b", 1))
		r := newRoot(dir, folder(dir), func(error) {})
		defer r.close()
		step := func(remove string) {
			if err := os.RemoveAll(filepath.Join(dir, remove)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(15 * time.Second)
			cycle(t, r)
		}
		step("nothing")
		step("a")
		if step("nothing"); r.queries["a"] != nil || r.searchError() != nil {
			t.Errorf("a query was deleted beside another, and is still known; the search gives %v", r.searchError())
		}
		for range 20 {
			if step("b"); r.queries["b"] == nil {
				t.Fatal("the last query counts as deleted")
			}
			if _, err := r.queries["b"].latest(); !errors.Is(err, errEmptied) {
				t.Fatalf("in an empty root, the query gives %v", err)
			}
		}
		write(t, dir, committedAt("b", 2))
		step("nothing")
		if p, err := r.queries["b"].latest(); err != nil || !p.started || r.searchError() != nil {
			t.Errorf("with the mount back, the query gives %v, and the search %v", err, r.searchError())
		}
	})
}

func TestNamesFiltersAndShards(t *testing.T) {
	first := write(t, t.TempDir(), committedAt("a", 1), committedAt("b", 2))
	second := write(t, t.TempDir(), committedAt("a", 3))
	single := filepath.Join(write(t, t.TempDir(), committedAt("c", 4)), "c")
	all := map[string]string{"spark:a": "1>1 1>1", "spark:b": "2>2 2>2", "spark:" + second + "/a": "3>3 3>3", "spark:c": "4>4 4>4"}
	wantGroups(t, read(t, kafka.Scope{}, first, second, single), all)
	wantGroups(t, read(t, kafka.Scope{Groups: source.Exactly("spark:b")}, first), map[string]string{"spark:b": "2>2 2>2"})
	wantGroups(t, read(t, kafka.Scope{Topics: source.Filter{Exclude: regexp.MustCompile("orders")}}, single), map[string]string{"spark:c": ""})

	var both lag.Reading
	for index := range 2 {
		both.Groups = append(both.Groups, read(t, kafka.Scope{Shard: lag.Shard{Index: index, Count: 2}}, first, second, single).Groups...)
	}
	if wantGroups(t, &both, all); len(both.Groups) != len(all) {
		t.Errorf("two shards have %d groups in all, want %d", len(both.Groups), len(all))
	}
}

func TestUnreadableRootDegradesAlone(t *testing.T) {
	good, bad := write(t, t.TempDir(), committedAt("a", 1)), filepath.Join(t.TempDir(), "unmounted")
	r := read(t, kafka.Scope{Expected: func() []string { return []string{"spark:a", "spark:b", "billing"} }}, bad, good)
	wantGroups(t, r, map[string]string{"spark:a": "1>1 1>1", "spark:b": "error", "spark:" + bad + "/*": "error"})
	if f := r.Features[0]; f.Name != feature || !strings.Contains(f.Missing, bad) {
		t.Errorf("feature = %+v, want it to name the root", f)
	}
}

func TestQueriesFromBeforeARestartAreNotDeletedByAnEmptyRoot(t *testing.T) {
	root, known := t.TempDir(), map[string]string{"spark:a": groupType, "spark:b": groupType, "spark:a consumer group": "classic"}
	wantGroups(t, readAfterRestart(t, kafka.Scope{}, known, root), map[string]string{"spark:a": "error", "spark:b": "error", "spark:" + root + "/*": "error"})
	wantGroups(t, readAfterRestart(t, kafka.Scope{}, known, write(t, root, committedAt("a", 1))), map[string]string{"spark:a": "1>1 1>1"})
}

// watchedStore counts requests, and calls before ahead of each read.
type watchedStore struct {
	store
	lists, reads atomic.Int64
	before       func(ctx context.Context) error
}

func (s *watchedStore) list(ctx context.Context, dir string) (listing, error) {
	s.lists.Add(1)
	return s.store.list(ctx, dir)
}

func (s *watchedStore) read(ctx context.Context, path string) ([]byte, error) {
	if s.reads.Add(1); s.before != nil {
		if err := s.before(ctx); err != nil {
			return nil, err
		}
	}
	return s.store.read(ctx, path)
}

func TestFileThatVanishesIsListedAgain(t *testing.T) {
	root := write(t, t.TempDir(), committedAt(".", 1))
	s := &watchedStore{store: folder(root)}
	s.before = func(context.Context) error {
		s.before = nil
		write(t, root, files{"offsets/1": offsetFile(orders(2, 2)), "commits/1": commitFile})
		return errors.Join(os.Remove(root+"/offsets/0"), os.Remove(root+"/commits/0"))
	}
	if p, err := (&checkpoint{store: s, dir: "."}).read(t.Context()); err != nil || p.resume[topicPartition{"orders", 0}] != 2 {
		t.Errorf("got %+v and %v, want the newer commit", p, err)
	}
}

// cycle is the part of Kind.Read that concerns one root.
func cycle(t *testing.T, r *root) {
	r.searchIfDue(t.Context(), false)
	r.mu.Lock()
	for _, q := range r.queries {
		q.wanted = true
	}
	r.mu.Unlock()
	r.poll.Refresh(t.Context(), false)
}

func TestCyclesListLittleAndDropOldResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = 15 * time.Second
		dir := write(t, t.TempDir(), committedAt("a", 1), files{"a/state/0/0/1.delta": "x"})
		s := &watchedStore{store: folder(dir)}
		r := newRoot(dir, s, func(error) {})
		defer r.close()
		for range 40 {
			cycle(t, r)
			time.Sleep(interval)
		}
		// Each cycle lists two folders, and so does a search, at the start and then each minute.
		if lists, reads := s.lists.Load(), s.reads.Load(); lists > 2*40+2*12 || reads != 1 {
			t.Errorf("ten minutes took %d listings and %d reads", lists, reads)
		}

		write(t, dir, committedAt("b", 1), files{"a/offsets/1": offsetFile(orders(2, 2)), "a/commits/1": commitFile})
		s.before = func(ctx context.Context) error {
			<-ctx.Done()
			return fs.ErrClosed
		}
		for range 6 {
			began := time.Now()
			if cycle(t, r); time.Since(began) > time.Second/2 {
				t.Errorf("a hanging store held a cycle up for %v", time.Since(began))
			}
			time.Sleep(interval)
		}
		if _, err := r.queries["a"].latest(); !errors.Is(err, errNotRead) || r.queries["b"] == nil {
			t.Errorf("the old query gives %v, and the new one is %v", err, r.queries["b"])
		}
	})
}

// endless is a store in which every folder holds a hundred more.
type endless struct{ store }

func (endless) list(context.Context, string) (found listing, _ error) {
	for i := range 100 {
		found.dirs = append(found.dirs, fmt.Sprint("day=", i))
	}
	return found, nil
}

func TestSearchStopsAtItsLimit(t *testing.T) {
	s := &watchedStore{store: endless{}}
	if _, err := discover(t.Context(), s); err == nil || s.lists.Load() > maxFolders {
		t.Errorf("%d listings ended with %v", s.lists.Load(), err)
	}
}
