package consumergroups_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	benchTopics, benchPartitions, benchMembers = 200, 25, 2

	// serveVariable makes the test binary a fake broker with that many groups. It is a
	// process of its own, so that its CPU and memory are not counted.
	serveVariable = "LAGWATCH_BENCH_GROUPS"
)

func TestMain(m *testing.M) {
	if groups, err := strconv.Atoi(os.Getenv(serveVariable)); err == nil {
		if err := serveGroups(groups); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// BenchmarkRead measures one Source.Read, the log reader's 5,000 partitions included.
// Run it with -benchtime 5x: the figures are CPU time, and waiting for the fake costs none.
func BenchmarkRead(b *testing.B) {
	for _, groups := range []int{2_000, 40_000} {
		b.Run(fmt.Sprint(groups*benchPartitions), func(b *testing.B) {
			address, commitAll := startGroups(b, groups)
			source := kafka.New(kafka.Options{Servers: []string{address}}, kafka.Scope{Exhaustive: true}, nil)
			source.Add(consumergroups.New(source.Env()))
			defer source.Close()
			var last *lag.Reading
			read := func(b *testing.B) {
				r, err := source.Read(b.Context())
				if last = r; err != nil || len(r.Groups) != groups || r.Groups[0].TimesPending || r.Groups[0].Members != benchMembers {
					b.Fatal("an incomplete reading: ", err)
				}
			}
			read(b)
			for _, pace := range []struct {
				name    string
				between func()
			}{{"still", func() {}}, {"moving", commitAll}} {
				b.Run(pace.name, func(b *testing.B) {
					b.ReportAllocs()
					before := cpuTime()
					for b.Loop() {
						pace.between()
						read(b)
					}
					b.ReportMetric(float64((cpuTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
					var memory runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&memory)
					b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "live-MiB")
					runtime.KeepAlive(last)
				})
			}
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad first argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func startGroups(b *testing.B, groups int) (address string, commitAll func()) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), fmt.Sprint(serveVariable, "=", groups)), os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	lines := bufio.NewScanner(out)
	commitAll = func() {
		if _, err := fmt.Fprintln(in); err != nil || !lines.Scan() {
			b.Fatal("the fake broker has exited")
		}
	}
	commitAll()
	return lines.Text(), commitAll
}

// serveGroups moves every group on by one record for each line of input, and answers with its address.
func serveGroups(groups int) error {
	topics := make([]string, benchTopics)
	for i := range topics {
		topics[i] = fmt.Sprint("topic-", i)
	}
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(benchPartitions, topics...), kfake.SeedTopics(50, logs.OffsetsTopic))
	if err != nil {
		return err
	}
	defer fake.Close()
	names, topicOf := make([]string, groups), map[string]string{}
	for i := range names {
		names[i] = fmt.Sprint("group-", i)
		topicOf[names[i]] = topics[i%benchTopics]
	}
	var offset atomic.Int64
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		reply := request.ResponseKind()
		switch r := reply.(type) {
		case *kmsg.ListGroupsResponse:
			for _, name := range names {
				r.Groups = append(r.Groups, kmsg.ListGroupsResponseGroup{Group: name, ProtocolType: "consumer", GroupState: "Stable", GroupType: "classic"})
			}
		case *kmsg.OffsetFetchResponse:
			partitions := make([]kmsg.OffsetFetchResponseGroupTopicPartition, benchPartitions)
			for i := range partitions {
				partitions[i].Partition, partitions[i].Offset, partitions[i].Metadata = int32(i), offset.Load(), new("")
			}
			for _, g := range request.(*kmsg.OffsetFetchRequest).Groups {
				r.Groups = append(r.Groups, kmsg.OffsetFetchResponseGroup{Group: g.Group, Topics: []kmsg.OffsetFetchResponseGroupTopic{{Topic: topicOf[g.Group], Partitions: partitions}}})
			}
		case *kmsg.DescribeGroupsResponse:
			for _, name := range request.(*kmsg.DescribeGroupsRequest).Groups {
				r.Groups = append(r.Groups, stableGroup(name, topicOf[name]))
			}
		default:
			return nil, nil, false
		}
		return reply, nil, true
	})

	client, err := testbed.Connect(fake.ListenAddrs()[0], kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(fake.ListenAddrs()[0]) {
		value := (&kmsg.OffsetCommitValue{Version: 3, Offset: offset.Add(1), CommitTimestamp: time.Now().UnixMilli()}).AppendTo(nil)
		for i, name := range names {
			for p := range int32(benchPartitions) {
				key := kmsg.OffsetCommitKey{Version: 1, Group: name, Topic: topicOf[name], Partition: p}
				client.Kgo.Produce(context.Background(), &kgo.Record{Topic: logs.OffsetsTopic, Partition: int32(i * 50 / groups), Key: key.AppendTo(nil), Value: value}, nil)
			}
		}
		if err := client.Kgo.Flush(context.Background()); err != nil {
			return err
		}
	}
	return nil
}

func stableGroup(name, topic string) kmsg.DescribeGroupsResponseGroup {
	g := kmsg.DescribeGroupsResponseGroup{Group: name, State: "Stable", ProtocolType: "consumer", Protocol: "range"}
	all := make([]int32, benchPartitions)
	for i := range all {
		all[i] = int32(i)
	}
	for partitions := range slices.Chunk(all, benchPartitions/benchMembers+1) {
		metadata := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: partitions}}}
		g.Members = append(g.Members, kmsg.DescribeGroupsResponseGroupMember{
			MemberID: fmt.Sprintf("consumer-%s-%036d", name, partitions[0]), ClientID: "consumer-" + name, ClientHost: "/10.0.0.1",
			ProtocolMetadata: metadata.AppendTo(nil), MemberAssignment: assignment.AppendTo(nil),
		})
	}
	return g
}
