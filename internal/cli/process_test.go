package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stageLag leaves the group billing 6 records behind.
func stageLag(t *testing.T, addr string) *testbed.Stage {
	t.Helper()
	s := testbed.NewStage(t, addr)
	s.CreateTopic("orders", 1)
	s.Write("orders", 0, 10)
	s.Commit("billing", "orders", 0, 4)
	return s
}

func TestGaugesStayFreshWhileAReloadHangs(t *testing.T) {
	_, addr := testbed.StartFake(t)
	s := stageLag(t, addr)
	file := filepath.Join(t.TempDir(), "lagwatch.yml")
	must(t, os.WriteFile(file, []byte("{}"), 0o600))
	l := testbed.Serve(t, "--kafka.server="+addr, "--config.file="+file)
	l.Await(testbed.Is(6, "kafka_consumergroup_lag"))

	// Reading a named pipe lasts until its writer closes it.
	must(t, os.Remove(file))
	must(t, syscall.Mkfifo(file, 0o600))
	l.Signal(syscall.SIGHUP)
	var pipe *os.File
	testbed.Eventually(t, func() (err error) {
		pipe, err = os.OpenFile(file, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails until lagwatch has opened it
		return err
	})
	s.Write("orders", 0, 1)
	l.Await(testbed.Is(7, "kafka_consumergroup_lag"))

	_, err := pipe.WriteString("overrides: [{lag: {warn: 3}}]")
	must(t, err)
	must(t, pipe.Close())
	l.Await(testbed.Is(3, "kafka_consumergroup_lag_threshold", "level", "warn"))
}

func TestServeOutlivesTheReaderOfItsLog(t *testing.T) {
	_, addr := testbed.StartFake(t)
	stageLag(t, addr)
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	defer writer.Close()
	listen := testbed.FreeAddr()
	// The flag that has no effect is logged before anything else.
	cmd := exec.Command(testbed.Binary(t), "--kafka.server="+addr, "--web.listen-address="+listen, "--topic.workers=1")
	cmd.Stderr = writer
	p, err := testbed.Launch(cmd)
	must(t, err)
	defer p.Kill()
	testbed.Eventually(t, func() error {
		m, err := testbed.Scrape(t.Context(), "http://"+listen+"/metrics")
		if err != nil && p.Running() {
			return err
		}
		if !p.Running() {
			t.Fatal("lagwatch has exited")
		}
		return m.Check(testbed.Is(6, "kafka_consumergroup_lag"))
	})
	if code := p.Stop(); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
}

func TestLargeClusterGetsOneHintAtFullDetail(t *testing.T) {
	_, addr := testbed.StartFake(t)
	s := testbed.NewStage(t, addr)
	const partitions = 500
	s.CreateTopic("wide", partitions)
	var offsets kadm.Offsets
	for p := range int32(partitions) {
		offsets.AddOffset("wide", p, 0, -1)
	}
	for group := range manyGroupPartitions / partitions {
		must(t, s.Admin.CommitAllOffsets(t.Context(), fmt.Sprint("group-", group), offsets))
	}
	for _, c := range []struct {
		flag          string
		hints, leader int
	}{
		{"--collect.granularity=partition", 1, partitions}, {"--group.exclude=^group-0$", 0, partitions},
		{"--collect.granularity=topic", 0, 0}, {"--collect.granularity=auto", 0, 0},
	} {
		l := testbed.Serve(t, "--kafka.server="+addr, c.flag)
		m := l.Await(testbed.AtLeast(3, "lagwatch_kafka_requests_total", "api", "ListGroups"), testbed.Is(partitions, "kafka_topic_partitions", "topic", "wide"))
		l.Stop()
		hints, leader := strings.Count(l.Log(), "--collect.granularity=auto"), len(m.Select("kafka_topic_partition_leader", "topic", "wide"))
		if hints != c.hints || leader != c.leader {
			t.Errorf("%s: %d hints and %d series of leaders, want %d and %d", c.flag, hints, leader, c.hints, c.leader)
		}
	}
}

func TestVersionComesFromTheBuildInformation(t *testing.T) {
	for moduleVersion, want := range map[string][2]string{
		"v1.2.3":                                   {"1.2.3", ""},
		"v0.0.0-20260102030405-0123456789ab":       {"0.0.0-20260102030405-0123456789ab", "0123456789ab"},
		"v0.0.0-20260102030405-0123456789ab+dirty": {"0.0.0-20260102030405-0123456789ab+dirty", ""},
	} {
		if number, revision := parseModuleVersion(moduleVersion); [2]string{number, revision} != want {
			t.Errorf("%s gives %q and %q, want %q", moduleVersion, number, revision, want)
		}
	}
	if r := testbed.Run(t, "--version"); !strings.HasPrefix(r.Stdout, "lagwatch, version ") || strings.Contains(r.Stdout, "version  (") {
		t.Errorf("--version prints %q", r.Stdout)
	}
}
