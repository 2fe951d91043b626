package paging

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Each cluster name stands for one way of replacing lagwatch. None is given a flag for its state.
func TestReplacingLagwatchNeitherEndsNorRepeatsAPage(t *testing.T) {
	t.Parallel()
	addr := kafka.Get(t).Addr()
	s := testbed.NewStage(t, addr)
	s.CreateTopic("restarts", 1)
	s.Write("restarts", 0, 10)
	s.Commit("restarts-hung", "restarts", 0, 5)

	// A machine is an address and a user's state folder.
	type machine struct{ cluster, addr, state string }
	var targets []string
	newMachine := func(cluster string) machine {
		targets = append(targets, testbed.FreeAddr())
		return machine{cluster, targets[len(targets)-1], t.TempDir()}
	}
	serve := func(m machine) *testbed.Lagwatch {
		l := testbed.Env{"XDG_STATE_HOME=" + m.state}.Serve(t, "--kafka.server="+addr, "--kafka.cluster-name="+m.cluster, "--web.listen-address="+m.addr,
			"--group.filter=^restarts-", "--topic.filter=^restarts$", "--alert.checkpoint.warn=off", "--alert.checkpoint.page=5s", "--alert.for=15s",
			"--collect.interval=1s", "--collect.timeout=20s")
		l.Await(testbed.Is(1, "lagwatch_up"))
		return l
	}
	single := newMachine("restarted")
	kept := []machine{newMachine("rolled"), newMachine("rolled")}
	old, fresh := []machine{newMachine("moved"), newMachine("moved")}, []machine{newMachine("moved"), newMachine("moved")}
	running := map[machine]*testbed.Lagwatch{}
	for _, m := range slices.Concat(kept, old, []machine{single}) {
		running[m] = serve(m)
	}
	p := startPager(t, targets...)
	const firing, resolved = "page firing KafkaConsumerCheckpointOverdue", "page resolved KafkaConsumerCheckpointOverdue"
	clusters := []string{"restarted", "rolled", "moved"}
	for _, cluster := range clusters {
		p.await(firing, "kafka_cluster", cluster)
	}

	running[single].Stop()
	p.awaitEvaluations()
	running[single] = serve(single)
	for _, m := range kept {
		running[m].Stop()
		running[m] = serve(m)
	}
	// The new replicas have no state, and the old ones are gone before the new can have an alert of their own.
	awaitValue(t, p.Stack, 2, `count(lagwatch_watched_seconds{kafka_cluster="moved"} > 0)`)
	for i, m := range old {
		running[fresh[i]] = serve(fresh[i])
		running[m].Kill()
		delete(running, m)
	}
	for _, l := range running {
		l.Await(testbed.Present("kafka_consumergroup_alert", "level", "page"))
	}
	p.awaitEvaluations()

	want := []string{firing}
	wantDeliveries := func() {
		t.Helper()
		for _, cluster := range clusters {
			var got []string
			for _, n := range p.notifications("kafka_cluster", cluster, "consumergroup", "restarts-hung") {
				got = append(got, event(n))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", cluster, got, want)
			}
		}
	}
	wantDeliveries()

	s.Commit("restarts-hung", "restarts", 0, 10)
	for _, cluster := range clusters {
		p.await(resolved, "kafka_cluster", cluster)
	}
	want = append(want, resolved)
	wantDeliveries()
}

// awaitEvaluations waits until the rules have run three more times. Some alert must be open.
func (p *pager) awaitEvaluations() {
	p.t.Helper()
	seen := map[float64]bool{}
	testbed.Eventually(p.t, func() error {
		last, err := p.Query(p.t.Context(), "max(timestamp(replica:lagwatch_alert:open))")
		for _, sample := range last {
			seen[float64(sample.Value)] = true
		}
		if err == nil && len(seen) <= 3 {
			return fmt.Errorf("the rules ran only at %v", seen)
		}
		return err
	})
}
