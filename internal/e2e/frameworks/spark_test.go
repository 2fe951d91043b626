package frameworks_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	sparkVersion   = "4.3.0" // as in testdata/spark/pom.xml
	sparkRecording = "testdata/spark/checkpoints"
	sparkGroup     = "spark:shop/billing"
)

// stageFirstBatch and the next two write what the query meets, in order.
func stageFirstBatch(stage *testbed.Stage) {
	stage.CreateTopic("orders", 2)
	stage.CreateTopic("refunds", 1)
	stage.Write("orders", 0, 10)
	stage.Write("orders", 1, 5)
	stage.Write("refunds", 0, 3)
	stage.DeleteBelow("refunds", 0, 1)
}

func stageSecondBatch(stage *testbed.Stage) {
	stage.Write("orders", 0, 7)
	stage.Write("refunds", 0, 2)
}

func stageThirdBatch(stage *testbed.Stage) { stage.Write("orders", 0, 4) }

func sparkWants(group, topic string, waiting, inFlight float64) testbed.Want {
	return func(m testbed.Metrics) error {
		return m.Check(
			testbed.Present("kafka_consumergroup_info", "consumergroup", group, "type", "spark"),
			testbed.Is(waiting, "kafka_consumergroup_lag_sum", "consumergroup", group, "topic", topic),
			testbed.Is(inFlight, "kafka_consumergroup_in_flight_records", "consumergroup", group, "topic", topic),
		)
	}
}

// shownWindow lists the records that lagwatch says a restart is handed, as query.py prints them.
func shownWindow(m testbed.Metrics, group string) (records []string) {
	for _, window := range m.Select("kafka_consumergroup_replay_window_records", "consumergroup", group) {
		topic, partition := string(window.Metric["topic"]), string(window.Metric["partition"])
		commit, _ := m.Value("kafka_consumergroup_current_offset", "consumergroup", group, "topic", topic, "partition", partition)
		for i := range int(window.Value) {
			records = append(records, fmt.Sprintf("%s/%s/%d", topic, partition, int(commit)+i))
		}
	}
	slices.Sort(records)
	return records
}

// startSpark runs query.py, and returns a function that kills it and its JVM.
func startSpark(t *testing.T, broker, checkpoint, folder string) (query *job, kill func()) {
	cmd := exec.Command(testbed.Python(t, "pyspark", sparkVersion), must1(filepath.Abs("testdata/spark/query.py")), broker, checkpoint, folder, classPath(t, "spark"))
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+cmd.Dir, "PYSPARK_PYTHON="+cmd.Path,
		"SPARK_HOME="+must1(filepath.Glob(filepath.Join(cmd.Path, "../../lib/*/site-packages/pyspark")))[0])
	query = startJob(t, cmd)
	jvm := must1(os.FindProcess(must1(strconv.Atoi(query.awaitLine("jvm ")))))
	kill = func() {
		_ = jvm.Kill() // it may be dead already
		query.Kill()
	}
	t.Cleanup(kill)
	return query, kill
}

func must1[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (j *job) awaitBatch(number int) []string {
	j.t.Helper()
	return slices.Sorted(strings.FieldsSeq(j.awaitLine(fmt.Sprintf("batch %d:", number))))
}

// recordCheckpoint keeps a copy without Hadoop's checksum files.
func recordCheckpoint(t *testing.T, checkpoint, name string) {
	if !*update {
		return
	}
	into := filepath.Join(sparkRecording, name)
	must(t, os.RemoveAll(into))
	must(t, os.CopyFS(into, os.DirFS(checkpoint)))
	must(t, filepath.WalkDir(into, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".crc") {
			return os.Remove(path)
		}
		return err
	}))
}

func TestRealSparkIsHandedTheWindowAfterAKill(t *testing.T) {
	skipUnlessHeavy(t)
	kafka := sharedKafka.Get(t)
	stage := testbed.NewStage(t, kafka.Addr())
	stageFirstBatch(stage)
	root, folder := t.TempDir(), t.TempDir()
	checkpoint := filepath.Join(root, "shop", "billing")
	lagwatch := testbed.Serve(t, "--kafka.server="+kafka.Addr(), "--spark.checkpoints="+root, "--collect.granularity=partition")

	query, kill := startSpark(t, kafka.Addr(), checkpoint, folder)
	first := query.awaitBatch(0)
	shown := lagwatch.Await(sparkWants(sparkGroup, "orders", 15, 15), sparkWants(sparkGroup, "refunds", 2, 2))
	if window := shownWindow(shown, sparkGroup); !slices.Equal(first, window) {
		t.Errorf("with no commit, Spark was handed %v, and lagwatch showed %v", first, window)
	}
	recordCheckpoint(t, checkpoint, "starting")

	stageSecondBatch(stage)
	query.proceed()
	second := query.awaitBatch(1)
	stageThirdBatch(stage)
	kill()
	shown = lagwatch.Await(sparkWants(sparkGroup, "orders", 11, 7), sparkWants(sparkGroup, "refunds", 2, 2))
	recordCheckpoint(t, checkpoint, "killed")

	query, _ = startSpark(t, kafka.Addr(), checkpoint, folder)
	repeated := query.awaitBatch(1)
	if inFlight := shown.Sum("kafka_consumergroup_in_flight_records", "consumergroup", sparkGroup); !slices.Equal(repeated, second) || len(repeated) != int(inFlight) {
		t.Errorf("Spark had begun %v and repeated %v, and lagwatch showed %v in flight", second, repeated, inFlight)
	}
	query.proceed()
	handed := slices.Sorted(slices.Values(append(repeated, query.awaitBatch(2)...)))
	if window := shownWindow(shown, sparkGroup); !slices.Equal(handed, window) {
		t.Errorf("after the kill, Spark was handed %v, and lagwatch showed %v", handed, window)
	}
	query.proceed()
	lagwatch.Await(sparkWants(sparkGroup, "orders", 0, 0), sparkWants(sparkGroup, "refunds", 0, 0))
}

// stageRecordedSpark returns a broker with the records that there were when the real query was killed.
func stageRecordedSpark(t *testing.T) string {
	_, broker := testbed.StartFake(t)
	stage := testbed.NewStage(t, broker)
	stageFirstBatch(stage)
	stageSecondBatch(stage)
	stageThirdBatch(stage)
	stage.Commit("bystander", "orders", 0, 1)
	return broker
}

func awaitRecordedSpark(lagwatch *testbed.Lagwatch) {
	lagwatch.Await(
		sparkWants("spark:killed", "orders", 11, 7), sparkWants("spark:killed", "refunds", 2, 2),
		sparkWants("spark:starting", "orders", 26, 15), sparkWants("spark:starting", "refunds", 4, 2),
		testbed.Present("kafka_consumergroup_newest_commit_timestamp_seconds", "consumergroup", "spark:killed", "topic", "orders"),
		testbed.Absent("kafka_consumergroup_newest_commit_timestamp_seconds", "consumergroup", "spark:starting"),
	)
}

func TestRecordedSpark(t *testing.T) {
	t.Parallel()
	broker := stageRecordedSpark(t)
	lagwatch := testbed.Serve(t, "--collect.granularity=partition", "--config.file="+tempFile(t, "lagwatch.yml", fmt.Sprintf(`
clusters:
  - servers: %s
    spark_checkpoints: %q
    expected_groups: ["spark:killed", "spark:gone"]
`, broker, must1(filepath.Abs(sparkRecording)))))
	awaitRecordedSpark(lagwatch)
	lagwatch.Await(testbed.Is(1, "kafka_consumergroup_present", "consumergroup", "spark:killed"),
		testbed.Is(0, "kafka_consumergroup_present", "consumergroup", "spark:gone"))

	check := func(root string, args ...string) testbed.Result {
		return testbed.Run(t, append([]string{"check", "--kafka.server=" + broker, "--spark.checkpoints=" + root}, args...)...)
	}
	if r := check(sparkRecording, "--group=spark:killed", "--alert.lag.warn=5", "--alert.lag.page=11"); r.Code != 2 {
		t.Errorf("check of a query that is 11 behind: %+v", r)
	}
	if r := check(filepath.Join(t.TempDir(), "unmounted")); r.Code != 3 || !strings.Contains(r.Stdout+r.Stderr, "unmounted") {
		t.Errorf("check of a root that does not exist: %+v", r)
	}
}

func TestSparkRootThatBecomesEmpty(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.CopyFS(filepath.Join(root, "killed"), os.DirFS(filepath.Join(sparkRecording, "killed"))))
	args := []string{"--kafka.server=" + stageRecordedSpark(t), "--spark.checkpoints=" + root}
	lagwatch := testbed.Serve(t, append(args, "--collect.granularity=partition")...)
	measured := sparkWants("spark:killed", "orders", 11, 7)
	lagwatch.Await(measured)

	away := filepath.Join(t.TempDir(), "killed")
	must(t, os.Rename(filepath.Join(root, "killed"), away))
	// The query, and whatever else the root may hold.
	lagwatch.Await(testbed.Is(2, "lagwatch_unmeasured_groups", "reason", "error"), testbed.Absent("kafka_consumergroup_lag_sum", "consumergroup", "spark:killed"))
	if r := testbed.Run(t, append([]string{"check"}, args...)...); r.Code != 3 || !strings.Contains(r.Stdout+r.Stderr, "holds no checkpoint") {
		t.Errorf("check of an empty root: %+v", r)
	}

	must(t, os.Rename(away, filepath.Join(root, "killed")))
	lagwatch.Await(measured, testbed.Is(0, "lagwatch_unmeasured_groups", "reason", "error"))
}
