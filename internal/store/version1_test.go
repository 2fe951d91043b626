package store

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

// The binary of 65b9208 wrote this file as it stopped, after watching ten groups on real Kafka. The scrape is part of its last.
const (
	releaseFile   = "testdata/release1.gz"
	releaseScrape = "testdata/release1.prom"
)

// readingOf is the cluster as the scrape shows it. Its records cannot be read, so only the file can date a wait.
func readingOf(m testbed.Metrics) *lag.Reading {
	r := &lag.Reading{Logs: map[string]*lag.Log{}}
	for _, s := range m["kafka_topic_partition_current_offset"] {
		topic, end := string(s.Metric["topic"]), int64(s.Value)
		if r.Logs[topic] == nil {
			r.Logs[topic] = &lag.Log{Partitions: make([]lag.LogPartition, len(m.Select("kafka_topic_partition_current_offset", "topic", topic)))}
		}
		p := lag.LogPartition{Start: int64(m.Sum("kafka_topic_partition_oldest_offset", "topic", topic)), Stable: end, End: end}
		if m.Sum("kafka_topic_open_transaction_seconds", "topic", topic) > 0 {
			p.Stable = p.Start
		}
		r.Logs[topic].Partitions[partitionOf(s)] = p
	}
	for _, s := range m["kafka_consumergroup_committed_records_total"] {
		group, topic := string(s.Metric["consumergroup"]), string(s.Metric["topic"])
		commits := slices.Repeat([]lag.Commit{{Offset: lag.NoCommit}}, len(r.Logs[topic].Partitions))
		for _, commit := range m.Select("kafka_consumergroup_current_offset", "consumergroup", group) {
			commits[partitionOf(commit)].Offset = int64(commit.Value)
		}
		members := int(m.Sum("kafka_consumergroup_members", "consumergroup", group))
		r.Groups = append(r.Groups, lag.GroupReading{Name: group, Members: members, Commits: map[string][]lag.Commit{topic: commits}})
	}
	return r
}

func partitionOf(s *model.Sample) int {
	partition, _ := strconv.Atoi(string(s.Metric["partition"]))
	return partition
}

func TestTheClocksOfTheReleaseRunOn(t *testing.T) {
	const downtime = time.Minute
	text, err := os.ReadFile(releaseScrape)
	must(t, err)
	old, err := testbed.ParseMetrics(bytes.NewReader(text))
	must(t, err)
	now := time.UnixMilli(int64(math.Round(1000 * old.Sum("lagwatch_last_success_timestamp_seconds")))).Add(downtime)
	c := collector.New(fixedSource{readingOf(old)}, collector.Settings{Now: func() time.Time { return now }}, slog.New(slog.DiscardHandler))
	_, lines := readFile(t, releaseFile)
	must(t, Into(c)(bytes.NewReader(lines)))

	s := c.Collect(t.Context())
	same := func(got float64, gauge string, labels ...string) {
		t.Helper()
		if want := old.Sum(gauge, labels...); math.Abs(got-want) > 0.001 {
			t.Errorf("%s %q is %v, and was %v", gauge, labels, got, want)
		}
	}
	atTheStop := func(clock time.Duration) float64 {
		if clock == 0 {
			return 0
		}
		return (clock - downtime).Seconds()
	}
	if len(s.Groups) != 10 {
		t.Fatalf("there are %d groups", len(s.Groups))
	}
	for _, g := range s.Groups {
		same(float64(g.Rebalances), "kafka_consumergroup_rebalances_total", "consumergroup", g.Name)
		same(float64(g.Topics[0].Committed), "kafka_consumergroup_committed_records_total", "consumergroup", g.Name)
		same(float64(g.Topics[0].Skipped), "kafka_consumergroup_skipped_records_total", "consumergroup", g.Name)
		for i, p := range g.Topics[0].Partitions {
			same(atTheStop(p.Overdue), "kafka_consumergroup_checkpoint_overdue_seconds", "consumergroup", g.Name, "partition", strconv.Itoa(i))
		}
	}
	for _, topic := range s.Topics {
		same(atTheStop(topic.OpenTransaction), "kafka_topic_open_transaction_seconds", "topic", topic.Name)
	}
}

// editFields hands edit each number, flag and text in some lines of JSON, with its path. The names of topics are left out of paths.
func editFields(t *testing.T, lines []byte, edit func(path string, value any) any) []byte {
	topicName := regexp.MustCompile(`^(\.group\.topics|\.readers)\.[^.]+`)
	var walk func(path string, value any) any
	walk = func(path string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				value[key] = walk(path+"."+key, field)
			}
		case []any:
			for i, item := range value {
				value[i] = walk(path, item)
			}
		default:
			return edit(topicName.ReplaceAllString(path, "$1"), value)
		}
		return value
	}
	var edited bytes.Buffer
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		var value any
		decoder.UseNumber()
		must(t, decoder.Decode(&value))
		must(t, json.NewEncoder(&edited).Encode(walk("", value)))
	}
	return edited.Bytes()
}

var leftInFormat1 = regexp.MustCompile(strings.Join([]string{
	`\.(waits\..*|usual_delay)$`,              // what it learnt
	`\.(course\..*|behind_since|trouble_at)$`, // the workings of its own verdicts
	`trend\.(write_mean|checkpoints\.written|partitions\.(commit|start|seen|moved_at|waits))$`, // what it has twice
}, "|"))

// A field is read if taking it out of the file changes what is loaded.
func TestTheFileOfTheReleaseOpensWhole(t *testing.T) {
	_, lines := readFile(t, releaseFile)
	savedAgain := func(lines []byte) (sorted []string) {
		var saved bytes.Buffer
		k := new(fakeKeeper)
		must(t, Into(k)(bytes.NewReader(lines)))
		must(t, From(k)(&saved))
		for line := range bytes.Lines(saved.Bytes()) {
			sorted = append(sorted, string(line))
		}
		slices.Sort(sorted)
		return sorted
	}
	whole, paths := savedAgain(lines), map[string]bool{}
	editFields(t, lines, func(path string, value any) any {
		paths[path] = true
		return value
	})
	for _, gone := range slices.Sorted(maps.Keys(paths)) {
		without := editFields(t, lines, func(path string, value any) any {
			if path == gone {
				return nil
			}
			return value
		})
		if read := !slices.Equal(savedAgain(without), whole); read == leftInFormat1.MatchString(gone) {
			t.Errorf("%s: read is %t", gone, read)
		}
	}
}
