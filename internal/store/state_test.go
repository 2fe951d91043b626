package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// TestMain also serves as the child process of the tests that need one.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && children[os.Args[1]] != nil {
		children[os.Args[1]](os.Args[2])
		return
	}
	m.Run()
}

var children = map[string]func(path string){"save-for-ever": saveForEver, "save-on-full-disk": saveOnFullDisk}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testFile is a File with its log, which may be read after Close.
type testFile struct {
	*File
	logged *strings.Builder
}

func open(path string) testFile { return openAs(path, Owner{Clusters: []string{"a"}}) }

func openAs(path string, owner Owner) testFile {
	var logged strings.Builder
	return testFile{Open(path, owner, slog.New(slog.NewTextHandler(&logged, nil)), prometheus.NewRegistry()), &logged}
}

// Save writes at once. The writer in the background sleeps on, since it is told of no change.
func (f testFile) Save(cluster string, save func(io.Writer) error) {
	f.Keep(cluster, save)
	f.save(context.Background(), 0)
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func (f testFile) content(cluster string) (content string) {
	f.Load(cluster, func(r io.Reader) error {
		all, err := io.ReadAll(r)
		content = string(all)
		return err
	})
	return content
}

func (f testFile) failures(reason string) float64 {
	return testutil.ToFloat64(f.errors.WithLabelValues(reason))
}

// save writes these clusters' parts to the file, and returns its bytes.
func save(t testing.TB, path string, contents map[string]string) []byte {
	t.Helper()
	f := open(path)
	for cluster, content := range contents {
		f.Save(cluster, text(content))
	}
	f.Close()
	file, err := os.ReadFile(path)
	must(t, err)
	return file
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state") }

func TestClustersKeepTheirPartsUntilTheyAreDropped(t *testing.T) {
	path, odd := tempPath(t), "a \"b\"\n😀"
	save(t, path, map[string]string{"unreachable": "1\n", odd: "2\n", "removed": "3\n"})
	f := open(path)
	f.Retain([]string{"a", "unreachable", odd})
	f.Save(odd, text("4\n"))
	f.Save(odd, func(io.Writer) error { return errors.New("cannot encode") })
	if saved := testutil.ToFloat64(f.saved); saved < float64(time.Now().Add(-time.Hour).Unix()) || f.failures(reasonWrite) != 1 {
		t.Errorf("saved at %v, with %v failures", saved, f.failures(reasonWrite))
	}
	f.Close()

	f = open(path)
	defer f.Close()
	if got := [3]string{f.content("unreachable"), f.content(odd), f.content("removed")}; got != [3]string{"1\n", "4\n", ""} {
		t.Errorf("the parts are %q", got)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || testutil.CollectAndCount(f.saved) != 0 {
		t.Errorf("the file is %v, %v; or a write is reported that this process did not make", info, err)
	}
}

func TestNoDamageChangesAPartUnnoticed(t *testing.T) {
	file := save(t, tempPath(t), map[string]string{"a": `{"commit":1}`, "b": `{"commit":2}`})
	contents := func(file []byte) (map[string]string, error) {
		parts, err := decode(file)
		all, f := map[string]string{}, testFile{File: &File{parts: parts, log: slog.New(slog.DiscardHandler)}}
		for cluster := range parts {
			all[cluster] = f.content(cluster)
		}
		return all, err
	}
	want, err := contents(file)
	must(t, err)
	for i := range file {
		if _, err := decode(file[:i]); err == nil {
			t.Errorf("the first %d of %d bytes pass", i, len(file))
		}
		flipped := bytes.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		// gzip does not check the fields of its own header, which lagwatch does not use.
		if got, err := contents(flipped); err == nil && !maps.Equal(got, want) {
			t.Errorf("a flipped bit in byte %d gives %q", i, got)
		}
	}
}

func TestUnusableFileIsCountedAndSetAside(t *testing.T) {
	good := save(t, tempPath(t), map[string]string{"a": "1"})
	member := func(header any) []byte {
		var p bytes.Buffer
		must(t, writePart(&p, header, nil))
		return p.Bytes()
	}
	for name, c := range map[string]struct {
		file        []byte
		reason, log string
	}{
		"empty":         {nil, reasonDamaged, "does not start as a state file"},
		"another file":  {[]byte("clusters: []\n"), reasonDamaged, "does not start as a state file"},
		"other JSON":    {member(map[string]int{"x": 1}), reasonDamaged, "no format version"},
		"cut short":     {good[:len(good)-3], reasonDamaged, "part 1 of 1"},
		"written twice": {bytes.Repeat(good, 2), reasonDamaged, "header counts"},
		"newer":         {append(member(fileHeader{Version: version + 1}), "anything"...), reasonNewerFormat, "newer lagwatch"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			must(t, os.WriteFile(path, c.file, 0o600))
			f := open(path)
			loaded := f.content("a")
			f.Save("a", text("2"))
			f.Close()
			if loaded != "" || f.failures(c.reason) != 1 || !strings.Contains(f.logged.String(), c.log) {
				t.Errorf("loaded %q, counted %v, and logged %s", loaded, f.failures(c.reason), f.logged)
			}
			if aside, err := os.ReadFile(path + ".unused"); err != nil || !bytes.Equal(aside, c.file) {
				t.Errorf("the file was not kept: %v", err)
			}
			f = open(path)
			defer f.Close()
			if got := f.content("a"); got != "2" {
				t.Errorf("the next start loads %q", got)
			}
		})
	}
}

func TestFileOverTheLimitIsNotRead(t *testing.T) {
	path := tempPath(t)
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Truncate(path, maxFileBytes+1))
	f := open(path)
	f.Close()
	if f.failures(reasonDamaged) != 1 || !strings.Contains(f.logged.String(), "limit of 512 MiB") {
		t.Errorf("logged %s", f.logged)
	}
}

func TestPathThatIsNoRegularFileIsLeftAlone(t *testing.T) {
	pipe := tempPath(t)
	must(t, syscall.Mkfifo(pipe, 0o600))
	for _, path := range []string{pipe, t.TempDir()} {
		f := open(path)
		f.Save("a", text("1"))
		defer f.Close()
		info, err := os.Stat(path)
		if err != nil || info.Mode().IsRegular() || f.failures(reasonRead) != 1 || f.failures(reasonWrite) != 1 {
			t.Errorf("%s: %v\n%s", path, err, f.logged)
		}
	}
}

func TestSymbolicLinkIsFollowed(t *testing.T) {
	link, target := tempPath(t), tempPath(t)
	save(t, target, map[string]string{"a": "1"})
	must(t, os.Symlink(target, link))
	save(t, link, map[string]string{"a": "2"})
	f := open(target)
	defer f.Close()
	if got := f.content("a"); got != "2" {
		t.Errorf("the link's target holds %q", got)
	}
}

func TestWritingResumesOnceItCan(t *testing.T) {
	path := filepath.Join(t.TempDir(), "not yet", "state")
	f := open(path)
	for attempts := 1.0; attempts <= 2; attempts++ {
		f.Save("a", text("1"))
		if got := f.failures(reasonWrite); got != attempts {
			t.Errorf("%v failures, want %v", got, attempts)
		}
	}
	must(t, os.Mkdir(filepath.Dir(path), 0o700))
	f.Save("a", text("2"))
	f.Close()
	if log := f.logged.String(); strings.Count(log, "Cannot write") != 1 || !strings.Contains(log, "can be written again") {
		t.Errorf("logged %s", log)
	}
}

// noise does not compress.
func noise(seed byte, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return string(content)
}

// saveOnFullDisk runs under a limit on the size of files, which cuts a write short as a full disk does.
func saveOnFullDisk(path string) {
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}); err != nil {
		panic(err)
	}
	f := open(path)
	f.Save("a", text(noise(0, 8192)))
	fmt.Print(f.failures(reasonWrite), " failed: ", f.logged)
}

func TestFullDiskKeepsTheOldFile(t *testing.T) {
	path := tempPath(t)
	before := save(t, path, map[string]string{"a": "1"})
	out, _ := exec.Command(os.Args[0], "save-on-full-disk", path).CombinedOutput()
	after, err := os.ReadFile(path)
	must(t, err)
	files, _ := filepath.Glob(path + "*")
	if !bytes.Equal(before, after) || len(files) != 1 || !strings.HasPrefix(string(out), "1 failed") || !strings.Contains(string(out), "file too large") {
		t.Errorf("the files are %q, and the child says %s", files, out)
	}
}

const killedPartBytes = 256 << 10

// saveForEver saves parts whose first byte says what the rest must be.
func saveForEver(path string) {
	f := open(path)
	for seed := byte(0); ; seed++ {
		f.Save("a", text(string([]byte{seed})+noise(seed, killedPartBytes)))
		if seed == 0 {
			fmt.Println("saving")
		}
	}
}

func TestSIGKILLAtRandomMomentsLeavesAWholeFile(t *testing.T) {
	path, random := tempPath(t), rand.New(rand.NewPCG(1, 4))
	save(t, path, map[string]string{"a": "\x00" + noise(0, killedPartBytes), "b": "untouched"})
	for range 30 {
		child, err := testbed.Launch(exec.Command(os.Args[0], "save-for-ever", path))
		must(t, err)
		testbed.Eventually(t, func() error {
			if child.Log() == "" {
				return errors.New("the child is not saving yet")
			}
			return nil
		})
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond) // the random moment
		child.Kill()

		f := open(path)
		a, b := f.content("a"), f.content("b")
		f.Close()
		if a == "" || a[1:] != noise(a[0], killedPartBytes) || b != "untouched" {
			t.Fatalf("the parts have %d and %d bytes: %s", len(a), len(b), f.logged)
		}
	}
	if files, _ := filepath.Glob(path + "*"); len(files) > 2 {
		t.Errorf("the kills left %q", files)
	}
}
