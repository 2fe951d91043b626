package testbed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// stageOrders leaves 10 plain records, 3 committed ones, 2 aborted ones and two markers, and a commit of 4.
func stageOrders(s *testbed.Stage) {
	s.CreateTopic("orders", 1, "retention.ms=3600000")
	s.Write("orders", 0, 10)
	s.Commit("billing", "orders", 0, 2)
	s.Begin().Write("orders", 0, 3).SendOffset("billing", "orders", 0, 4).Commit()
	s.Begin().Write("orders", 0, 2).SendOffset("billing", "orders", 0, 9).Abort()
	s.DeleteBelow("orders", 0, 1)
}

func TestKafkasOwnToolsSeeWhatWasStaged(t *testing.T) {
	for _, version := range testbed.Versions {
		t.Run(string(version), func(t *testing.T) {
			if version != testbed.Kafka4 {
				testbed.SkipUnlessHeavy(t)
			}
			t.Parallel()
			k := testbed.StartKafka(t, testbed.Options{Version: version, Proxied: true})
			s := testbed.NewStage(t, k.Addr())
			stageOrders(s)
			s.AwaitConsumed(s.Join(testbed.MemberOptions{Group: "reader", Topics: []string{"orders"}}), 14)

			rows, err := k.DescribeGroups(t.Context(), "billing", "reader")
			if err != nil {
				t.Fatal(err)
			}
			want := []testbed.GroupRow{
				{Group: "billing", Topic: "orders", Commit: new(int64(4)), End: new(int64(17)), Lag: new(int64(13))},
				{Group: "reader", Topic: "orders", End: new(int64(17))},
			}
			if diff := cmp.Diff(want, rows); diff != "" {
				t.Error(diff)
			}
			console := k.ConsoleConsumer(t, "--topic", "orders", "--from-beginning", "--max-messages", "9")
			if console.Wait(); !strings.Contains(console.Log(), "record 9") {
				t.Errorf("the console consumer printed:\n%s", console.Log())
			}

			testbed.NewStage(t, k.ProxyAddr()).Write("orders", 0, 1)
			if got := k.Nodes[0].Proxy.Traffic().Requests[kmsg.Produce]; got != 1 {
				t.Errorf("%d Produce requests went through the proxy, want 1", got)
			}
		})
	}
}

func TestMemberJoinsByEitherProtocol(t *testing.T) {
	t.Parallel()
	s := testbed.NewStage(t, testbed.StartKafka(t, testbed.Options{}).Addr())
	s.CreateTopic("orders", 1)
	for groupType, newProtocol := range map[string]bool{"classic": false, "consumer": true} {
		for range 2 { // the second member gets no partition
			s.Join(testbed.MemberOptions{Group: groupType, Topics: []string{"orders"}, NewProtocol: newProtocol})
		}
		groups, err := s.Admin.ListGroupsByType(t.Context(), []string{groupType})
		if _, listed := groups[groupType]; !listed {
			t.Errorf("groups of type %s: %v, %v", groupType, groups, err)
		}
	}
}

func TestStagingOnTheFake(t *testing.T) {
	_, addr := testbed.StartFake(t)
	s := testbed.NewStage(t, addr)
	stageOrders(s)
	closer := s.Join(testbed.MemberOptions{Group: "closer", Topics: []string{"orders"}, CommitOnClose: true})
	s.AwaitConsumed(closer, 14)
	closer.Close()
	s.Join(testbed.MemberOptions{Group: "steady", Topics: []string{"orders"}, Commit: true})
	for group, want := range map[string]int64{"billing": 4, "closer": 16, "steady": 16} {
		testbed.Eventually(t, func() error {
			commits, err := s.Admin.FetchOffsets(t.Context(), group)
			if got, _ := commits.Lookup("orders", 0); err != nil || got.At != want {
				return fmt.Errorf("%s is at %d, want %d (%w)", group, got.At, want, err)
			}
			return nil
		})
	}
}
