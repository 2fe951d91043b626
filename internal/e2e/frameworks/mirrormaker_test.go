package frameworks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	mirrorRecording = "testdata/connect/mm2-offsets.tsv"
	mirrorOffsets   = "mm2-offsets.east.internal"
	mirrorGroup     = "mirrormaker:west"
)

func serveWithMirror(t *testing.T, east, west string) *testbed.Lagwatch {
	return testbed.Serve(t, "--collect.granularity=partition", "--config.file="+tempFile(t, "lagwatch.yml", fmt.Sprintf(`
clusters:
  - name: east
    servers: %s
    mirrors: [{to: west}]
    expected_groups: [%q]
  - name: west
    servers: %s
`, east, mirrorGroup, west)))
}

func mirrorLag(lag float64) testbed.Want {
	return testbed.Is(lag, "kafka_consumergroup_lag_sum", "kafka_cluster", "east", "consumergroup", mirrorGroup, "topic", "payments")
}

// awaitChainAcross wants a reader of the copy to be as late as the mirror, which has stopped with a backlog.
func awaitChainAcross(lagwatch *testbed.Lagwatch, target *testbed.Stage) {
	target.Commit("reader", "east.payments", 0, 20)
	target.Commit("reader", "east.payments", 1, 10)
	lagwatch.Await(
		testbed.Is(1, "kafka_consumergroup_output_topic_info", "consumergroup", mirrorGroup, "topic", "east.payments", "to_cluster", "west"),
		testbed.Is(0, "kafka_consumergroup_lag_sum", "consumergroup", "reader"),
		testbed.AtLeast(1, "kafka_consumergroup_end_to_end_delay_seconds", "kafka_cluster", "west", "consumergroup", "reader"))
}

func stagePayments(stage *testbed.Stage) {
	stage.CreateTopic("payments", 2)
	stage.Write("payments", 0, 20)
	stage.Write("payments", 1, 10)
}

func countRecords(t *testing.T, stage *testbed.Stage, topic string) (records int64) {
	for _, end := range must1(stage.Admin.ListEndOffsets(t.Context(), topic))[topic] {
		records += end.Offset
	}
	return records
}

func TestRealMirrorMaker(t *testing.T) {
	skipUnlessHeavy(t)
	east, west := sharedKafka.Get(t), testbed.StartKafka(t, testbed.Options{})
	source, target := testbed.NewStage(t, east.Addr()), testbed.NewStage(t, west.Addr())
	stagePayments(source)
	properties := tempFile(t, "mm2.properties", `
clusters=east,west
east.bootstrap.servers=`+east.Addr()+`
west.bootstrap.servers=`+west.Addr()+`
east->west.enabled=true
east->west.topics=payments
west->east.emit.heartbeats.enabled=false
west.offset.flush.interval.ms=500
replication.factor=1
checkpoints.topic.replication.factor=1
heartbeats.topic.replication.factor=1
offset-syncs.topic.replication.factor=1
config.storage.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
`)
	mirror := startJava(t, classPath(t, "connect"), "org.apache.kafka.connect.mirror.MirrorMaker", properties)
	lagwatch := serveWithMirror(t, east.Addr(), west.Addr())
	mirror.await(func() error { return lagwatch.Scrape().Check(mirrorLag(0)) })
	if copied := countRecords(t, target, "east.payments"); copied != 30 {
		t.Errorf("lagwatch shows no lag, but %d of 30 records were copied", copied)
	}

	mirror.Kill()
	killed := time.Now()
	source.Write("payments", 0, 6)
	lagwatch.Await(mirrorLag(float64(countRecords(t, source, "payments")-countRecords(t, target, "east.payments"))), mirrorLag(6),
		testbed.Between(float64(killed.Add(-time.Minute).Unix()), float64(killed.Unix()+1),
			"kafka_consumergroup_newest_commit_timestamp_seconds", "consumergroup", mirrorGroup, "topic", "payments"))
	awaitChainAcross(lagwatch, target)

	consumer := must1(kgo.NewClient(kgo.SeedBrokers(west.Addr()), kgo.ConsumeTopics(mirrorOffsets)))
	defer consumer.Close()
	var entries []string
	for total := countRecords(t, target, mirrorOffsets); int64(len(entries)) < total; {
		for _, r := range consumer.PollFetches(t.Context()).Records() {
			entries = append(entries, fmt.Sprintf("%s\t%s\n", r.Key, r.Value))
		}
	}
	record(t, mirrorRecording, strings.Join(slices.Compact(entries), ""))
}

func TestRecordedMirrorMaker(t *testing.T) {
	t.Parallel()
	_, east := testbed.StartFake(t)
	westCluster, west := testbed.StartFake(t)
	source, target := testbed.NewStage(t, east), testbed.NewStage(t, west)
	stagePayments(source)
	source.Write("payments", 0, 6)
	source.Commit("bystander", "payments", 0, 1)

	lagwatch := serveWithMirror(t, east, west)
	unmeasured := []testbed.Want{
		testbed.Is(0, "lagwatch_feature_available", "kafka_cluster", "east", "feature", "mirrormaker_offsets"),
		testbed.Is(1, "lagwatch_unmeasured_groups", "kafka_cluster", "east", "reason", "error"),
		testbed.Absent("kafka_consumergroup_lag_sum", "consumergroup", mirrorGroup),
		testbed.Present("kafka_consumergroup_lag_sum", "consumergroup", "bystander"),
	}
	lagwatch.Await(unmeasured...)
	lagwatch.AwaitLog("offsets_topic")

	target.CreateTopic(mirrorOffsets, 3)
	for line := range strings.Lines(readFile(t, mirrorRecording)) {
		key, offset, _ := strings.Cut(strings.TrimSpace(line), "\t")
		target.Write(mirrorOffsets, int32(len(key)%3), 1, value(offset), func(r *kgo.Record) { r.Key = []byte(key) })
	}
	lagwatch.Await(mirrorLag(6), testbed.Is(20, "kafka_consumergroup_current_offset", "consumergroup", mirrorGroup, "topic", "payments", "partition", "0"),
		testbed.Present("kafka_consumergroup_info", "consumergroup", mirrorGroup, "type", "mirrormaker"))

	target.CreateTopic("east.payments", 2)
	target.Write("east.payments", 0, 20)
	target.Write("east.payments", 1, 10)
	awaitChainAcross(lagwatch, target)

	westCluster.Close()
	lagwatch.Await(unmeasured...)
}
