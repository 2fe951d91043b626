package secure_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	featureGauge = "lagwatch_feature_available"
	prefix       = "kafka_consumergroup_"
)

var features = []string{"commit_times", "record_times", "topic_configs"}

// lacksOnly wants just the given features to be 0, and each to be logged once
// however many cycles pass.
func lacksOnly(t *testing.T, l *testbed.Lagwatch, lacking ...string) {
	t.Helper()
	var wants []testbed.Want
	for _, feature := range features {
		available := 1.0
		if slices.Contains(lacking, feature) {
			available = 0
		}
		wants = append(wants, testbed.Is(available, featureGauge, "feature", feature))
	}
	l.Await(wants...)
	holdsUntil(t, l, time.Now().Add(time.Second), wants...)
	for _, feature := range lacking {
		if n := strings.Count(l.Log(), "feature="+feature); n != 1 {
			t.Errorf("%s is logged %d times, want once", feature, n)
		}
	}
	if n := strings.Count(l.Log(), "level=WARN") + strings.Count(l.Log(), "level=ERROR"); n != len(lacking) {
		t.Errorf("the log has %d complaints, want %d", n, len(lacking))
	}
}

// degradesAlone takes each optional permission away from the least that gives everything.
func (c *cluster) degradesAlone(t *testing.T) {
	for _, row := range []struct{ feature, operation string }{
		{"nothing", ""}, {"commit_times", "Read"}, {"record_times", "Read"}, {"topic_configs", "DescribeConfigs"},
	} {
		t.Run("without "+row.feature, func(t *testing.T) {
			name := "without-" + row.feature
			s := testbed.NewStage(t, c.Addr())
			s.CreateTopic(name, 1, "retention.ms=86400000")
			s.Write(name, 0, 10, testbed.At(time.Now().Add(-6*time.Hour)))
			staged := float64(time.Now().Unix())
			s.Commit(name, name, 0, 4)

			g := []string{"consumergroup", name}
			permissions := []permission{describeGroups(name), onTopic(name, kadm.OpDescribe)}
			wants := []testbed.Want{testbed.Is(6, lagGauge, g...), testbed.Is(6, prefix+"replay_window_records", g...)}
			if row.feature == "commit_times" {
				wants = append(wants, testbed.Absent(prefix+"last_commit_timestamp_seconds", g...))
			} else {
				permissions = append(permissions, onTopic("__consumer_offsets", kadm.OpRead))
				wants = append(wants, testbed.Between(staged, float64(time.Now().Unix()+1), prefix+"last_commit_timestamp_seconds", g...))
			}
			if row.feature == "record_times" {
				wants = append(wants, testbed.Is(1, prefix+"estimated_partitions", g...))
			} else {
				permissions = append(permissions, onTopic(name, kadm.OpRead))
				wants = append(wants, testbed.Is(0, prefix+"estimated_partitions", g...), testbed.Between(6*3600, 6*3600+600, prefix+"lag_seconds", g...))
			}
			if row.feature == "topic_configs" {
				wants = append(wants, testbed.Absent(prefix+"retention_headroom_seconds", g...), testbed.Absent(prefix+"offsets_expiry_timestamp_seconds", g...))
			} else {
				permissions = append(permissions, onTopic(name, kadm.OpDescribeConfigs), describeBrokerConfigs)
			}
			if row.feature == "nothing" || row.feature == "commit_times" {
				wants = append(wants, testbed.Between(18*3600-600, 18*3600, prefix+"retention_headroom_seconds", g...))
			}
			if row.feature == "nothing" || row.feature == "record_times" {
				const week = 7 * 86400
				wants = append(wants, testbed.Between(staged+week, staged+week+600, prefix+"offsets_expiry_timestamp_seconds", g...))
			}

			l := testbed.Serve(t, c.user(t, name, permissions...)...)
			l.Await(wants...)
			if row.feature == "nothing" {
				lacksOnly(t, l)
				return
			}
			lacksOnly(t, l, row.feature)
			if !strings.Contains(l.Log(), row.operation) {
				t.Errorf("the log does not name the ACL %s", row.operation)
			}

			// A change that lagwatch sees gets a time, and seconds are known or estimated, whatever is missing.
			moved := float64(time.Now().Unix() - 1)
			s.Write(name, 0, 5)
			s.Commit(name, name, 0, 12)
			l.Await(testbed.Is(3, lagGauge, g...), testbed.AtLeast(moved, prefix+"last_commit_timestamp_seconds", g...),
				testbed.Between(0, 600, prefix+"lag_seconds", g...))
		})
	}
}

func (c *cluster) fewPermissions(t *testing.T) {
	s := testbed.NewStage(t, c.Addr())
	for _, topic := range []string{"seen", "hidden"} {
		s.CreateTopic(topic, 1)
		s.Write(topic, 0, 100)
		s.Commit("team-a", topic, 0, 90)
		s.Commit("other-team", topic, 0, 1)
	}
	s.Join(testbed.MemberOptions{Group: "team-b", Topics: []string{"seen", "hidden"}, Idle: true})
	// The broker will not describe this one's members, since a topic of theirs is hidden.
	s.Commit("team-c", "seen", 0, 70)
	s.Join(testbed.MemberOptions{Group: "team-c", Topics: []string{"seen", "hidden"}, Idle: true, NewProtocol: true})

	user := c.user(t, "few", describeGroups("team-"), onTopic("seen", kadm.OpDescribe))
	l := testbed.Serve(t, user...)
	l.Await(testbed.Is(10, lagGauge, "consumergroup", "team-a"), testbed.Is(100, lagGauge, "consumergroup", "team-b"),
		testbed.Is(30, lagGauge, "consumergroup", "team-c"),
		testbed.Absent(lagGauge, "topic", "hidden"), testbed.Absent(lagGauge, "consumergroup", "other-team"))
	lacksOnly(t, l, append(features, "group_members")...)

	if r := testbed.Run(t, append([]string{"check", "--group=team-a"}, user...)...); r.Code != 0 {
		t.Errorf("a group in view: want exit 0, got %+v", r)
	}
	if r := testbed.Run(t, append([]string{"check", "--group=team-b"}, user...)...); r.Code != 3 || !strings.Contains(r.Stdout, `assigned the topic "hidden"`) {
		t.Errorf("a group that is assigned a hidden topic: want exit 3 and its name, got %+v", r)
	}
	if r := testbed.Run(t, append([]string{"check", "--group=team-b", "--topic=seen", "--output=json"}, user...)...); strings.Contains(r.Stdout, "hidden_topic") {
		t.Errorf("a hidden topic that was not asked about: got %+v", r)
	}
	if r := testbed.Run(t, append([]string{"check", "--group=other-team"}, user...)...); r.Code != 3 || !strings.Contains(r.Stderr, "may not describe") {
		t.Errorf("a hidden group: want exit 3 and a word on ACLs, got %+v", r)
	}
}

func (c *cluster) markerAndNoRead(t *testing.T) {
	s := testbed.NewStage(t, c.Addr())
	s.CreateTopic("marker", 1)
	s.Begin().Write("marker", 0, 10).Commit()
	s.Commit("marker", "marker", 0, 10)
	user := append(c.user(t, "marker", describeGroups("marker"), onTopic("marker", kadm.OpDescribe)),
		"--alert.checkpoint.warn=1ms", "--alert.checkpoint.page=1ms")
	l := testbed.Serve(t, user...)

	staysQuiet := func(also testbed.Want) {
		t.Helper()
		quiet := []testbed.Want{also, testbed.Is(1, lagGauge), testbed.Is(0, prefix+"checkpoint_overdue_seconds"), testbed.Is(0, prefix+"confirmed_lost_records")}
		l.Await(quiet...)
		holdsUntil(t, l, time.Now().Add(time.Second), quiet...)
		if r := testbed.Run(t, append([]string{"check"}, user...)...); r.Code != 0 {
			t.Errorf("want exit 0, got %+v", r)
		}
	}
	staysQuiet(testbed.Is(1, prefix+"estimated_partitions"))
	s.DeleteBelow("marker", 0, 11)
	staysQuiet(testbed.Is(11, "kafka_topic_partition_oldest_offset", "topic", "marker"))
}
