// Package cases holds situations that have tripped lag monitors, staged on real Kafka.
package cases

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
)

const prefix = "kafka_consumergroup_"

var (
	newest = []testbed.Version{testbed.Kafka4}

	clusters = func() map[testbed.Version]*testbed.Shared {
		shared := map[testbed.Version]*testbed.Shared{}
		for _, version := range testbed.Versions {
			shared[version] = testbed.Share(testbed.Options{Version: version, Properties: map[string]string{
				"log.cleaner.backoff.ms":                           "200",
				"log.retention.check.interval.ms":                  "86400000", // records stamped long ago must stay
				"log.initial.task.delay.ms":                        "86400000",
				"log.retention.hours":                              "87600",
				"share.coordinator.state.topic.replication.factor": "1",
				"share.coordinator.state.topic.min.isr":            "1",
			}})
		}
		return shared
	}()
)

func TestMain(m *testing.M) { testbed.Main(m) }

// scene is one test's corner of a shared broker. Its topic and its group are
// both called name, and lagwatch sees only names that start so.
type scene struct {
	*testbed.Stage
	t     *testing.T
	kafka *testbed.Kafka
	name  string
}

func on(t *testing.T, versions []testbed.Version, play func(*scene)) {
	t.Parallel()
	name := strings.ReplaceAll(t.Name(), "/", "-") + "-x"
	for _, version := range versions {
		t.Run(string(version), func(t *testing.T) {
			if version != testbed.Kafka4 {
				testbed.SkipUnlessHeavy(t)
			}
			t.Parallel()
			k := clusters[version].Get(t)
			play(&scene{testbed.NewStage(t, k.Addr()), t, k, name})
		})
	}
}

// backlog makes the topic with one partition, and commits for the group.
func (s *scene) backlog(records int, commit int64, configs ...string) {
	s.CreateTopic(s.name, 1, configs...)
	s.Write(s.name, 0, records)
	s.commit(commit)
}

func (s *scene) commit(offset int64) { s.Commit(s.name, s.name, 0, offset) }

func (s *scene) join(o testbed.MemberOptions) *testbed.Member {
	o.Group, o.Topics = s.name, []string{s.name}
	return s.Join(o)
}

func (s *scene) producer(opts ...kgo.Opt) *testbed.Stage {
	return testbed.NewStage(s.t, s.kafka.Addr(), opts...)
}

func (s *scene) flags(more ...string) []string {
	own := "^" + regexp.QuoteMeta(s.name)
	return append([]string{"--kafka.server=" + s.kafka.Addr(), "--group.filter=" + own, "--topic.filter=" + own}, more...)
}

func (s *scene) serve(args ...string) *testbed.Lagwatch {
	s.t.Helper()
	return testbed.Serve(s.t, s.flags(args...)...)
}

// firstCycle holds the first cycle of a new lagwatch to the wants.
func (s *scene) firstCycle(wants ...testbed.Want) {
	s.t.Helper()
	s.must(s.serve("--collect.interval=1h").Await(testbed.Is(1, "lagwatch_up")).Check(wants...))
}

// check holds `lagwatch check` to an exit code and to words in its table.
func (s *scene) check(code int, words string, args ...string) {
	s.t.Helper()
	got := testbed.Run(s.t, append([]string{"check"}, s.flags(args...)...)...)
	if got.Code != code || !strings.Contains(strings.Join(strings.Fields(got.Stdout), " "), words) {
		s.t.Errorf("check exited %d, want %d and %q:\n%s%s", got.Code, code, words, got.Stdout, got.Stderr)
	}
}

// override returns the flag for a config file with one override for all.
func (s *scene) override(settings string) string {
	path := filepath.Join(s.t.TempDir(), "lagwatch.yml")
	s.must(os.WriteFile(path, fmt.Appendf(nil, "overrides:\n  - {match: {topic: '.*'}, %s}\n", settings), 0o600))
	return "--config.file=" + path
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func is(value float64, gauge string, labels ...string) testbed.Want {
	return testbed.Is(value, prefix+gauge, labels...)
}

func atLeast(value float64, gauge string) testbed.Want { return testbed.AtLeast(value, prefix+gauge) }

func absent(gauge string, labels ...string) testbed.Want {
	return testbed.Absent(prefix+gauge, labels...)
}

// ageOf wants a gauge to be the age of a timestamp, as of the scrape's own cycle.
func ageOf(stamp time.Time, gauge string, labels ...string) testbed.Want {
	return func(m testbed.Metrics) error {
		now, _ := m.Value("lagwatch_last_success_timestamp_seconds")
		age := now - seconds(stamp)
		return testbed.Between(age-0.002, age+0.002, prefix+gauge, labels...)(m)
	}
}

// committedDuring runs commit and wants the last commit to lie within that run.
func committedDuring(commit func()) testbed.Want {
	before := time.Now()
	commit()
	return testbed.Between(seconds(before), seconds(time.Now()), prefix+"last_commit_timestamp_seconds")
}

func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func ago(d time.Duration) time.Time { return time.Now().Add(-d).Truncate(time.Millisecond) }

// inProcess returns a collector for tests that must see every cycle.
func (s *scene) inProcess() *collector.Collector {
	own := source.Filter{Include: regexp.MustCompile("^" + regexp.QuoteMeta(s.name))}
	source := kafka.New(kafka.Options{Servers: []string{s.kafka.Addr()}, FetchBudget: 1 << 20}, kafka.Scope{Groups: own, Topics: own}, nil)
	source.Add(consumergroups.New(source.Env()))
	s.t.Cleanup(source.Close)
	return collector.New(source, collector.Settings{Interval: testbed.Patience}, nil)
}
