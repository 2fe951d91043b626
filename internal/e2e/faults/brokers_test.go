// Package faults breaks real brokers under a running lagwatch.
package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	prefix     = "kafka_consumergroup_"
	groups     = 12
	partitions = 6
)

func TestMain(m *testing.M) { testbed.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func count(want int, name string, labels ...string) testbed.Want {
	return func(m testbed.Metrics) error {
		if got := len(m.Select(name, labels...)); got != want {
			return fmt.Errorf("%s has %d series, want %d", name, got, want)
		}
		return nil
	}
}

func expecting(t *testing.T, group string) string {
	path := filepath.Join(t.TempDir(), "lagwatch.yml")
	must(t, os.WriteFile(path, []byte("expected_groups: ["+group+"]"), 0o600))
	return "--config.file=" + path
}

var allBack = []testbed.Want{
	testbed.Is(1, "lagwatch_up"), testbed.Is(3, "kafka_brokers"), testbed.Is(1, "lagwatch_group_listing_complete"),
	count(groups, prefix+"lag_sum"), count(groups*partitions, prefix+"last_commit_timestamp_seconds"), count(groups*partitions, prefix+"lag_seconds"),
}

func inSync(m testbed.Metrics) error {
	if n := m.Sum("kafka_topic_partition_under_replicated_partition"); n > 0 {
		return fmt.Errorf("%v partitions are under-replicated", n)
	}
	return nil
}

func TestThreeBrokers(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	t.Parallel()
	k := testbed.StartKafka(t, testbed.Options{Nodes: 3, Properties: map[string]string{"offsets.topic.num.partitions": "6"}})
	s := testbed.NewStage(t, strings.Join(k.Addrs(), ","))
	s.CreateTopic("t", partitions)
	written := time.Now().Add(-time.Hour).Truncate(time.Second)
	staging := time.Now()
	for p := range int32(partitions) {
		s.Write("t", p, 150, testbed.At(written))
		for g := range groups {
			s.Commit(fmt.Sprint("g", g), "t", p, 50)
		}
	}
	l := testbed.Serve(t, "--kafka.server="+strings.Join(k.Addrs(), ","), "--collect.interval=1s", "--collect.timeout=1s", expecting(t, "g0"))
	holdToTheTruth(t, l, written, staging, time.Now())
	recovered := func() {
		l.AwaitCycleAfter(time.Now())
		l.Await(append(allBack, inSync)...)
	}
	recovered()

	t.Log("Rolling restart")
	for _, node := range k.Nodes {
		node.Stop()
		l.AwaitCycleAfter(time.Now())
		must(t, node.Start(t.Context()))
		recovered()
	}

	t.Log("One broker hangs")
	k.Nodes[0].Suspend()
	l.AwaitCycleAfter(time.Now())
	l.Await(testbed.Is(1, "lagwatch_up"), testbed.Is(0, "lagwatch_group_listing_complete"), testbed.Between(0, 1, "lagwatch_collect_duration_seconds"),
		func(m testbed.Metrics) error {
			if n := len(m.Select(prefix + "lag")); n == 0 || n == groups*partitions {
				return fmt.Errorf("%d partitions have a lag; want those of the other brokers", n)
			}
			return nil
		})
	l.Await(testbed.Is(2, "kafka_brokers"), count(groups, prefix+"lag_sum"))
	k.Nodes[0].Resume()
	recovered()

	t.Log("One broker is killed")
	k.Nodes[1].Kill()
	l.Await(testbed.Is(2, "kafka_brokers"), count(groups, prefix+"lag_sum"))

	t.Log("Kafka is down")
	k.Nodes[0].Kill()
	k.Nodes[2].Kill()
	l.Await(testbed.Is(0, "lagwatch_up"), testbed.Absent(prefix+"lag"), testbed.Absent(prefix+"present"), testbed.Present("lagwatch_last_success_timestamp_seconds"))
	var starting errgroup.Group
	for _, node := range k.Nodes {
		starting.Go(func() error { return node.Start(t.Context()) })
	}
	must(t, starting.Wait())
	recovered()
}

// holdToTheTruth checks every sample of every cycle until the test ends.
func holdToTheTruth(t *testing.T, l *testbed.Lagwatch, written, commitsFrom, commitsTo time.Time) {
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	cycles, samples := map[float64]bool{}, 0
	watching.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			m, err := testbed.Scrape(ctx, l.URL+"/metrics")
			now, measured := m.Value("lagwatch_last_success_timestamp_seconds")
			if err != nil && ctx.Err() == nil {
				t.Errorf("scrape: %v", err)
			}
			if !measured || cycles[now] {
				continue
			}
			cycles[now] = true
			age := now - float64(written.Unix())
			for name, bounds := range map[string][2]float64{
				"lag": {100, 100}, "max_lag": {100, 100}, "lag_sum": {100 * partitions, 100 * partitions}, "current_offset": {50, 50},
				"replay_window_records": {100, 100}, "lag_seconds": {age - 0.01, age + 0.01}, "present": {1, 1}, "members": {0, 0},
				"lost_records": {0, 0}, "ahead_records": {0, 0}, "uncommitted_partitions": {0, 0}, "committed_records_total": {0, 0},
				"last_commit_timestamp_seconds": {float64(commitsFrom.Unix()), float64(commitsTo.Unix() + 1)},
				"checkpoint_overdue_seconds":    {0, now - float64(commitsFrom.Unix())},
			} {
				for _, sample := range m.Select(prefix + name) {
					if samples++; float64(sample.Value) < bounds[0] || float64(sample.Value) > bounds[1] {
						t.Errorf("%s: %v, want %v", name, sample, bounds)
					}
				}
			}
		}
	})
	t.Cleanup(func() {
		stop()
		watching.Wait()
		t.Logf("Held %d samples of %d cycles to the truth", samples, len(cycles))
	})
}
