package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var patient = collector.Settings{Interval: testbed.Patience, Policy: alerts.Policy{Expected: []string{"g"}}}

// setup is what a test may vary about its source.
type setup struct {
	kafka.Scope
	Security    secure.Settings
	FetchBudget int64
}

func watch(t *testing.T, address string, s setup) (*kafka.Source, *collector.Collector) {
	source := kafka.New(kafka.Options{Servers: []string{address}, Security: s.Security, FetchBudget: s.FetchBudget}, s.Scope, nil)
	source.Add(consumergroups.New(source.Env()))
	t.Cleanup(source.Close)
	settings := patient
	settings.Now = testbed.Clock(time.Now()) // the brokers stamp records and commits with the real time
	return source, collector.New(source, settings, nil)
}

// stageLag leaves group g 6 behind on topic t.
func stageLag(t *testing.T, address string) *testbed.Stage {
	s := testbed.NewStage(t, address)
	s.CreateTopic("t", 1)
	s.Write("t", 0, 10)
	s.Commit("g", "t", 0, 4)
	return s
}

func lagIsSix(s *collector.Snapshot) error {
	if s.Err != nil || len(s.Groups) != 1 || len(s.Groups[0].Topics) != 1 || s.Groups[0].Topics[0].Partitions[0].Lag != 6 {
		return fmt.Errorf("got %+v", s)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func controlListings(fake *kfake.Cluster, change func(*kmsg.ListGroupsResponse)) {
	fake.ControlKey(int16(kmsg.ListGroups), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		reply := request.ResponseKind().(*kmsg.ListGroupsResponse)
		change(reply)
		return reply, nil, true
	})
}

func TestEveryBrokerListsOneGroup(t *testing.T) {
	fake, address := testbed.StartFake(t, kfake.NumBrokers(3))
	stageLag(t, address)
	controlListings(fake, func(reply *kmsg.ListGroupsResponse) {
		reply.Groups = []kmsg.ListGroupsResponseGroup{{Group: "g", GroupState: "Empty"}}
	})
	_, c := watch(t, address, setup{})
	snapshot := c.Collect(t.Context())
	if must(t, lagIsSix(snapshot)); len(snapshot.Unmeasured) > 0 {
		t.Errorf("also left out: %v", snapshot.Unmeasured)
	}
}

func TestListingThatFailsOrOmitsDeletesNothing(t *testing.T) {
	for _, code := range []int16{0, kerr.CoordinatorLoadInProgress.Code} {
		fake, address := testbed.StartFake(t)
		stageLag(t, address)
		_, c := watch(t, address, setup{})
		must(t, lagIsSix(c.Collect(t.Context())))
		controlListings(fake, func(reply *kmsg.ListGroupsResponse) { reply.ErrorCode = code })
		snapshot := c.Collect(t.Context())
		if must(t, lagIsSix(snapshot)); (snapshot.ListingError != nil) != (code != 0) || !snapshot.Present["g"] {
			t.Errorf("code %d: listing error %v, present %v", code, snapshot.ListingError, snapshot.Present)
		}
	}
}

func TestRequestsOnlyReadAndDoNotGrow(t *testing.T) {
	_, proxy := testbed.StartProxiedFake(t)
	s := stageLag(t, proxy.Addr())
	s.CreateTopic("wide", 40)
	for i := range 100 {
		s.Commit(fmt.Sprint("many", i), "wide", int32(i%40), 0)
		s.Commit(fmt.Sprint("many", i), "t", 0, int64(i%10))
	}
	s.Close()
	_, c := watch(t, proxy.Addr(), setup{FetchBudget: 1 << 20})

	for _, want := range []string{
		"map[Fetch:1 ListOffsets:3 Metadata:1 OffsetFetch:1 ListGroups:1 ApiVersions:4 DescribeConfigs:1]",
		"map[ListOffsets:3 Metadata:1 OffsetFetch:1 ListGroups:1]",
	} {
		proxy.ResetTraffic()
		c.Collect(t.Context())
		got, requests := "map[", proxy.Traffic().Requests
		for key := range kmsg.Key(kmsg.MaxKey) {
			if requests[key] > 0 {
				got += fmt.Sprintf("%s:%d ", key.Name(), requests[key])
			}
		}
		if got = got[:len(got)-1] + "]"; got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestFiltersApplyBeforeRequests(t *testing.T) {
	fake, address := testbed.StartFake(t)
	s := stageLag(t, address)
	s.CreateTopic("secret", 1)
	s.Write("secret", 0, 1)
	s.Commit("g", "secret", 0, 0)
	s.Commit("secret", "t", 0, 0)
	secret := regexp.MustCompile("secret")
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if secret.Match(request.AppendTo(nil)) {
			t.Errorf("%T names what is filtered out", request)
		}
		return nil, nil, false
	})
	s.Close()
	_, c := watch(t, address, setup{Scope: kafka.Scope{Groups: source.Filter{Include: regexp.MustCompile("^g")}, Topics: source.Filter{Exclude: secret}}, FetchBudget: 1 << 20})
	must(t, lagIsSix(c.Collect(t.Context())))
}

func TestBudgetHoldsAndStandingCommitsGoFirst(t *testing.T) {
	const partitions, batchBytes, budget = 30, 5000, 32 << 10
	_, proxy := testbed.StartProxiedFake(t)
	s := testbed.NewStage(t, proxy.Addr(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	s.CreateTopic("t", partitions)
	for p := range int32(partitions) {
		s.Write("t", p, 100, func(r *kgo.Record) { r.Value = make([]byte, batchBytes/100) })
	}
	s.Commit("standing", "t", 0, 99)
	_, c := watch(t, proxy.Addr(), setup{FetchBudget: budget, Scope: kafka.Scope{Groups: source.Exactly("standing", "moving")}})

	for cycle := range int64(40) {
		for p := range int32(partitions) {
			s.Commit("moving", "t", p, cycle)
		}
		proxy.ResetTraffic()
		groups := c.Collect(t.Context()).Groups
		if spent := proxy.Traffic().ReplyBytesByKey[kmsg.Fetch]; spent > budget+2*batchBytes || groups[0].Topics[0].Estimated == 0 {
			t.Fatalf("cycle %d fetched %d bytes, and estimated %d partitions", cycle, spent, groups[0].Topics[0].Estimated)
		}
		if !groups[1].Topics[0].Partitions[0].Estimated {
			return
		}
	}
	t.Error("the standing commit was never read")
}

func TestFirstCycleLeavesMostRecordsToTheNext(t *testing.T) {
	const partitions = 12
	_, address := testbed.StartFake(t)
	s := testbed.NewStage(t, address, kgo.ProducerBatchCompression(kgo.NoCompression()))
	s.CreateTopic("t", partitions)
	for p := range int32(partitions) {
		s.Write("t", p, 1, func(r *kgo.Record) { r.Value = make([]byte, records.MaxFetchBytes/4) })
		s.Commit("g", "t", p, 0)
	}
	_, c := watch(t, address, setup{FetchBudget: 8 * records.MaxFetchBytes})

	first := c.Collect(t.Context()).Groups[0].Topics[0]
	if first.LagSum != partitions || first.Estimated < partitions/2 {
		t.Errorf("the first cycle has a lag of %d, and estimated %d partitions", first.LagSum, first.Estimated)
	}
	if second := c.Collect(t.Context()).Groups[0].Topics[0]; second.Estimated != 0 {
		t.Errorf("the second cycle estimated %d partitions", second.Estimated)
	}
}

func TestOffsetThatGivesNothingIsNotAskedForEachCycle(t *testing.T) {
	fake, proxy := testbed.StartProxiedFake(t)
	stageLag(t, proxy.Addr())
	fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		reply := request.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{Topic: "t", Partitions: []kmsg.FetchResponseTopicPartition{{RecordBatches: []byte{}}}}}
		return reply, nil, true
	})
	_, c := watch(t, proxy.Addr(), setup{FetchBudget: 1 << 20})
	for range 3 {
		if p := c.Collect(t.Context()).Groups[0].Topics[0].Partitions[0]; !p.Estimated || p.Window != 6 {
			t.Errorf("got %+v", p)
		}
	}
	if fetches := proxy.Traffic().Requests[kmsg.Fetch]; fetches != 1 {
		t.Errorf("%d fetches", fetches)
	}
}

func TestLargeBatchCrowdsNobodyOut(t *testing.T) {
	_, address := testbed.StartFake(t)
	s := testbed.NewStage(t, address, kgo.ProducerBatchCompression(kgo.NoCompression()))
	s.CreateTopic("t", 8)
	for p := range int32(8) {
		s.Write("t", p, 1, func(r *kgo.Record) { r.Value = make([]byte, p%2*500_000) })
	}
	s.Commit("g", "t", 0, 0)
	_, c := watch(t, address, setup{FetchBudget: 1, Scope: kafka.Scope{Exhaustive: true}})
	if topic := c.Collect(t.Context()).Groups[0].Topics[0]; topic.Estimated != 0 || topic.LagSum != 8 {
		t.Errorf("got %+v", topic)
	}
}

func TestUnknownRecordsInTheOffsetsTopic(t *testing.T) {
	_, address := testbed.StartFake(t)
	s := stageLag(t, address)
	s.CreateTopic(logs.OffsetsTopic, 1)
	commit := func(group string, version int16, millis int64) kgo.Record {
		key, value := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}, kmsg.OffsetCommitValue{Version: version, Offset: 4, CommitTimestamp: millis}
		return kgo.Record{Key: key.AppendTo(nil), Value: value.AppendTo(nil)}
	}
	for _, r := range []kgo.Record{{Key: []byte{0, 77, 1}}, commit("other", 9, 1), {Key: []byte{0, 1, 0xff}, Value: []byte("garbage")}, {Key: []byte{0, 5}}, commit("g", 3, 1700000000000)} {
		s.Write(logs.OffsetsTopic, 0, 1, func(raw *kgo.Record) { raw.Key, raw.Value = r.Key, r.Value })
	}
	source, c := watch(t, address, setup{Scope: kafka.Scope{Exhaustive: true}})
	snapshot := c.Collect(t.Context())
	must(t, lagIsSix(snapshot))
	skipped := testutil.ToFloat64(source.Env().Errors.WithLabelValues("offsets_record"))
	if at := snapshot.Groups[0].Topics[0].NewestCommit; skipped != 3 || at != 1700000000000 {
		t.Errorf("skipped %v records, and the commit is from %v", skipped, at)
	}
}

func TestSpoiledRepliesGiveRightValuesOrNone(t *testing.T) {
	_, proxy := testbed.StartProxiedFake(t)
	s := stageLag(t, proxy.Addr())
	s.CreateTopic(logs.OffsetsTopic, 1)
	s.Join(testbed.MemberOptions{Group: "g", Topics: []string{"t"}, Idle: true, Kgo: []kgo.Opt{kgo.SessionTimeout(5 * time.Minute), kgo.HeartbeatInterval(time.Minute)}})
	hurried := patient
	hurried.Timeout = 150 * time.Millisecond

	apis := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.ListGroups, kmsg.OffsetFetch, kmsg.DescribeGroups, kmsg.DescribeConfigs, kmsg.Fetch}
	for _, fault := range []testbed.Fault{testbed.Cut, testbed.Garble, testbed.Stall} {
		for _, api := range apis {
			source, c := watch(t, proxy.Addr(), setup{FetchBudget: 1 << 20})
			var spoiled atomic.Bool
			proxy.SetFault(func(key kmsg.Key) testbed.Fault {
				if key != api {
					return testbed.Pass
				}
				spoiled.Store(true)
				return fault
			})
			c.Configure(hurried)
			testbed.Eventually(t, func() error {
				if rightOrAbsent(t, c.Collect(t.Context())); !spoiled.Load() {
					return fmt.Errorf("no %s was sent", api.Name())
				}
				return nil
			})

			proxy.SetFault(nil)
			proxy.CutConnections()
			c.Configure(patient)
			testbed.Eventually(t, func() error { return lagIsSix(c.Collect(t.Context())) })
			source.Close()
		}
	}
}

func TestRandomFaultsGiveRightValuesOrNone(t *testing.T) {
	_, proxy := testbed.StartProxiedFake(t)
	stageLag(t, proxy.Addr())
	random := rand.New(rand.NewPCG(5, 8))
	fates := make([]testbed.Fault, 997)
	for i := range fates {
		fates[i] = append(slices.Repeat([]testbed.Fault{testbed.Pass}, 12), testbed.Cut, testbed.Garble)[random.IntN(14)]
	}
	var replies atomic.Int64
	proxy.SetFault(func(kmsg.Key) testbed.Fault { return fates[int(replies.Add(1))%len(fates)] })

	_, c := watch(t, proxy.Addr(), setup{FetchBudget: 1 << 20})
	right := 0
	for range 200 {
		snapshot := c.Collect(t.Context())
		if rightOrAbsent(t, snapshot); lagIsSix(snapshot) == nil {
			right++
		}
	}
	if right == 0 || right == 200 {
		t.Errorf("%d of 200 cycles measured the lag", right)
	}
}

func rightOrAbsent(t *testing.T, s *collector.Snapshot) {
	t.Helper()
	if present, known := s.Present["g"]; known && !present {
		t.Error("the group is said to be missing")
	}
	for _, g := range s.Groups {
		for _, topic := range g.Topics {
			p := topic.Partitions[0]
			if g.Name != "g" || (p.Measured() && (p.Lag != 6 || p.Window != 6)) || (topic.LagSum != lag.Unknown && topic.LagSum != 6) {
				t.Errorf("wrong: %s %+v", g.Name, topic)
			}
		}
	}
}
