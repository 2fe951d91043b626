package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func commitAll(t *testing.T, s *testbed.Stage, groups int, each func(i int) (group, topic string)) {
	var commits errgroup.Group
	commits.SetLimit(32)
	for i := range groups {
		group, topic := each(i)
		commits.Go(func() error { return s.Client.Commit(t.Context(), group, topic, 0, int64(i%10)) })
	}
	must(t, commits.Wait())
}

func TestThrowAwayGroups(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	const throwAway = 20_000
	k := testbed.StartKafka(t, testbed.Options{JVMFlags: testbed.FullSpeed})
	s := testbed.NewStage(t, k.Addr())
	s.CreateTopic("t", 1)
	s.Write("t", 0, 10)
	s.Commit("zz-named", "t", 0, 4)
	random := rand.New(rand.NewPCG(2, 3))
	commitAll(t, s, throwAway, func(int) (string, string) { return fmt.Sprintf("%x", random.Uint64()), "t" })

	var kept [2]map[string]bool
	for replica := range kept {
		l := testbed.Serve(t, "--kafka.server="+k.Addr(), "--collect.interval=1h", "--collect.max-series=3000", expecting(t, "zz-named"))
		m := l.Await(testbed.Is(6, prefix+"lag", "consumergroup", "zz-named"))
		kept[replica] = map[string]bool{}
		for _, sample := range m.Select(prefix + "lag") {
			kept[replica][string(sample.Metric["consumergroup"])] = true
		}
		must(t, m.Check(testbed.Is(float64(throwAway+1-len(kept[replica])), "lagwatch_unmeasured_groups", "reason", "series_cap")))
		series := 0
		for name, samples := range m {
			if strings.HasPrefix(name, prefix) {
				series += len(samples)
			}
		}
		if series > 3000 || series < 1800 { // each group counts for the most that it could have
			t.Errorf("%d series under a cap of 3000", series)
		}
	}
	if !maps.Equal(kept[0], kept[1]) {
		t.Error("two replicas kept different groups")
	}
}

func TestShardsAddUpToTheWhole(t *testing.T) {
	t.Parallel()
	const shards, groups = 3, 300
	k := testbed.StartKafka(t, testbed.Options{Proxied: true})
	s := testbed.NewStage(t, k.Addr())
	for i := range 7 {
		s.CreateTopic(fmt.Sprint("t", i), 2)
		s.Write(fmt.Sprint("t", i), 0, 10)
	}
	commitAll(t, s, groups, func(i int) (string, string) { return fmt.Sprint("grüppe-😀-", i), fmt.Sprint("t", i%7) })

	// measure returns each Kafka series, and how much of the offsets topic was read.
	measure := func(shard string) (map[string]float64, int) {
		k.Nodes[0].Proxy.ResetTraffic()
		l := testbed.Serve(t, "--kafka.server="+k.ProxyAddr(), "--shard="+shard, "--collect.fetch-budget=0", expecting(t, "missing"))
		defer l.Stop()
		l.AwaitCycleAfter(time.Now())
		m := l.Await(func(m testbed.Metrics) error {
			// Expiry comes with the commit times, and rates with the second cycle.
			shown := len(m.Select(prefix + "members"))
			return m.Check(count(shown, prefix+"offsets_expiry_timestamp_seconds"), count(shown, prefix+"committed_records_per_second"))
		})
		series := map[string]float64{}
		for name, samples := range m {
			for _, sample := range samples {
				if strings.HasPrefix(name, "kafka_") && name != "kafka_exporter_build_info" {
					series[name+sample.Metric.String()] = float64(sample.Value)
				}
			}
		}
		return series, k.Nodes[0].Proxy.Traffic().ReplyBytesByKey[kmsg.Fetch]
	}

	whole, wholeRead := measure("0/1")
	union := map[string]float64{}
	for i := range shards {
		part, read := measure(fmt.Sprintf("%d/%d", i, shards))
		for series, value := range part {
			if _, twice := union[series]; twice {
				t.Errorf("%s comes from two shards", series)
			}
			union[series] = value
		}
		if len(part) < len(whole)/(2*shards) || read > wholeRead*2/3 {
			t.Errorf("shard %d has %d of %d series, and read %d of %d bytes", i, len(part), len(whole), read, wholeRead)
		}
	}
	if diff := cmp.Diff(whole, union); diff != "" {
		t.Error(diff)
	}
}
