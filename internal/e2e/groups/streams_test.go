package groups

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

var update = flag.Bool("update", false, "rewrite the recorded replies in internal/source/kafka/consumergroups/testdata")

func newStreamsScene(t *testing.T, name string) *scene {
	skipUnlessHeavy(t, "runs a real Streams app")
	return newScene(t, name, 2)
}

// streamsApp is a run of testdata/streams/App.java.
type streamsApp struct {
	*testbed.Process
	stdin io.Closer
}

func (s *scene) startStreams(mode string) streamsApp {
	installing.Lock()
	defer installing.Unlock()
	jars := testbed.Install(s.t, "streams-"+string(s.kafka.Version), ".", func(dir string) [][]string {
		return [][]string{{"mvn", "--batch-mode", "--quiet", "--file", "testdata/streams/pom.xml", "dependency:copy-dependencies",
			"-Dkafka.version=" + string(s.kafka.Version), "-DoutputDirectory=" + dir}}
	})
	cmd := exec.Command("java", "-cp", filepath.Join(jars, "*"), "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "testdata/streams/App.java", s.kafka.Addr(), s.name, s.t.TempDir(), mode)
	stdin, err := cmd.StdinPipe()
	s.must(err)
	process, err := testbed.Launch(cmd)
	s.must(err)
	s.t.Cleanup(func() {
		if process.Kill(); s.t.Failed() {
			s.t.Log(process.Tail())
		}
	})
	return streamsApp{process, stdin}
}

// installing keeps tests that run side by side from filling one folder at once.
var installing sync.Mutex

func (s *scene) awaitState(app streamsApp, state string) {
	s.t.Helper()
	testbed.Eventually(s.t, func() error {
		if !strings.Contains(app.Log(), "state "+state) {
			return fmt.Errorf("the app has not reached %s", state)
		}
		return nil
	})
}

// agreesWithStreamsTool compares members and commits, and with -update records the broker's description.
func (s *scene) agreesWithStreamsTool(recording string) {
	s.t.Helper()
	const class = "streams.StreamsGroupCommand"
	members := s.tool(class, []string{"--members"}, "MEMBER", "CLIENT-ID")
	commits := s.tool(class, []string{"--offsets", "--verbose"}, "TOPIC", "PARTITION", "CURRENT-OFFSET")
	s.awaitReading(func(g *lag.GroupReading) error {
		var ourMembers, ourCommits []string
		for _, m := range g.MemberList {
			ourMembers = append(ourMembers, m.MemberID+" "+m.ClientID)
		}
		if !slices.Equal(members, ourMembers) || g.Members != len(members) {
			return fmt.Errorf("the members are %q, and the tool has %q", ourMembers, members)
		}
		for topic, partitions := range g.Commits {
			for i, c := range partitions {
				ourCommits = append(ourCommits, fmt.Sprint(topic, " ", i, " ", cell(c.Offset)))
				if (c.Owner != nil) != (len(members) > 0) {
					return fmt.Errorf("partition %d of %s has the owner %v", i, topic, c.Owner)
				}
			}
		}
		if len(members) == 0 && len(commits) == 0 {
			return nil // the tool shows nothing of a group that died before its first commit
		}
		return sameRows(commits, ourCommits)
	})
	s.record(recording)
}

func (s *scene) record(name string) {
	if !*update {
		return
	}
	reply, err := (&kmsg.StreamsGroupDescribeRequest{Groups: []string{s.name}}).RequestWith(s.t.Context(), s.Kgo.Broker(1))
	s.must(err)
	text, err := json.Marshal(reply.Groups[0])
	s.must(err)
	s.must(os.WriteFile("../../kafka/consumergroups/testdata/streams-"+name+".json", append(text, '\n'), 0o644))
}

func TestStreamsAppHealthyAndThenRestoring(t *testing.T) {
	const records = 6000 // each is one record of the changelog, which restores at 200 a second
	s := newStreamsScene(t, "streams-healthy")
	s.Write(s.name, 0, records/2)
	s.Write(s.name, 1, records/2)
	app := s.startStreams("healthy")
	s.awaitState(app, "RUNNING")
	l := s.serve("--alert.checkpoint.warn=2s", "--alert.checkpoint.page=8s")
	repartition := s.name + "-counts-repartition"
	healthy := func(written float64) {
		l.Await(is(1, "members"), is(1, "info", "type", "streams", "state", "Stable"), is(0, "lag_sum", "topic", s.name), is(0, "lag_sum", "topic", repartition),
			is(written, "current_offset_sum", "topic", repartition), absent("finding"), absent("restore_records"))
	}
	healthy(records)
	s.agreesWithStreamsTool("healthy")

	s.must(app.stdin.Close())
	app.Wait()
	app = s.startStreams("slow-restore")
	left := l.Await(testbed.Between(1, records, prefix+"restore_records")).Sum(prefix + "restore_records")
	s.record("restoring")
	s.Write(s.name, 0, 10)
	// Work waits past the page threshold, but the restore advances.
	m := l.Await(testbed.Between(1, left-1, prefix+"restore_records"), func(m testbed.Metrics) error {
		if m.Sum(prefix+"max_checkpoint_overdue_seconds") < 9 {
			return errors.New("no work has waited for long")
		}
		return nil
	})
	s.must(m.Check(absent("finding", "level", "page"), testbed.Present(prefix+"finding", "cause", "restoring")))
	s.awaitState(app, "RUNNING")
	healthy(records + 10)
}

func TestStreamsAppStuckOnItsFirstRecord(t *testing.T) {
	s := newStreamsScene(t, "streams-stuck")
	app := s.startStreams("hang")
	s.awaitState(app, "RUNNING")
	l := s.serve(impatient...)
	l.Await(is(1, "members"), is(0, "lag_sum", "topic", s.name))
	s.Write(s.name, 0, 10)
	l.Await(is(10, "lag_sum", "topic", s.name), testbed.Present(prefix+"finding", "topic", s.name, "level", "page"))
	s.agreesWithStreamsTool("stuck")
}

func TestStreamsAppDeadOnItsFirstRecord(t *testing.T) {
	s := newStreamsScene(t, "streams-dead")
	s.Write(s.name, 0, 10)
	app := s.startStreams("throw")
	s.awaitState(app, "ERROR")
	app.Kill()

	// lagwatch starts only now, so all that names the topic is the topology.
	s.awaitReading(func(g *lag.GroupReading) error {
		if g.Members != 0 {
			return fmt.Errorf("the group has %d members", g.Members)
		}
		return nil
	})
	l := s.serve(impatient...)
	l.Await(is(0, "members"), is(10, "lag_sum", "topic", s.name))
	s.agreesWithStreamsTool("dead")
	s.Write(s.name, 1, 5)
	l.Await(is(15, "lag_sum", "topic", s.name), testbed.Present(prefix+"finding", "topic", s.name, "level", "page", "cause", "stopped"))
	s.must(s.check(2, "partition 0 is 10 records behind", "--alert.lag.warn=5", "--alert.lag.page=10"))
}
