package paging

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Each cluster name stands for one way of going blind. All have the same groups, which page for their lag.
func TestABlindLagwatchPages(t *testing.T) {
	t.Parallel()
	k := kafka.Get(t)
	s := testbed.NewStage(t, k.Addr())
	s.CreateTopic("blind", 1)
	s.Write("blind", 0, 10)
	const groups = 4
	for i := range groups {
		s.Commit(fmt.Sprint("blind-", i), "blind", 0, 0)
	}
	serve := func(cluster, server string, more ...string) *testbed.Lagwatch {
		l := testbed.Serve(t, append(more, "--kafka.cluster-name="+cluster, "--kafka.server="+server, "--group.filter=^blind-", "--topic.filter=^blind$",
			"--alert.lag.warn=5", "--alert.lag.page=10", "--alert.for=2s", "--collect.interval=1s", "--collect.timeout=20s")...)
		l.Await(testbed.Is(1, "lagwatch_up"))
		return l
	}
	dying, lateShard := serve("dying", k.Addr()), testbed.FreeAddr()
	p := startPager(t, dying.Addr, lateShard,
		serve("cut-off", k.ProxyAddr()).Addr,
		serve("capped", k.Addr(), "--collect.max-series=60").Addr,
		serve("sharded", k.Addr(), "--shard=0/2").Addr)

	p.await("page firing LagwatchGroupsUnmeasured", "kafka_cluster", "capped", "reason", "series_cap")

	missing := p.await("page firing LagwatchShardMissing", "kafka_cluster", "sharded")
	if summary := missing.Annotations["summary"]; !strings.HasSuffix(summary, "Present: 0/2.") {
		t.Errorf("the summary %q does not list the shards", summary)
	}
	serve("sharded", k.Addr(), "--shard=1/2", "--web.listen-address="+lateShard)

	const firing, resolved = "page firing KafkaConsumerLag", "page resolved KafkaConsumerLag"
	blindPages := map[string]string{"dying": "page firing LagwatchDown", "cut-off": "page firing LagwatchKafkaUnreachable"}
	for cluster := range blindPages {
		p.await(firing, "kafka_cluster", cluster)
	}
	dying.Kill()
	k.Nodes[0].Proxy.Close()
	for cluster, blindPage := range blindPages {
		p.await(blindPage, "kafka_cluster", cluster)
	}
	p.awaitEvaluations()

	p.await("page resolved LagwatchShardMissing", "kafka_cluster", "sharded")
	awaitValue(t, p.Stack, groups, `count(ALERTS{kafka_cluster="sharded", severity="critical", alertstate="firing"})`)
	for _, cluster := range []string{"dying", "cut-off", "sharded"} {
		awaitValue(t, p.Stack, groups, fmt.Sprintf(`count(ALERTS{kafka_cluster=%q, alertname="KafkaConsumerLag"})`, cluster))
		if events := p.events("kafka_cluster", cluster); slices.Contains(events, resolved) {
			t.Errorf("a page of %s ended without a recovery: %q", cluster, events)
		}
	}
}
