// Package groups holds what lagwatch reads about consumer, share and Streams groups against
// a real broker and Kafka's own tools. The real Streams app, and the longer runs of paced consumers, need LAGWATCH_HEAVY=1.
package groups

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/sharegroups"
)

const (
	prefix   = "kafka_consumergroup_"
	password = "secret"
)

// impatient are the flags that make a stall page within seconds.
var impatient = []string{"--alert.checkpoint.warn=1s", "--alert.checkpoint.page=2s"}

var broker = testbed.Share(testbed.Options{Proxied: true, MoreProxies: 1, Listeners: map[string]string{"LOGIN": "SASL_PLAINTEXT"}, Properties: func() map[string]string {
	p := map[string]string{
		"authorizer.class.name":   "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":             "User:ANONYMOUS",
		"sasl.enabled.mechanisms": "PLAIN",
		"listener.name.login.plain.sasl.jaas.config": fmt.Sprintf(
			`org.apache.kafka.common.security.plain.PlainLoginModule required user_lister=%[1]q user_partial=%[1]q user_outsider=%[1]q user_blind=%[1]q user_forgetful=%[1]q;`, password),

		"group.streams.initial.rebalance.delay.ms":  "0",
		"group.streams.task.offset.interval.ms":     "500",
		"group.streams.min.task.offset.interval.ms": "500",
	}
	for _, protocol := range []string{"share", "streams"} {
		p["group."+protocol+".heartbeat.interval.ms"] = "500"
		p["group."+protocol+".min.heartbeat.interval.ms"] = "500"
		p["group."+protocol+".assignment.interval.ms"] = "0"
	}
	return p
}()})

func TestMain(m *testing.M) { testbed.Main(m) }

// scene is one test's corner of the broker. Its topic and its group are both
// called name, and lagwatch sees only names that start so.
type scene struct {
	*testbed.Stage
	t     *testing.T
	kafka *testbed.Kafka
	name  string
}

func newScene(t *testing.T, name string, partitions int32) *scene {
	t.Parallel()
	k := broker.Get(t)
	s := &scene{testbed.NewStage(t, k.Addr()), t, k, name}
	s.CreateTopic(name, partitions)
	return s
}

func skipUnlessHeavy(t *testing.T, why string) {
	if !testbed.Heavy() {
		t.Skip(why + "; use make frameworks")
	}
}

// repeat calls step until the test ends, or until the returned function is called.
func (s *scene) repeat(step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			step(ctx)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// flags starts from the plain listener, unless more names a server.
func (s *scene) flags(more ...string) []string {
	if !slices.ContainsFunc(more, func(flag string) bool { return strings.HasPrefix(flag, "--kafka.server=") }) {
		more = append(slices.Clip(more), "--kafka.server="+s.kafka.Addr())
	}
	return append([]string{"--group.filter=^" + s.name, "--topic.filter=^" + s.name}, more...)
}

func (s *scene) serve(flags ...string) *testbed.Lagwatch {
	s.t.Helper()
	return testbed.Serve(s.t, s.flags(flags...)...)
}

func (s *scene) check(code int, words string, flags ...string) error {
	got := testbed.Run(s.t, append([]string{"check"}, s.flags(flags...)...)...)
	if got.Code != code || !strings.Contains(strings.Join(strings.Fields(got.Stdout+got.Stderr), " "), words) {
		return fmt.Errorf("check exited %d, want %d and %q:\n%s%s", got.Code, code, words, got.Stdout, got.Stderr)
	}
	return nil
}

// expecting returns the flag for a config file that expects the groups.
func (s *scene) expecting(groups ...string) string {
	return s.config(fmt.Sprintf("expected_groups: [%s]\n", strings.Join(groups, ", ")))
}

// config returns the flag for a config file with the text.
func (s *scene) config(text string) string {
	path := filepath.Join(s.t.TempDir(), "lagwatch.yml")
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return "--config.file=" + path
}

// awaitReading reads the cluster until the scene's group passes the check.
func (s *scene) awaitReading(check func(*lag.GroupReading) error) {
	s.t.Helper()
	own := source.Filter{Include: regexp.MustCompile("^" + s.name)}
	source := kafka.New(kafka.Options{Servers: []string{s.kafka.Addr()}}, kafka.Scope{Groups: own, Topics: own, Exhaustive: true}, nil)
	source.Add(consumergroups.New(source.Env()))
	source.Add(sharegroups.New(source.Env()))
	defer source.Close()
	testbed.Eventually(s.t, func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
		defer cancel()
		r, err := source.Read(ctx)
		if err != nil {
			return err
		}
		if len(r.Groups) != 1 || r.Groups[0].Err != nil {
			return fmt.Errorf("the groups are %+v", r.Groups)
		}
		return check(&r.Groups[0])
	})
}

// tool runs one of Kafka's tools with --describe on the scene's group, and returns
// the given columns of each row, joined by spaces and sorted.
func (s *scene) tool(class string, args []string, columns ...string) []string {
	s.t.Helper()
	table, err := s.kafka.RunJava(s.t.Context(), slices.Concat([]string{"org.apache.kafka.tools." + class,
		"--bootstrap-server", s.kafka.Addr(), "--timeout", fmt.Sprint(testbed.Patience.Milliseconds()), "--describe", "--group", s.name}, args)...)
	s.must(err)
	s.t.Log(table)
	var header, rows []string
	for line := range strings.Lines(table) {
		switch cells := strings.Fields(line); {
		case len(cells) == 0:
		case cells[0] == "GROUP":
			header = cells
		case cells[0] == s.name:
			var row []string
			for _, column := range columns {
				row = append(row, cells[slices.Index(header, column)])
			}
			rows = append(rows, strings.Join(row, " "))
		}
	}
	slices.Sort(rows)
	return rows
}

// cell writes a number as Kafka's tools do.
func cell(n int64) string {
	if n < 0 {
		return "-"
	}
	return fmt.Sprint(n)
}

func sameRows(tool, ours []string) error {
	slices.Sort(ours)
	if diff := cmp.Diff(tool, ours); diff != "" || len(tool) == 0 {
		return fmt.Errorf("Kafka's tool (-) and lagwatch (+) differ, or have no rows:\n%s", diff)
	}
	return nil
}

func is(value float64, gauge string, labels ...string) testbed.Want {
	return testbed.Is(value, prefix+gauge, labels...)
}

func absent(gauge string, labels ...string) testbed.Want {
	return testbed.Absent(prefix+gauge, labels...)
}
