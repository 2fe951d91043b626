package causes

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/docs"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// These run the commands that lagwatch prints with Kafka's own tools, and check all that they change.

var toolClasses = map[string]string{
	"kafka-consumer-groups.sh":  "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
	"kafka-console-consumer.sh": "org.apache.kafka.tools.consumer.ConsoleConsumer",
	"kafka-transactions.sh":     "org.apache.kafka.tools.TransactionsCommand",
	"kafka-configs.sh":          "org.apache.kafka.tools.ConfigCommand",
}

func heavy(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
}

// runTool has a real shell split the command, and gives the words to Kafka's tool.
func (s *scene) runTool(dir, command string) string {
	s.t.Helper()
	tool, _, _ := strings.Cut(command, " ")
	words, err := exec.Command("bash", "-c", tool+`() { printf '%s\0' "$@"; }; `+command).Output()
	if err != nil {
		s.t.Fatal(command, err)
	}
	args := strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")
	java, err := s.kafka.Version.Java(s.t.Context(), append([]string{toolClasses[tool]}, args...)...)
	if err != nil {
		s.t.Fatal(err)
	}
	java.Dir = dir
	out, err := java.CombinedOutput()
	if err != nil || strings.Contains(string(out), "Error: ") {
		s.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (s *scene) resetWithTool(target string) {
	s.t.Helper()
	s.runTool("", fmt.Sprintf("kafka-consumer-groups.sh --bootstrap-server %s --group %s --topic %s --reset-offsets %s --execute", s.kafka.Addr(), s.group, s.topic, target))
}

// restore follows the advice: it saves the file that it names, and runs its command.
func (s *scene) restore(l *testbed.Lagwatch, nextStep, command string) {
	s.t.Helper()
	status, file := s.get(l.URL + regexp.MustCompile(`/api/\S+`).FindString(nextStep))
	dir := s.t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "offsets.csv"), file, 0o600); err != nil || status != http.StatusOK {
		s.t.Fatalf("%v, status %d: %s", err, status, file)
	}
	s.runTool(dir, command)
}

func (s *scene) get(url string) (status int, body []byte) {
	s.t.Helper()
	reply, err := http.Get(url)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, err = io.ReadAll(reply.Body); err != nil {
		s.t.Fatal(err)
	}
	return reply.StatusCode, body
}

// commits asks the broker.
func (s *scene) commits() (offsets []int64) {
	s.t.Helper()
	fetched, err := s.Admin.FetchOffsets(s.t.Context(), s.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		s.t.Fatal(err)
	}
	for _, o := range fetched.Sorted() {
		offsets = append(offsets, o.At)
	}
	return offsets
}

func (s *scene) wantCommits(want ...int64) {
	s.t.Helper()
	if got := s.commits(); !slices.Equal(got, want) {
		s.t.Fatalf("the commits are %v, want %v", got, want)
	}
}

func (s *scene) committed(sum float64) testbed.Want {
	return testbed.Is(sum, prefix+"current_offset_sum", "consumergroup", s.group)
}

// ledger counts how often each record was processed.
type ledger struct {
	sync.Mutex
	times map[[2]int64]int
}

// upTo processes the records below an offset, and stands there.
func (l *ledger) upTo(offset int64) habits {
	return habits{fails: func(r *kgo.Record) bool {
		l.Lock()
		defer l.Unlock()
		if r.Offset < offset {
			l.times[[2]int64{int64(r.Partition), r.Offset}]++
		}
		return r.Offset >= offset
	}}
}

func TestResetToLatestIsUndoneFromTheFile(t *testing.T) {
	const partitions, each, read = 2, 20_100, 100
	s := newScene(t, partitions)
	s.Write(s.topic, 0, each)
	s.Write(s.topic, 1, each)
	processed := ledger{times: map[[2]int64]int{}}
	flags := []string{"--collect.granularity=auto", "--state.file=" + filepath.Join(t.TempDir(), "state")}
	l := s.serve(flags...)
	first := s.consume(s.group, processed.upTo(read))
	l.Await(testbed.Is(40_000, prefix+"lag_sum", "consumergroup", s.group))
	first.stop()

	s.resetWithTool("--to-latest")
	skipped := testbed.Is(40_000, prefix+"finding", "consumergroup", s.group, "signal", "offsets_reset", "level", "warn", "cause", "skipped_records")
	l.Await(skipped)
	l.Stop()
	l = s.serve(flags...)
	l.Await(skipped)
	advice := s.awaitTopic(l, alerts.CauseSkippedRecords, "40,000 records skipped, of which 40,000 can still be read. Before, partition 0 was at 100 and 1 was at 100")
	if _, page := s.get(l.URL + "/group?group=" + s.group); !strings.Contains(string(page), "Partition 1: <b>100</b>") {
		t.Errorf("the page lacks the offsets from before:\n%s", page)
	}

	s.restore(l, advice.NextStep, advice.Command)
	s.wantCommits(read, read)
	l.Await(testbed.Is(40_000, prefix+"lag_sum", "consumergroup", s.group), testbed.Absent(prefix+"finding", "signal", "offsets_reset"))
	if status, body := s.get(l.URL + "/api/v1/offsets.csv?group=" + s.group); status != http.StatusNotFound {
		t.Errorf("after the reset was undone: %d, %s", status, body)
	}

	last := s.consume(s.group, processed.upTo(each))
	l.Await(testbed.Is(0, prefix+"lag_sum", "consumergroup", s.group), testbed.Absent(prefix+"finding"))
	last.stop()
	for record, times := range processed.times {
		if times != 1 {
			t.Fatalf("record %v was processed %d times", record, times)
		}
	}
	if len(processed.times) != partitions*each {
		t.Errorf("%d of %d records were processed", len(processed.times), partitions*each)
	}
}

func TestResetAndRestartBetweenTwoLooks(t *testing.T) {
	s := newScene(t, 1)
	s.Write(s.topic, 0, 100)
	options := testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}, Commit: true}
	before := s.Join(options)
	l := s.serve()
	l.Await(s.committed(100), testbed.Present(prefix+"last_commit_timestamp_seconds"))

	l.Suspend()
	s.Write(s.topic, 0, 50)
	s.AwaitConsumed(before, 150)
	before.Close()
	s.Write(s.topic, 0, 1000)
	s.Commit(s.group, s.topic, 0, 1150)
	s.Write(s.topic, 0, 30)
	s.AwaitConsumed(s.Join(options), 30)
	l.Resume()
	s.awaitTopic(l, alerts.CauseSkippedRecords, "1,000 records skipped.* partition 0 was at 150")
}

func TestRewindIsReplayingAndCanBeUndone(t *testing.T) {
	s := newScene(t, 2)
	s.Write(s.topic, 0, 25_000)
	s.Write(s.topic, 1, 25_000)
	l := s.serve(append(quickCheckpoint, "--collect.granularity=topic")...)
	first := s.consume(s.group, habits{})
	l.Await(s.committed(50_000))
	first.stop()

	s.resetWithTool("--to-offset 500")
	l.Await(s.committed(1000))
	inTurn := s.consume(s.group, habits{perSecond: 100, fails: func(r *kgo.Record) bool { return r.Partition == 1 }})
	l.Await(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseReplaying))
	advice := s.awaitTopic(l, alerts.CauseReplaying, `49,000 records will be processed again: 4\d,\d+ to go, and at \d+/s that takes`)
	inTurn.stop()
	s.restore(l, advice.NextStep, advice.Command)
	s.wantCommits(25_000, 25_000)
	l.Await(s.committed(50_000), testbed.Absent(prefix+"finding", "signal", "offsets_reset"))
}

// overtaken has 1,000 records, a commit of 20, a log that starts at 60, and no members.
func overtaken(t *testing.T) (*scene, *testbed.Lagwatch) {
	s := newScene(t, 1)
	s.Write(s.topic, 0, 1000)
	s.Join(testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}, Idle: true}).Close()
	s.Commit(s.group, s.topic, 0, 20)
	s.DeleteBelow(s.topic, 0, 60)
	l := s.serve(quickCheckpoint...)
	l.Await(s.finding(alerts.RecordsLost, alerts.Page, alerts.CauseStopped))
	return s, l
}

func (s *scene) javaConsumer(offsetReset string) *testbed.Process {
	return s.kafka.ConsoleConsumer(s.t, "--topic", s.topic, "--group", s.group,
		"--command-property", "auto.offset.reset="+offsetReset, "--command-property", "auto.commit.interval.ms=200")
}

func TestJavaConsumerThatStartsAtLatestSkipsWhatIsLeft(t *testing.T) {
	s, l := overtaken(t)
	consumer := s.javaConsumer("latest")
	l.Await(testbed.Is(980, prefix+"finding", "signal", "offsets_reset", "level", "page"))
	s.awaitTopic(l, alerts.CauseSkippedRecords, "980 records skipped, of which 940 can still be read")
	if strings.Contains(consumer.Log(), "record ") {
		t.Error("it did read:", consumer.Tail())
	}
}

func TestJavaConsumerThatStartsAtEarliestSkipsNoMore(t *testing.T) {
	heavy(t)
	s, l := overtaken(t)
	s.javaConsumer("earliest")
	if err := l.Await(s.committed(1000)).Check(testbed.Absent(prefix+"finding", "signal", "offsets_reset")); err != nil {
		t.Error(err)
	}
}

func TestPrintedCommandKeepsTheOldestRecord(t *testing.T) {
	s, l := overtaken(t)
	s.runTool("", s.awaitTopic(l, alerts.CauseStopped, "oldest record").Command)
	s.wantCommits(60)
	m := s.Join(testbed.MemberOptions{Group: s.group, Topics: []string{s.topic}, Commit: true, Kgo: []kgo.Opt{kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd())}})
	s.AwaitConsumed(m, 940)
	l.Await(s.committed(1000), testbed.Absent(prefix+"finding", "signal", "offsets_reset"))
}

func TestJobsThatJumpAreNotReset(t *testing.T) {
	s := newScene(t, 1)
	l := s.serve()
	join := func(group string, options ...kgo.Opt) *testbed.Member {
		return s.Join(testbed.MemberOptions{Group: group, Topics: []string{s.topic}, CommitOnClose: true, Kgo: options})
	}
	var end int64
	for _, records := range []int{20, 1000, 40_000} {
		s.Write(s.topic, 0, records)
		end += int64(records)
		l.AwaitCycleAfter(time.Now())

		batch := join(s.group)
		s.AwaitConsumed(batch, records)
		batch.Close()

		seeker := s.Join(testbed.MemberOptions{Group: s.twin, Topics: []string{s.topic}, Idle: true})
		if err := seeker.Kgo.CommitRecords(t.Context(), &kgo.Record{Topic: s.topic, Offset: end - 1, LeaderEpoch: -1}); err != nil {
			t.Fatal(err)
		}
		seeker.Close()

		s.Commit(s.topic+"-flink", s.topic, 0, end)
		m := l.AwaitCycleAfter(time.Now())
		if err := m.Check(testbed.Absent(prefix + "finding")); err != nil || m.Sum(prefix+"current_offset") != float64(3*end) {
			t.Fatal(err, m.Select(prefix+"current_offset"))
		}
	}
}

func TestCrashOnOneRecord(t *testing.T) {
	s := newScene(t, 2)
	s.produce(20, 20)
	l := s.serve(quickCheckpoint...)
	for l.Scrape().Check(s.finding(alerts.CheckpointOverdue, alerts.Page, alerts.CauseCrashLoop)) != nil {
		c := s.consume(s.group, habits{fails: func(r *kgo.Record) bool { return r.Partition == 1 && r.Offset == 7 }})
		testbed.Eventually(t, func() error {
			if c.processed.Load() == 0 {
				return io.ErrNoProgress
			}
			return nil
		})
		l.AwaitCycleAfter(time.Now())
		c.stop()
		if l.AwaitCycleAfter(time.Now()).Sum(prefix+"checkpoint_overdue_seconds") > testbed.Patience.Seconds() {
			t.Fatal("no crash loop was named")
		}
	}
	command, before := s.awaitTopic(l, alerts.CauseCrashLoop, "offset 7 of partition 1.*keep the group stopped").Command, s.commits()
	s.runTool("", command)
	s.wantCommits(before[0], 8)
}

func TestRunbookCommands(t *testing.T) {
	heavy(t)
	s := newScene(t, 1)
	s.Write(s.topic, 0, 10)
	s.Commit(s.group, s.topic, 0, 7)
	s.Begin().Write(s.topic, 0, 1)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "offsets.csv"), []byte(s.topic+",0,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("HOST:PORT", s.kafka.Addr(), "GROUP", s.group, "TOPIC", s.topic, "PARTITION", "0", "OFFSET", "4", "START", "10", "MILLISECONDS", "86400000")
	commands := regexp.MustCompile(`(?m)^kafka-.*`).FindAllString(docs.Runbook, -1)
	run := func(word, prints string, commits ...int64) {
		i := slices.IndexFunc(commands, func(c string) bool { return strings.Contains(c, word) })
		if out := s.runTool(dir, fill.Replace(commands[i])); !regexp.MustCompile("(?m)" + prints).MatchString(out) {
			t.Errorf("%s printed:\n%s", commands[i], out)
		}
		s.wantCommits(commits...)
		commands = slices.Delete(commands, i, i+1)
	}
	run("--export", "^"+s.topic+",0,7$", 7)
	run("--max-messages", "^record 4\nProcessed a total of 1 ", 7)
	run("--from-file", `\s0\s+4\s`, 4)
	run("retention.ms", "Completed updating", 4)
	run("find-hanging", `StartOffset.*\n\z`, 4) // its producer is alive, so it is not listed
	run("abort", "", 4)
	testbed.Eventually(t, func() error {
		if stable, err := s.Admin.ListCommittedOffsets(t.Context(), s.topic); err != nil || stable[s.topic][0].Offset != 12 {
			return fmt.Errorf("the stable offset is not past the record and its marker: %v, %w", stable, err)
		}
		return nil
	})
	if run("--delete", "was successful"); len(commands) > 0 {
		t.Error("never run:", commands)
	}
}
