package groups

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// stage runs the group NAME+group, which reads the topic NAME+from and commits after handle.
func (s *scene) stage(group, from string, handle func(context.Context, []*kgo.Record)) {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Addr()), kgo.ConsumerGroup(s.name+group), kgo.ConsumeTopics(s.name+from),
		kgo.DisableAutoCommit(), kgo.FetchMaxWait(200*time.Millisecond))
	s.must(err)
	s.t.Cleanup(client.Close)
	s.repeat(func(ctx context.Context) {
		if handle(ctx, client.PollFetches(ctx).Records()); ctx.Err() == nil {
			_ = client.CommitUncommittedOffsets(ctx) // a failure shows as lag
		}
	})
}

// copies returns the records anew for the topic NAME+to, with their timestamps.
func (s *scene) copies(records []*kgo.Record, to string) (copies []*kgo.Record) {
	for _, r := range records {
		copies = append(copies, &kgo.Record{Topic: s.name + to, Timestamp: r.Timestamp})
	}
	return copies
}

func (s *scene) copyTo(to string) func(context.Context, []*kgo.Record) {
	return func(ctx context.Context, records []*kgo.Record) { s.Kgo.ProduceSync(ctx, s.copies(records, to)...) }
}

// exactlyOnceStage copies the topic NAME to NAME+to, except while it hangs.
func (s *scene) exactlyOnceStage(group, to string, hangs *atomic.Bool) {
	session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(s.kafka.Addr()), kgo.TransactionalID(s.name+group),
		kgo.ConsumerGroup(s.name+group), kgo.ConsumeTopics(s.name), kgo.FetchMaxWait(200*time.Millisecond))
	s.must(err)
	s.t.Cleanup(session.Close)
	var m metronome
	s.repeat(func(ctx context.Context) {
		if m.spend(ctx, time.Second/5); hangs.Load() {
			return
		}
		if records := session.PollFetches(ctx).Records(); session.Begin() == nil {
			err := session.ProduceSync(ctx, s.copies(records, to)...).FirstErr()
			_, _ = session.End(ctx, err == nil) // a failure shows as lag
		}
	})
}

// wantIncident wants one incident, with these groups.
func (s *scene) wantIncident(l *testbed.Lagwatch, groups ...string) error {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, l.URL+"/api/v1/incidents", nil)
	s.must(err)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	type hit struct{ Group string }
	var got struct{ Incidents []struct{ Groups []hit } }
	s.must(json.NewDecoder(response.Body).Decode(&got))
	if len(got.Incidents) != 1 || !slices.EqualFunc(got.Incidents[0].Groups, groups, func(h hit, name string) bool { return h.Group == name }) {
		return fmt.Errorf("got the incidents %+v, want one with %q", got, groups)
	}
	return nil
}

func of(group string) []string { return []string{"consumergroup", group} }

// The oracle is the time of the newest record that has reached the end of the chain.
func TestHangInAChainOfThree(t *testing.T) {
	s := newScene(t, "chain", 1)
	s.CreateTopic("chain-clean", 1)
	s.CreateTopic("chain-rich", 1)
	var hangs atomic.Bool
	var newest atomic.Int64
	s.exactlyOnceStage("-first", "-clean", &hangs)
	s.stage("-to-rich", "-clean", s.copyTo("-rich"))
	s.stage("-last", "-rich", func(_ context.Context, records []*kgo.Record) {
		for _, r := range records {
			newest.Store(r.Timestamp.UnixMilli())
		}
	})
	s.flow(10)
	l := s.serve("--alert.for=0s", "--collect.granularity=auto", s.config(`overrides:
  - {match: {group: chain-first}, checkpoint: {warn: 8s, page: 8s}}
  - {match: {group: "chain-to-(.+)"}, writes_to: [chain-$1], fresh_within: 5s}
  - {match: {group: chain-last}, fresh_within: 5s}
`))
	starved := []string{"chain-to-rich", "chain-last"}
	healthy := []testbed.Want{
		is(1, "output_topic_info", "consumergroup", "chain-first", "topic", "chain-clean"),
		is(1, "output_topic_info", "consumergroup", "chain-to-rich", "topic", "chain-rich"),
		absent("end_to_end_delay_seconds", of("chain-first")...), absent("alert"),
		is(1, "fresh", of(starved[0])...), is(1, "fresh", of(starved[1])...), testbed.AtLeast(20, prefix+"committed_records_total", of("chain-last")...),
	}
	l.Await(healthy...)

	hangs.Store(true)
	m := l.Await(testbed.Present(prefix+"alert", "level", "page"))
	alerts := m.Select(prefix + "alert")
	if advice := string(alerts[0].Metric["advice"]); len(alerts) != 1 || alerts[0].Metric["consumergroup"] != "chain-first" ||
		!strings.Contains(advice, `It starves "chain-last" and "chain-to-rich".`) {
		t.Errorf("got %v", alerts)
	}
	s.must(s.wantIncident(l, "chain-first", "chain-last", "chain-to-rich"))
	age := m.Sum("lagwatch_last_success_timestamp_seconds") - float64(newest.Load())/1000
	for _, group := range starved {
		got := m.Sum(prefix+"end_to_end_delay_seconds", of(group)...)
		if t.Logf("%s: %.2f s from end to end, and its data is %.2f s old", group, got, age); math.Abs(got-age) > m.Sum("lagwatch_collect_interval_seconds")+age/10 {
			t.Error("that is off by more than an interval and a tenth")
		}
		s.must(m.Check(is(0, "fresh", of(group)...), is(0, "waiting_records", of(group)...)))
	}
	hangs.Store(false)
	l.Await(healthy...)
}

func TestLoopOfTopicsDoesNoHarm(t *testing.T) {
	s := newScene(t, "loop", 1)
	s.CreateTopic("loop-back", 1)
	var hang sync.Mutex
	s.stage("-there", "", func(ctx context.Context, records []*kgo.Record) {
		hang.Lock()
		defer hang.Unlock()
		s.copyTo("-back")(ctx, records)
	})
	var m metronome
	s.stage("-again", "-back", func(ctx context.Context, records []*kgo.Record) {
		m.spend(ctx, time.Second/5)
		s.copyTo("")(ctx, records)
	})
	s.Write(s.name, 0, 1)
	l := s.serve("--alert.for=0s", s.config(`overrides:
  - {match: {group: loop-there}, writes_to: [loop-back], checkpoint: {warn: 5s, page: 5s}}
  - {match: {group: loop-again}, writes_to: [loop]}
`))
	countsOnce := func(m testbed.Metrics) error {
		sum := m.Sum(prefix + "delay_seconds")
		got := []float64{m.Sum(prefix+"end_to_end_delay_seconds", of("loop-there")...), m.Sum(prefix+"end_to_end_delay_seconds", of("loop-again")...)}
		if len(m.Select(prefix+"end_to_end_delay_seconds")) != 2 || slices.ContainsFunc(got, func(d float64) bool { return math.Abs(d-sum) > 0.01 }) {
			return fmt.Errorf("got %v from end to end, and the two delays add up to %v", got, sum)
		}
		return nil
	}
	l.Await(countsOnce, absent("alert"), testbed.AtLeast(10, prefix+"committed_records_total", of("loop-there")...))

	hang.Lock()
	defer hang.Unlock()
	l.Await(countsOnce, testbed.Present(prefix+"alert"), testbed.Present(prefix+"alert", "consumergroup", "loop-there", "level", "page"))
}
