// Package tiered runs lagwatch against Kafka's own LocalTieredStorage. The broker's
// log of remote reads is the oracle.
package tiered

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	prefix     = "kafka_consumergroup_"
	remoteRead = "Reading records from remote storage for topic partition"
	segments   = 20 // of one record each, stamped an hour apart; only the last stays local
	retention  = 100 * time.Hour
)

type scene struct {
	*testbed.Stage
	t       *testing.T
	kafka   *testbed.Kafka
	topic   string
	written time.Time // the first record's timestamp
}

func TestTieredStorage(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	for version, classifier := range map[testbed.Version]string{testbed.Kafka4: "test-fixtures", testbed.Kafka3: "test"} {
		t.Run(string(version), func(t *testing.T) {
			k := startKafka(t, version, classifier)
			for name, play := range map[string]func(*scene){"standing": standing, "no-budget": noBudget, "mixed": mixed, "replaying": replaying, "check": check} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					s := &scene{testbed.NewStage(t, k.Addr()), t, k, name, time.Now().Add(-segments * time.Hour).Truncate(time.Millisecond)}
					s.stage()
					play(s)
				})
			}
		})
	}
}

func standing(s *scene) {
	l := testbed.Serve(s.t, s.flags()...)
	headroom := time.Until(s.stamp(2).Add(retention)).Seconds()
	l.Await(s.ageOf(2), testbed.Is(0, prefix+"estimated_partitions"),
		testbed.Between(headroom-testbed.Patience.Seconds(), headroom, prefix+"retention_headroom_seconds"))
	reads := s.remoteReads() // more than one only if the broker timed out on the first
	if s.awaitCycles(l, 10); reads < 1 || reads > 3 || s.remoteReads() != reads {
		s.t.Errorf("%d remote reads, and then %d", reads, s.remoteReads())
	}
	s.t.Logf("%d remote reads", reads)
}

func noBudget(s *scene) {
	l := testbed.Serve(s.t, s.flags("--collect.remote-budget=0")...)
	l.Await(s.ageOf(segments-1), testbed.Is(1, prefix+"estimated_partitions"), testbed.Is(segments-2, prefix+"lag"),
		testbed.Absent(prefix+"retention_headroom_seconds")) // a later record's age would overstate it
	failures := s.awaitCycles(l, 1).Sum("lagwatch_errors_total")
	if m := s.awaitCycles(l, 10); s.remoteReads() != 0 || m.Sum("lagwatch_errors_total") != failures {
		s.t.Errorf("%d remote reads, and errors: %v", s.remoteReads(), m.Select("lagwatch_errors_total"))
	}
}

// mixed has a second partition, whose waiting record is local and new.
func mixed(s *scene) {
	if _, err := s.Admin.UpdatePartitions(s.t.Context(), 2, s.topic); err != nil {
		s.t.Fatal(err)
	}
	testbed.NewStage(s.t, s.kafka.Addr()).Write(s.topic, 1, 1)
	s.Commit(s.topic, s.topic, 1, 0)
	testbed.Serve(s.t, s.flags("--collect.remote-budget=0")...).Await(testbed.Is(1, prefix+"estimated_partitions"),
		testbed.Present(prefix+"lag_seconds", "partition", "1"), testbed.Present(prefix+"retention_headroom_threshold_seconds"),
		testbed.Absent(prefix+"retention_headroom_seconds"))
}

// replaying stops at each old record for a few cycles.
func replaying(s *scene) {
	l := testbed.Serve(s.t, s.flags("--collect.interval=100ms", "--collect.timeout=20s")...)
	for offset := int64(3); offset < segments-1; offset++ {
		s.Commit(s.topic, s.topic, 0, offset)
		s.awaitCycles(l, 3)
	}
	if reads := s.remoteReads(); reads != 5 {
		s.t.Errorf("%d remote reads", reads)
	}
}

func check(s *scene) {
	got := testbed.Run(s.t, append([]string{"check"}, s.flags()...)...)
	// More than one read only if the broker timed out on the first.
	if reads := s.remoteReads(); !strings.Contains(got.Stdout, "18h") || reads < 1 || reads > 3 {
		s.t.Errorf("%d remote reads: %+v", s.remoteReads(), got)
	}
}

func startKafka(t *testing.T, version testbed.Version, classifier string) *testbed.Kafka {
	if _, err := version.Jars(t.Context()); err != nil {
		t.Fatal(err)
	}
	plugin := t.TempDir()
	artifact := fmt.Sprintf("-Dartifact=org.apache.kafka:kafka-storage:%s:jar:%s", version, classifier)
	if out, err := exec.CommandContext(t.Context(), "mvn", "--batch-mode", "--quiet", "dependency:copy", artifact, "-DoutputDirectory="+plugin).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const level = "-Dorg.slf4j.simpleLogger.log.%s.RemoteLogReader=debug"
	return testbed.StartKafka(t, testbed.Options{
		Version:  version,
		JVMFlags: []string{fmt.Sprintf(level, "kafka.log.remote"), fmt.Sprintf(level, "org.apache.kafka.server.log.remote.storage")},
		Properties: map[string]string{
			"remote.log.storage.system.enable":                         "true",
			"remote.log.storage.manager.class.name":                    "org.apache.kafka.server.log.remote.storage.LocalTieredStorage",
			"remote.log.storage.manager.class.path":                    filepath.Join(plugin, "*"),
			"rsm.config.dir":                                           t.TempDir(),
			"remote.log.metadata.manager.listener.name":                "PLAINTEXT",
			"rlmm.config.remote.log.metadata.topic.replication.factor": "1",
			"rlmm.config.remote.log.metadata.topic.min.isr":            "1",
			"rlmm.config.remote.log.metadata.topic.num.partitions":     "1",
			"remote.log.manager.task.interval.ms":                      "500",
			"log.retention.check.interval.ms":                          "500",
		},
	})
}

// stage leaves the group's commit at offset 2, with every record but the last in remote storage only.
func (s *scene) stage() {
	s.CreateTopic(s.topic, 1, "remote.storage.enable=true", "segment.ms=1000", fmt.Sprint("retention.ms=", retention.Milliseconds()), "local.retention.ms=5400000")
	for offset := range segments {
		s.Write(s.topic, 0, 1, testbed.At(s.stamp(offset)))
	}
	s.Commit(s.topic, s.topic, 0, 2)
	testbed.Eventually(s.t, func() error {
		starts, err := s.Admin.ListLocalLogStartOffsets(s.t.Context(), s.topic)
		if start, _ := starts.Lookup(s.topic, 0); err != nil || start.Offset != segments-1 {
			return fmt.Errorf("the local log starts at %+v: %w", start, err)
		}
		return nil
	})
}

func (s *scene) stamp(offset int) time.Time { return s.written.Add(time.Duration(offset) * time.Hour) }

func (s *scene) flags(more ...string) []string {
	return append(more, "--kafka.server="+s.kafka.Addr(), "--group.filter=^"+s.topic+"$")
}

// ageOf wants the lag in seconds to be the age of the record at an offset.
func (s *scene) ageOf(offset int) testbed.Want {
	return func(m testbed.Metrics) error {
		age := m.Sum("lagwatch_last_success_timestamp_seconds") - float64(s.stamp(offset).UnixMilli())/1000
		return m.Check(testbed.Between(age-0.01, age+0.01, prefix+"lag_seconds"))
	}
}

func (s *scene) awaitCycles(l *testbed.Lagwatch, n int) (m testbed.Metrics) {
	for range n {
		m = l.AwaitCycleAfter(time.Now())
	}
	return m
}

func (s *scene) remoteReads() int {
	return len(regexp.MustCompile(remoteRead+`.*\b`+s.topic+`-0`).FindAllString(s.kafka.Nodes[0].Log(), -1))
}
