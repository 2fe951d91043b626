package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

func wantContent(t *testing.T, f testFile, cluster, want string) {
	t.Helper()
	if got := f.content(cluster); got != want {
		t.Errorf("%+v loads %q for %s, want %q", f.owner, got, cluster, want)
	}
}

func TestExportersAtOnePathFindTheirOwnInAnyOrder(t *testing.T) {
	path, random := tempPath(t), rand.New(rand.NewPCG(1, 2))
	owners := []Owner{
		{Clusters: []string{"a"}}, {Clusters: []string{"b"}}, {Clusters: []string{"a"}, Filters: "billing"},
		{Clusters: []string{"c"}, Shard: lag.Shard{Count: 2}}, {Clusters: []string{"c"}, Shard: lag.Shard{Index: 1, Count: 2}},
	}
	running, saved := map[int]testFile{}, map[int]string{}
	for step := range 60 {
		i := random.IntN(len(owners))
		if f, runs := running[i]; runs {
			f.Close()
			delete(running, i)
			continue
		}
		f, cluster := openAs(path, owners[i]), owners[i].Clusters[0]
		if saved[i] != "" || cluster != "a" {
			wantContent(t, f, cluster, saved[i])
		}
		running[i], saved[i] = f, fmt.Sprint("step ", step)
		f.Save(cluster, text(saved[i]))
	}
	for _, f := range running {
		f.Close()
	}
	if files, _ := filepath.Glob(path + "*"); len(files) != len(owners) {
		t.Errorf("the files are %q", files)
	}
}

func TestANewReplicaStartsFromItsNewestSibling(t *testing.T) {
	path := tempPath(t)
	save(t, path, map[string]string{"a": "first"})
	first, second := open(path), open(path)
	wantContent(t, second, "a", "first")
	second.Save("a", text("second"))
	second.Close()
	second = open(path)
	defer second.Close()
	long := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(path, long, long))

	third := open(path)
	wantContent(t, third, "a", "second")
	third.Save("a", text("third"))
	third.Close()
	if parts := first.readParts(path); string(parts["a"]) != string(first.parts["a"]) {
		t.Error("the file of a running replica was overwritten")
	}

	// A replica that comes back after long is better off with a sibling's state than with its own.
	first.Close()
	must(t, os.Remove(path+".2"))
	first = open(path)
	defer first.Close()
	wantContent(t, first, "a", "third")
}

func TestAChangeOfWhatIsWatchedForgetsNothing(t *testing.T) {
	for _, changed := range []Owner{
		{Clusters: []string{"new", "a"}}, {Clusters: []string{"a"}, Filters: "billing"}, {Clusters: []string{"a"}, Shard: lag.Shard{Index: 1, Count: 3}},
	} {
		path := tempPath(t)
		save(t, path, map[string]string{"a": "1"})
		f := openAs(path, changed)
		wantContent(t, f, "a", "1")
		f.Close()
	}
}

func TestAFileOfTheFamilyThatIsNotOursIsLeftAlone(t *testing.T) {
	path := tempPath(t)
	must(t, os.WriteFile(path+".2", []byte("a backup"), 0o600))
	first, second := open(path), open(path)
	defer first.Close()
	second.Save("a", text("1"))
	second.Close()
	if content, _ := os.ReadFile(path + ".2"); string(content) != "a backup" || second.claim.path != path+".3" {
		t.Errorf("it holds %q, and the second exporter wrote %s", content, second.claim.path)
	}
}
