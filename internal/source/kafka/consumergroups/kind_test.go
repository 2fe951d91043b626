package consumergroups_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

// scene is a fake cluster with the topic t, and a source that reads it.
type scene struct {
	*testbed.Stage
	t      *testing.T
	fake   *kfake.Cluster
	source *kafka.Source
}

func newScene(t *testing.T, scope kafka.Scope, opts ...kfake.Opt) *scene {
	fake, address := testbed.StartFake(t, opts...)
	s := &scene{testbed.NewStage(t, address), t, fake, kafka.New(kafka.Options{Servers: []string{address}}, scope, nil)}
	s.source.Add(consumergroups.New(s.source.Env()))
	t.Cleanup(s.source.Close)
	s.CreateTopic("t", 1)
	return s
}

func (s *scene) read() *lag.Reading {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
	defer cancel()
	r, err := s.source.Read(ctx)
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

// commitAt also writes the record that a real broker would, which the fake does not.
func (s *scene) commitAt(offset, millis int64) {
	s.Commit("g", "t", 0, offset)
	key, value := kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: "t"}, kmsg.OffsetCommitValue{Version: 3, Offset: offset, CommitTimestamp: millis}
	s.Write(logs.OffsetsTopic, 0, 1, func(r *kgo.Record) { r.Key, r.Value = key.AppendTo(nil), value.AppendTo(nil) })
}

func commitTimesFeature(r *lag.Reading) (missing string, reported bool) {
	for _, f := range r.Features {
		if f.Name == "commit_times" {
			return f.Missing, true
		}
	}
	return "", false
}

// As on a service that lists only the groups that are running.
func TestExpectedGroupIsAskedForByName(t *testing.T) {
	s := newScene(t, kafka.Scope{Expected: func() []string { return []string{"stopped", "gone"} }}, kfake.NumBrokers(3))
	s.Commit("stopped", "t", 0, 4)
	s.Commit("not-expected", "t", 0, 5)
	s.fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		s.fake.KeepControl()
		if request.Key() == kmsg.FindCoordinator.Int16() {
			t.Error("FindCoordinator can create a topic")
		}
		return request.ResponseKind(), nil, request.Key() == kmsg.ListGroups.Int16()
	})
	for range 2 {
		if g := s.read().Groups; len(g) != 1 || g[0].Name != "stopped" || g[0].Err != nil || g[0].Commits["t"][0].Offset != 4 {
			t.Fatalf("got %+v", g)
		}
	}
}

func TestDeletedGroupsDoNotPileUpWhileTheListingFails(t *testing.T) {
	s := newScene(t, kafka.Scope{}, kfake.NumBrokers(1))
	s.Commit("stays", "t", 0, 4)
	s.Commit("goes", "t", 0, 5)
	s.read()
	if _, err := s.Admin.DeleteGroup(t.Context(), "goes"); err != nil {
		t.Fatal(err)
	}
	s.fake.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		s.fake.KeepControl()
		reply := request.ResponseKind().(*kmsg.ListGroupsResponse)
		reply.ErrorCode = kerr.CoordinatorLoadInProgress.Code
		return reply, nil, true
	})
	if r := s.read(); r.ListingError == nil || len(r.Groups) != 1 || r.Groups[0].Name != "stays" || r.Groups[0].Err != nil {
		t.Errorf("got %+v and the listing's error %v", r.Groups, r.ListingError)
	}
}

func TestCommitsAreWrittenOverWithEachChange(t *testing.T) {
	s := newScene(t, kafka.Scope{Exhaustive: true}, kfake.SeedTopics(1, logs.OffsetsTopic))
	var got []string
	read := func() *lag.Commit {
		c := &s.read().Groups[0].Commits["t"][0]
		got = append(got, fmt.Sprint(c.Offset, c.Time.Time().UnixMilli(), c.Advanced.Time().UnixMilli(), c.Owner != nil))
		return c
	}
	s.commitAt(4, 1000)
	first := read()
	if again := read(); again != first || got[1] != got[0] {
		t.Errorf("an unchanged commit was allocated again, or changed: %q", got)
	}
	got = got[:1]
	s.commitAt(4, 2000)
	read()
	s.commitAt(5, 3000)
	if read() != first {
		t.Error("a commit that moved was allocated again")
	}
	s.Join(testbed.MemberOptions{Group: "g", Topics: []string{"t"}, Idle: true})
	read()

	if got, want := strings.Join(got, ", "), "4 1000 1000 false, 4 2000 1000 false, 5 3000 3000 false, 5 3000 3000 true"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	if _, err := s.Admin.UpdatePartitions(t.Context(), 2, "t"); err != nil {
		t.Fatal(err)
	}
	if commits := s.read().Groups[0].Commits["t"]; len(commits) != 2 {
		t.Errorf("after a partition was added: %+v", commits)
	}
}

func TestReaderThatFallsBehindGivesNoTimes(t *testing.T) {
	for want, spoil := range map[string]func(*kmsg.FetchResponse){
		"consumer_byte_rate": func(r *kmsg.FetchResponse) { r.ThrottleMillis = 20 },
		"a read failed": func(r *kmsg.FetchResponse) {
			r.Topics = []kmsg.FetchResponseTopic{{Topic: logs.OffsetsTopic, Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.KafkaStorageError.Code}}}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newScene(t, kafka.Scope{}, kfake.SeedTopics(1, logs.OffsetsTopic))
			awaitTime := func(millis int64) {
				testbed.Eventually(t, func() error {
					r := s.read()
					missing, reported := commitTimesFeature(r)
					if g := r.Groups[0]; g.TimesPending || g.Commits["t"][0].Time != lag.Instant(millis) || missing != "" || !reported {
						return fmt.Errorf("got %+v and %+v", g, r.Features)
					}
					return nil
				})
			}
			s.commitAt(4, 1000)
			awaitTime(1000)

			var spoiling atomic.Bool
			spoiling.Store(true)
			s.fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				s.fake.KeepControl()
				reply := request.ResponseKind().(*kmsg.FetchResponse)
				spoil(reply)
				return reply, nil, spoiling.Load()
			})
			s.commitAt(4, 2000)
			s.read() // a time from the cycle before is still given
			testbed.Eventually(t, func() error {
				r := s.read()
				missing, reported := commitTimesFeature(r)
				if g := r.Groups[0]; !g.TimesPending || g.Commits["t"][0].Time != 0 || (reported && missing == "") {
					t.Fatalf("while behind: %+v and %+v", g, r.Features)
				}
				if !strings.Contains(missing, want) {
					return fmt.Errorf("the feature needs %q", missing)
				}
				return nil
			})
			spoiling.Store(false)
			awaitTime(2000)
		})
	}
}

func TestRecalledGroupIsAskedForByName(t *testing.T) {
	s := newScene(t, kafka.Scope{}, kfake.NumBrokers(3))
	s.Commit("stopped", "t", 0, 4)
	s.Commit("never-seen", "t", 0, 5)
	s.fake.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		s.fake.KeepControl()
		return request.ResponseKind(), nil, true
	})
	s.source.Recall(map[string]string{"stopped": "classic", "deleted": "classic", "spark:query": "spark"})
	for range 2 {
		if g := s.read().Groups; len(g) != 1 || g[0].Name != "stopped" || g[0].Err != nil || g[0].Commits["t"][0].Offset != 4 {
			t.Fatalf("got %+v", g)
		}
	}
}
