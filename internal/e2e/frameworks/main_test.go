// Package frameworks_test holds lagwatch against real Spark, Flink, Connect and MirrorMaker.
// Those runs need LAGWATCH_HEAVY=1, which `make frameworks` sets. The other tests replay
// what the runs recorded in testdata; `make frameworks ARGS=-update` records it anew.
package frameworks_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var update = flag.Bool("update", false, "rewrite the recordings in testdata")

var sharedKafka = testbed.Share(testbed.Options{})

func TestMain(m *testing.M) { testbed.Main(m) }

func skipUnlessHeavy(t *testing.T) {
	t.Helper()
	testbed.SkipUnlessHeavy(t)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// record keeps the output of a real run for the tests that replay it.
func record(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// classPath has the jars that testdata/<framework>/pom.xml names.
func classPath(t *testing.T, framework string) string {
	t.Helper()
	pom := filepath.Join("testdata", framework, "pom.xml")
	name := fmt.Sprintf("%s-jars-%.4x", framework, sha256.Sum256([]byte(readFile(t, pom))))
	return filepath.Join(testbed.Install(t, name, ".", func(dir string) [][]string {
		return [][]string{{"mvn", "--batch-mode", "--quiet", "--file", pom, "dependency:copy-dependencies", "-DoutputDirectory=" + dir}}
	}), "*")
}

var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"}

// job is a running framework that the test steps through its work by lines on its standard input.
type job struct {
	*testbed.Process
	t     *testing.T
	stdin io.Writer
}

func startJob(t *testing.T, cmd *exec.Cmd) *job {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	must(t, err)
	process, err := testbed.Launch(cmd)
	must(t, err)
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Log(process.Tail())
		}
	})
	return &job{process, t, stdin}
}

func startJava(t *testing.T, classPath string, args ...string) *job {
	t.Helper()
	cmd := exec.Command("java", "-cp", classPath, "-Xmx768m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
	cmd.Args = append(append(cmd.Args, quickJVM...), args...)
	return startJob(t, cmd)
}

func (j *job) proceed() {
	j.t.Helper()
	_, err := fmt.Fprintln(j.stdin)
	must(j.t, err)
}

// await waits until check passes, but gives up if the job has exited.
func (j *job) await(check func() error) {
	j.t.Helper()
	// A JVM on a loaded machine can need more than the usual patience to start.
	var err error
	for range 3 {
		err = testbed.Retry(j.t.Context(), func() error {
			if !j.Running() {
				j.t.Fatal("the job has exited")
			}
			return check()
		})
		if err == nil {
			return
		}
	}
	j.t.Fatal(err)
}

// awaitLine returns the rest of the first line that starts with prefix.
func (j *job) awaitLine(prefix string) (rest string) {
	j.t.Helper()
	j.await(func() error {
		_, after, _ := strings.Cut("\n"+j.Log(), "\n"+prefix)
		var whole bool
		if rest, _, whole = strings.Cut(after, "\n"); !whole {
			return fmt.Errorf("the job has not printed %q", prefix)
		}
		return nil
	})
	return rest
}
