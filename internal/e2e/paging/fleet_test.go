package paging

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var teams = []string{"payments", "search", "shipping"}

const (
	groupsInATeam   = 10
	fleetPartitions = 3

	// Records a second.
	usualWrites = 2 // on each partition
	usualPace   = 30
)

// The last group of each team has longer thresholds, so it joins an incident late. Each number
// that is set has an alert of its own, so the loner has just one that pages.
const fleetConfig = `
overrides:
  - match: {group: '([a-z]+)-.*'}
    labels: {team: $1}
  - match: {group: '.*-9'}
    checkpoint: {warn: 30s, page: 60s}
    behind: {warn: 40s, page: 60s}
  - match: {group: '.*-loner'}
    lag_seconds: {warn: off, page: 40s}
    lag: {page: off}
    checkpoint: {page: off}
    behind: {page: off}
`

// fleet is thirty groups of three teams, and one more that a test may crash, all reading one topic.
// Two replicas of lagwatch watch them, and page through the example routes.
type fleet struct {
	*pager
	stage    *testbed.Stage
	topic    string
	loner    string
	crash    func() // ends the loner
	replicas []*testbed.Lagwatch

	writes, pace atomic.Int64
}

// startFleet creates the topic with these brokers for each partition.
func startFleet(t *testing.T, k *testbed.Kafka, topic string, brokers [fleetPartitions][]int32, speedup int, flags ...string) *fleet {
	f := &fleet{stage: testbed.NewStage(t, k.Addr()), topic: topic, loner: "search-" + topic + "-loner"}
	f.writes.Store(usualWrites)
	f.pace.Store(usualPace)
	f.createTopic(t, brokers)

	for _, team := range teams {
		for i := range groupsInATeam {
			f.startReader(t, fmt.Sprint(team, "-", topic, "-", i))
		}
	}
	f.crash = f.startReader(t, f.loner)

	// With acks=1, a partition under its minimum goes on taking records that nobody can read.
	writer := testbed.NewStage(t, k.Addr(), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	eachSecond(t, func(ctx context.Context) {
		for i := range fleetPartitions * f.writes.Load() {
			writer.Kgo.TryProduce(ctx, &kgo.Record{Topic: topic, Partition: int32(i % fleetPartitions)}, nil)
		}
	})

	flags = append(flags,
		"--config.file="+writeConfig(t, fleetConfig), "--group.filter=-"+topic+"-", "--topic.filter=^"+topic+"$",
		"--collect.granularity=auto", "--collect.interval=3s", "--collect.timeout=20s", "--alert.for=20s",
		"--alert.checkpoint.warn=15s", "--alert.checkpoint.page=40s", "--alert.behind.warn=20s", "--alert.behind.page=40s")
	for _, addr := range k.Addrs() {
		flags = append(flags, "--kafka.server="+addr)
	}
	f.replicas = []*testbed.Lagwatch{testbed.Serve(t, flags...), testbed.Serve(t, flags...)}
	f.pager = startPagerWith(t, stack.Options{Targets: []string{f.replicas[0].Addr, f.replicas[1].Addr}, Routes: "alertmanager-teams.yml", Speedup: speedup})
	awaitValue(t, f.Stack, 2, "count(lagwatch_watched_seconds >= 60)") // long enough to know the usual rates
	return f
}

func (f *fleet) createTopic(t *testing.T, brokers [fleetPartitions][]int32) {
	topic := kmsg.CreateTopicsRequestTopic{
		Topic: f.topic, NumPartitions: -1, ReplicationFactor: -1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "min.insync.replicas", Value: new(fmt.Sprint(min(2, len(brokers[0]))))}},
	}
	for partition, replicas := range brokers {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: replicas})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(t.Context(), f.stage.Kgo)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

// startReader runs a group's one member, which reads at the fleet's pace and commits each second.
func (f *fleet) startReader(t *testing.T, group string) (stop func()) {
	member := f.stage.Join(testbed.MemberOptions{Group: group, Topics: []string{f.topic}, Idle: true, Kgo: []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxPartitionBytes(1000), // so that it takes from the partitions in turn
		kgo.FetchMaxWait(2 * time.Second), kgo.HeartbeatInterval(3 * time.Second), kgo.MetadataMinAge(2 * time.Second),
		kgo.RetryBackoffFn(func(int) time.Duration { return time.Second }),
	}})
	stopReading := eachSecond(t, func(ctx context.Context) {
		polling, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		for left := int(f.pace.Load()); left > 0 && polling.Err() == nil; {
			left -= member.Kgo.PollRecords(polling, left).NumRecords()
		}
		_ = member.Kgo.CommitUncommittedOffsets(ctx) // some faults refuse it
	})
	return func() {
		stopReading()
		member.Close()
	}
}

// eachSecond calls step until stop is called or the test ends.
func eachSecond(t *testing.T, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			step(ctx)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func awaitReplicasInSync(t *testing.T, s *testbed.Stage) {
	t.Helper()
	testbed.Eventually(t, func() error {
		metadata, err := s.Admin.Metadata(t.Context())
		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				if p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
					err = errors.Join(err, fmt.Errorf("partition %d of %s has %v in sync", p.Partition, p.Topic, p.ISR))
				}
			}
		}
		return err
	})
}
