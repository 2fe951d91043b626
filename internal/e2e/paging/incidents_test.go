package paging

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var everywhere = [fleetPartitions][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}

// A fault begins when it is called, and returns its repair.
type fault func(*testing.T, *testbed.Kafka, *fleet) (repair func())

// Where a fault can, it spares some partitions, so that the loner's crash leaves records waiting.
var sharedFaults = []struct {
	cause     string
	brokers   [fleetPartitions][]int32
	begin     fault
	flags     []string
	ofABroker bool
	minISR    string // of __consumer_offsets
}{
	{cause: "traffic_surge", brokers: everywhere, begin: flood, minISR: "2"},
	// By default, a transaction pages only after half an hour.
	{cause: "open_transaction", brokers: everywhere, begin: openTransaction, minISR: "2", flags: []string{"--alert.lag.warn=off", "--alert.lag.page=100"}},
	{cause: "under_min_isr", brokers: [...][]int32{{1, 3}, {1, 2}, {2, 1}}, begin: stopBroker3, minISR: "2", ofABroker: true},
	{cause: "partition_offline", brokers: [...][]int32{{3}, {1}, {2}}, begin: stopBroker3, minISR: "2", ofABroker: true},
	{cause: "commits_refused", brokers: everywhere, begin: stopBroker3, ofABroker: true, minISR: "3"},
}

func flood(_ *testing.T, _ *testbed.Kafka, f *fleet) func() {
	f.writes.Store(25 * usualWrites)
	return func() {
		f.writes.Store(usualWrites)
		f.pace.Store(100 * usualPace)
	}
}

func openTransaction(_ *testing.T, _ *testbed.Kafka, f *fleet) func() {
	return f.stage.Begin().Write(f.topic, 0, 1).Abort
}

func stopBroker3(t *testing.T, k *testbed.Kafka, f *fleet) func() {
	k.Nodes[2].Stop()
	return func() {
		must(t, k.Nodes[2].Start(t.Context()))
		awaitReplicasInSync(t, f.stage)
	}
}

// Clusters start one at a time, since six new JVMs can starve each other.
var starting sync.Mutex

func startThreeBrokers(t *testing.T, minISR string) *testbed.Kafka {
	starting.Lock()
	defer starting.Unlock()
	k := testbed.StartKafka(t, testbed.Options{Nodes: 3})
	s := testbed.NewStage(t, k.Addr())
	awaitReplicasInSync(t, s)
	altered, err := s.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "min.insync.replicas", Value: &minISR}}, "__consumer_offsets")
	must(t, err)
	must(t, altered[0].Err)
	return k
}

func TestOneCauseIsOnePageForEachTeam(t *testing.T) {
	skipUnlessHeavy(t, "runs three brokers for minutes")
	t.Parallel()
	for _, c := range sharedFaults {
		t.Run(c.cause, func(t *testing.T) {
			t.Parallel()
			k := startThreeBrokers(t, c.minISR)
			f := startFleet(t, k, c.cause, c.brokers, 15, c.flags...)
			receivers := map[string]string{} // by team
			for _, team := range teams {
				receivers[team] = team + "-page"
			}
			if c.ofABroker {
				receivers[""] = "page"
			}

			repair := c.begin(t, k, f)
			f.awaitRaised(len(receivers), `kafka_incident_alert{level="page"}`)
			for team, receiver := range receivers {
				page := f.await(receiver+" firing KafkaIncident", "team", team)
				wantAnnotations(t, page, map[string]string{"summary": "Cause: " + c.cause})
				if team != "" {
					wantAnnotations(t, page, map[string]string{"summary": team + "-" + f.topic + "-"})
				}
			}
			awaitValue(t, f.Stack, 1, fmt.Sprintf(`group(kafka_incident_alert{level="page", team="payments"} == %d)`, groupsInATeam))

			f.crash()
			f.awaitLonersPage()
			repair()
			f.awaitRaised(0, "kafka_incident_alert")
			want := []string{"search-page firing " + f.loner, "search-page resolved " + f.loner}
			for team, receiver := range receivers {
				f.await(receiver+" resolved KafkaIncident", "team", team)
				want = append(want, receiver+" firing KafkaIncident", receiver+" resolved KafkaIncident")
			}
			f.awaitEvaluations()
			f.startReader(t, f.loner)
			f.awaitRaised(0, "kafka_consumergroup_alert")
			f.await("search-page resolved KafkaConsumerLagSeconds", "consumergroup", f.loner)

			f.wantPages(want...)
			f.wantNoWarningAfterRecovery()
		})
	}
}

func TestARollingRestartOfTheBrokersPagesNobody(t *testing.T) {
	skipUnlessHeavy(t, "runs three brokers for minutes")
	t.Parallel()
	k := startThreeBrokers(t, "2")
	// The rules keep their own waits, which are what outlasts a coordinator's move.
	f := startFleet(t, k, "rolled", everywhere, 1)
	for _, node := range k.Nodes {
		node.Stop()
		must(t, node.Start(t.Context()))
		awaitReplicasInSync(t, f.stage)
	}
	// Any page that the restarts had caused would arrive before this one.
	f.crash()
	f.awaitLonersPage()
	f.wantPages("search-page firing " + f.loner)
}

// awaitRaised waits until the replicas together have so many series.
func (f *fleet) awaitRaised(count int, selector string) {
	f.t.Helper()
	awaitValue(f.t, f.Stack, float64(count), "count(group by (consumergroup, team) ("+selector+")) or vector(0)")
}

func (f *fleet) awaitLonersPage() {
	f.t.Helper()
	f.awaitRaised(1, fmt.Sprintf(`kafka_consumergroup_alert{consumergroup=%q, level="page", shared=""}`, f.loner))
	page := f.await("search-page firing KafkaConsumerLagSeconds", "consumergroup", f.loner)
	wantAnnotations(f.t, page, map[string]string{"summary": "Cause: stopped."})
}

// wantPages compares the webhook's calls to pagers. A call is named by its group, or else by its alert.
func (f *fleet) wantPages(want ...string) {
	f.t.Helper()
	calls, warnings := map[int]string{}, map[int]bool{}
	for _, n := range f.notifications() {
		switch group := n.Labels["consumergroup"]; {
		case !strings.HasSuffix(n.Receiver, "page"):
			warnings[n.Call] = true
		case group != "":
			calls[n.Call] = n.Receiver + " " + n.Status + " " + group
		default:
			calls[n.Call] = event(n)
		}
	}
	var got []string
	for _, call := range calls {
		got = append(got, call)
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("calls to pagers (-want +got):\n%s", diff)
	}
	f.t.Logf("%d calls to pagers, and %d to chats", len(calls), len(warnings))
}

func (f *fleet) wantNoWarningAfterRecovery() {
	f.t.Helper()
	recovered := false
	for _, n := range f.notifications() {
		recovered = recovered || n.Status == "resolved"
		if recovered && n.Labels["severity"] == "warning" && n.Labels["consumergroup"] != f.loner {
			f.t.Errorf("after the recovery came %v", n)
		}
	}
}
