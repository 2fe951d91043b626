// Package wait_test runs lagwatch wait against real Kafka.
package wait_test

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var shared = testbed.Share(testbed.Options{})

func TestMain(m *testing.M) { testbed.Main(m) }

// Each case has a topic and a group of its own name.
func TestOneLookDecides(t *testing.T) {
	t.Parallel()
	kafka := shared.Get(t)
	for _, c := range []struct {
		name  string
		stage func(s *testbed.Stage, name string)
		flag  string
		code  int
		says  string
	}{
		{"drained", func(s *testbed.Stage, n string) { s.Write(n, 0, 10); s.Commit(n, n, 0, 10) }, "", 0, "is checkpointed"},
		{"one-record-short", func(s *testbed.Stage, n string) { s.Write(n, 0, 10); s.Commit(n, n, 0, 9) }, "", 1, "is at 9 of 10"},
		{"marker", markerAtRest, "", 0, "is checkpointed"},
		{"aborted", func(s *testbed.Stage, n string) { markerAtRest(s, n); s.Begin().Write(n, 0, 50).Abort() }, "", 0, "is checkpointed"},
		{"record-after-a-marker", func(s *testbed.Stage, n string) { markerAtRest(s, n); s.Write(n, 0, 1) }, "", 1, "is at 10 of 12"},
		{"open-transaction", func(s *testbed.Stage, n string) { markerAtRest(s, n); s.Begin().Write(n, 0, 5) }, "", 1, "transaction that is open at offset 11"},
		{"partition-with-no-commit", func(s *testbed.Stage, n string) { s.Commit(n, n, 0, 0); s.Write(n, 1, 3) }, "", 1, "has no commit"},
		{"starts-at-latest", func(s *testbed.Stage, n string) { s.Commit(n, n, 0, 0); s.Write(n, 1, 50) }, "--config.file=testdata/latest.yml", 1, "has no commit"},
		{"deleted-unread", func(s *testbed.Stage, n string) { s.Write(n, 0, 5); s.Commit(n, n, 0, 2); s.DeleteBelow(n, 0, 5) }, "", 1, "deleted"},
		{"past-the-end", func(s *testbed.Stage, n string) { s.Write(n, 0, 5); s.Commit(n, n, 0, 500) }, "", 1, "past the end"},
		{"behind-elsewhere", behindElsewhere, "", 1, "behind-elsewhere-other"},
		{"named-topic", behindElsewhere, "--topic=named-topic", 0, "is checkpointed"},
		{"missing-group", func(*testbed.Stage, string) {}, "", 3, "does not exist"},
		{"missing-second-group", markerAtRest, "--group=nobody", 3, `"nobody" does not exist`},
		{"missing-topic", markerAtRest, "--topic=nothing", 3, `"nothing" does not exist`},
		{"unread-topic", func(s *testbed.Stage, n string) { markerAtRest(s, n); s.CreateTopic("unread", 1) }, "--topic=unread", 3, "no commit"},
		{"wrong-cluster", markerAtRest, "--cluster=other", 3, "--cluster must be one of"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			stage := testbed.NewStage(t, kafka.Addr())
			stage.CreateTopic(c.name, 2)
			c.stage(stage, c.name)
			result := testbed.Run(t, strings.Fields("wait --timeout=100ms --kafka.server="+kafka.Addr()+" --group="+c.name+" "+c.flag)...)
			if result.Code != c.code || !strings.Contains(result.Stdout+result.Stderr, c.says) {
				t.Errorf("got %+v, want exit code %d and %q", result, c.code, c.says)
			}
		})
	}
}

func markerAtRest(s *testbed.Stage, name string) {
	s.Begin().Write(name, 0, 10).Commit()
	s.Commit(name, name, 0, 10)
}

func behindElsewhere(s *testbed.Stage, name string) {
	markerAtRest(s, name)
	s.CreateTopic(name+"-other", 1)
	s.Write(name+"-other", 0, 10)
	s.Commit(name, name+"-other", 0, 1)
}

func TestRecordsWrittenAfterTheStartDoNotCount(t *testing.T) {
	t.Parallel()
	const name = "later"
	stage, w := stageBacklog(t, name)
	stage.Write(name, 0, 100)
	stage.Commit(name, name, 0, 9)
	w.shows("2 records to go")
	stage.Commit(name, name, 0, 10) // the marker at 10 is the last offset of the goal
	w.exits(0)
}

func TestATransactionThatWasOpenAtTheStartCounts(t *testing.T) {
	t.Parallel()
	const name = "pending"
	stage := testbed.NewStage(t, shared.Get(t).Addr())
	stage.CreateTopic(name, 1)
	stage.Commit(name, name, 0, 0)
	txn := stage.Begin().Write(name, 0, 5)
	w := start(t, name)
	w.shows("5 records to go")
	txn.Commit()
	stage.Commit(name, name, 0, 4)
	w.shows(" 1 record to go")
	stage.Commit(name, name, 0, 5)
	w.exits(0)
}

func TestADeletedGroupIsNotDone(t *testing.T) {
	t.Parallel()
	stage, w := stageBacklog(t, "deleted")
	if _, err := stage.Admin.DeleteGroup(t.Context(), "deleted"); err != nil {
		t.Fatal(err)
	}
	w.shows("Still trying")
	w.interrupt()
	w.exits(3)
}

func TestAServerThatIsNotKafkaExitsWith3(t *testing.T) {
	t.Parallel()
	testbed.SkipIfShort(t)
	notKafka := httptest.NewServer(nil)
	defer notKafka.Close()
	if result := testbed.Run(t, "wait", "--group=g", "--timeout=1s", "--kafka.server="+notKafka.Listener.Addr().String()); result.Code != 3 || !strings.Contains(result.Stderr, "cannot measure") {
		t.Errorf("%+v", result)
	}
}

func stageBacklog(t *testing.T, name string) (*testbed.Stage, waiting) {
	stage := testbed.NewStage(t, shared.Get(t).Addr())
	stage.CreateTopic(name, 1)
	stage.Begin().Write(name, 0, 10).Commit()
	stage.Commit(name, name, 0, 0)
	w := start(t, name)
	w.shows("to go")
	return stage, w
}

// waiting is a wait command whose progress goes to a terminal.
type waiting struct {
	*testbed.Process
	t        *testing.T
	keyboard io.Writer
}

func (w waiting) interrupt() { _, _ = w.keyboard.Write([]byte{3}) } // Ctrl-C

// start uses script, from util-linux, for the terminal.
func start(t *testing.T, group string) waiting {
	command := "exec " + testbed.Binary(t) + " wait --collect.interval=200ms --kafka.server=" + shared.Get(t).Addr() + " --group=" + group
	script := exec.Command("script", "--quiet", "--return", "--command", command, os.DevNull)
	keyboard, err := script.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p, err := testbed.Launch(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return waiting{p, t, keyboard}
}

func (w waiting) shows(text string) {
	w.t.Helper()
	testbed.Eventually(w.t, func() error {
		if !strings.Contains(w.Log(), text) {
			return fmt.Errorf("no %q in %q", text, w.Log())
		}
		return nil
	})
}

func (w waiting) exits(code int) {
	w.t.Helper()
	defer time.AfterFunc(testbed.Patience, w.Kill).Stop()
	if got := w.Wait(); got != code {
		w.t.Errorf("exit code %d, want %d: %q", got, code, w.Log())
	}
}
