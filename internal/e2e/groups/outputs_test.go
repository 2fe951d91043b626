package groups

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
	"github.com/lagwatch/lagwatch/lag"
)

// source is the scene's part of the cluster.
func (s *scene) source(options kafka.Options) *kafka.Source {
	own := source.Filter{Include: regexp.MustCompile("^" + s.name)}
	if options.Servers == nil {
		options.Servers = []string{s.kafka.Addr()}
	}
	from := kafka.New(options, kafka.Scope{Groups: own, Topics: own}, nil)
	from.Add(consumergroups.New(from.Env()))
	s.t.Cleanup(from.Close)
	return from
}

// open returns a function that takes one reading of the scene, as a running exporter does.
func (s *scene) open(options kafka.Options) func() *lag.Reading {
	from := s.source(options)
	return func() *lag.Reading {
		ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
		defer cancel()
		r, err := from.Read(ctx)
		s.must(err)
		return r
	}
}

// writes wants the scene's group linked to the topics with these suffixes, and no other link.
func (s *scene) writes(suffixes ...string) testbed.Want {
	return func(m testbed.Metrics) error {
		var got, want []string
		for _, series := range m.Select(prefix + "output_topic_info") {
			got = append(got, string(series.Metric["consumergroup"]+" > "+series.Metric["topic"]))
		}
		for _, suffix := range suffixes {
			want = append(want, s.name+" > "+s.name+suffix)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("got the edges %q, want %q", got, want)
		}
		return nil
	}
}

// copyOnce is one run of an exactly-once copier, under a producer id of its own.
func (s *scene) copyOnce(transactionalID, to string) {
	session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(s.kafka.Addr()), kgo.TransactionalID(transactionalID),
		kgo.ConsumerGroup(s.name), kgo.ConsumeTopics(s.name), kgo.DefaultProduceTopic(to))
	s.must(err)
	defer session.Close()
	s.Write(s.name, 0, 1)
	records := session.PollFetches(s.t.Context()).Records()
	s.must(session.Begin())
	s.must(session.ProduceSync(s.t.Context(), &kgo.Record{Value: records[0].Value}).FirstErr())
	committed, err := session.End(s.t.Context(), kgo.TryCommit)
	if s.must(err); !committed {
		s.t.Fatal("the copier aborted")
	}
}

func TestTransactionalCopierIsLinkedToItsOutput(t *testing.T) {
	s := newScene(t, "copier", 1)
	for _, suffix := range []string{"-out", "-later", "-unrelated", "-at-least-once"} {
		s.CreateTopic(s.name+suffix, 1)
	}
	s.Begin().Write(s.name+"-unrelated", 0, 1).Commit()
	s.Write(s.name+"-at-least-once", 0, 1)
	s.Commit(s.name+"-plain", s.name, 0, 0)
	s.Begin().Write(s.name+"-unrelated", 0, 1).SendOffset(s.name+"-plain", s.name, 0, 1).Abort()

	state := "--state.file=" + filepath.Join(t.TempDir(), "state")
	const name = "--kafka.cluster-name=same"
	l := s.serve(state, name)
	s.copyOnce("copier-1", s.name+"-out")
	l.Await(s.writes("-out"))

	s.copyOnce("copier-2", s.name+"-out")
	s.must(l.Await(is(2, "current_offset_sum", "consumergroup", s.name)).Check(s.writes("-out")))
	s.copyOnce("copier-3", s.name+"-later")
	l.Await(s.writes("-later", "-out"))
	s.serve().Await(s.writes("-later", "-out"))

	// Without Read, only the state file can tell.
	l.Stop()
	login := s.user("forgetful", named().Topics(s.name, s.name+"-out", s.name+"-later"), named().Groups(s.name))
	s.serve(login...).Await(is(0, "lag_sum", "consumergroup", s.name), testbed.Present("kafka_topic_produced_records_total", "topic", s.name+"-later"), s.writes())
	s.serve(append(login, state, name)...).Await(s.writes("-later", "-out"))
}

func TestCopierIsLinkedOnOlderBrokers(t *testing.T) {
	skipUnlessHeavy(t, "starts two more brokers")
	for _, version := range []testbed.Version{testbed.Kafka3, testbed.Kafka2} {
		t.Run(string(version), func(t *testing.T) {
			k := testbed.StartKafka(t, testbed.Options{Version: version})
			s := &scene{testbed.NewStage(t, k.Addr()), t, k, "old"}
			s.CreateTopic("old", 1)
			s.CreateTopic("old-out", 1)
			s.copyOnce("old", "old-out")
			s.serve().Await(s.writes("-out"), testbed.Is(0, "lagwatch_errors_total", "stage", "describe_producers"))
		})
	}
}

func TestPooledProducerLinksNobody(t *testing.T) {
	s := newScene(t, "pooled", 1)
	s.CreateTopic(s.name+"-out", 1)
	l := s.serve()
	s.Begin().Write(s.name+"-out", 0, 1).SendOffset(s.name+"-a", s.name, 0, 0).SendOffset(s.name+"-b", s.name, 0, 0).Commit()
	s.copyOnce("pooled-own", s.name+"-out")
	l.Await(s.writes("-out"))
}

func TestStreamsAppIsLinkedToItsOutput(t *testing.T) {
	for mode, want := range map[string][]string{
		"exactly-once": {"-counts-repartition", "-out"}, "classic": {"-counts-repartition"}, "healthy": {"-counts-repartition"},
	} {
		t.Run(mode, func(t *testing.T) {
			s := newStreamsScene(t, "linked-"+mode)
			s.CreateTopic(s.name+"-out", 1)
			l := s.serve()
			for run := range int64(2) { // each has a state folder, and so a producer id, of its own
				s.Write(s.name, 0, 10)
				app := s.startStreams(mode)
				l.Await(func(m testbed.Metrics) error {
					if run > 0 {
						s.must(m.Check(s.writes(want...)))
					}
					return m.Check(is(float64(10*(run+1)), "current_offset_sum", "topic", s.name), s.writes(want...))
				})
				s.must(app.stdin.Close())
				app.Wait()
			}
		})
	}
}

// The broker's list of transactions is the oracle for the producer's id.
func TestProducerBehindAnOpenTransaction(t *testing.T) {
	s := newScene(t, "opened", 2)
	s.Begin().Write(s.name, 1, 1).Commit()
	first := s.Begin().Write(s.name, 1, 1)
	s.Begin().Write(s.name, 1, 1)
	s.Commit(s.name, s.name, 1, 2)
	described, err := s.Admin.DescribeTransactions(t.Context(), first.ID())
	s.must(err)
	read := s.open(kafka.Options{})
	testbed.Eventually(t, func() error {
		if got := read().Logs[s.name].OpenedBy; len(got) != 1 || got[1] != described[first.ID()].ProducerID {
			return fmt.Errorf("got %v, want %+v", got, described)
		}
		return nil
	})

	s.user("blind", named().Topics(s.name), named().Groups(s.name))
	read = s.open(kafka.Options{Servers: []string{s.kafka.ListenerAddr("LOGIN")},
		Security: secure.Settings{SASL: &secure.SASL{Mechanism: "plain", Username: "blind", Password: password}}})
	testbed.Eventually(t, func() error {
		if r := read(); r.Logs[s.name] == nil || len(r.Groups) == 0 {
			return fmt.Errorf("the ACLs are not in force yet: %+v", r)
		}
		return nil
	})
	for range 3 {
		r := read()
		if log := r.Logs[s.name]; log.OpenedBy != nil || log.MinInSync != 0 || r.OffsetsLog != nil || log.Partitions[1].Stable != 2 || *r.Groups[0].Coordinator != 1 {
			t.Fatalf("with Describe alone, got %+v", log)
		}
	}
}

func TestBusyTopicShowsNoTransaction(t *testing.T) {
	s := newScene(t, "busy", 1)
	s.repeat(func(ctx context.Context) { _ = s.Client.Write(ctx, s.name, 0, 1) }) // the ends below show that it works
	read := s.open(kafka.Options{})
	for ends := map[int64]bool{}; len(ends) < 30; {
		p := read().Logs[s.name].Partitions[0]
		if ends[p.End] = true; p.Stable != p.End {
			t.Fatalf("got %+v", p)
		}
	}
}

func TestFindingEdgesTakesOneRequest(t *testing.T) {
	s := newScene(t, "thrifty", 1)
	want := []string{"-a", "-b", "-c"}
	txn := s.Begin().SendOffset(s.name, s.name, 0, 0)
	for _, suffix := range want {
		s.CreateTopic(s.name+suffix, 3)
		txn.Write(s.name+suffix, 2, 1)
	}
	txn.Commit()
	proxy := s.kafka.Nodes[0].MoreProxies[0]
	read := s.open(kafka.Options{Servers: []string{proxy.Addr()}})
	requests := func(r *lag.Reading) (int, *lag.Reading) {
		defer proxy.ResetTraffic()
		return proxy.Traffic().Requests[kmsg.DescribeProducers], r
	}
	testbed.Eventually(t, func() error {
		n, r := requests(read())
		if n > 1 {
			t.Fatalf("%d requests in a cycle", n)
		}
		if len(r.Groups) != 1 || len(r.Groups[0].WritesTo) != len(want) {
			return fmt.Errorf("got %+v", r.Groups)
		}
		return nil
	})
	if n, _ := requests(read()); n != 0 {
		t.Errorf("%d requests although nothing was written", n)
	}
}
