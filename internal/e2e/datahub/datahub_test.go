// Package datahub_test runs the binary and DataHub's own client against a stand-in for its server.
package datahub_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/datahub/datahubtest"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	events, changes = datahubtest.PlatformEvents, datahubtest.Changes
	prefix          = "urn:li:dataHubAction:"
	label           = "consumergroup"
)

var withToken = testbed.Env{"DATAHUB_GMS_TOKEN=" + datahubtest.Token}

func is(value float64, gauge, group string) testbed.Want {
	return testbed.Is(value, "kafka_consumergroup_"+gauge, label, group)
}

func TestRealClientSavesOnlyAtClose(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	s := datahubtest.Start(t)
	s.CreateTopic(events, "acme_"+events, 2)
	s.Publish(events, 0, 3, time.Now())
	const group = prefix + "slack"
	l := withToken.Serve(t, "--datahub.url="+s.URL, "--datahub.name=hub", "--datahub.pipeline=slack", "--datahub.record-times")

	p := startPipeline(t, s, "slack", events)
	l.Await(is(0, "present", group), testbed.Is(1, "lagwatch_up", "kafka_cluster", "hub"))
	before := float64(time.Now().Unix())
	p.close()
	l.Await(is(1, "present", group), is(0, "lag_sum", group), is(0, "max_checkpoint_overdue_seconds", group),
		testbed.Between(before, float64(time.Now().Unix()), "kafka_consumergroup_newest_commit_timestamp_seconds", label, group),
		testbed.Is(1, "kafka_consumergroup_info", label, group, "type", "datahub"))

	// The pipeline keeps up, and yet its window grows.
	p = startPipeline(t, s, "slack", events)
	s.Publish(events, 0, 4, time.Now().Add(-time.Hour))
	s.Publish(events, 1, 7, time.Now())
	p.await("handled 11.")
	l.Await(is(11, "lag_sum", group), is(7, "max_replay_window_records", group), is(0, "estimated_partitions", group),
		testbed.Between(3600, 3900, "kafka_consumergroup_lag_seconds", label, group, "topic", "acme_"+events, "partition", "0"),
		testbed.AtLeast(1, "kafka_consumergroup_max_checkpoint_overdue_seconds", label, group))

	// The window is what the client is handed again after a crash.
	p.Kill()
	p = startPipeline(t, s, "slack", events)
	p.await("handled 11.")
	p.close()
	if strings.Contains(p.Log(), "handled 12.") {
		t.Error("the client was handed more than the replay window")
	}
	l.Await(is(0, "lag_sum", group), is(0, "max_replay_window_records", group), is(0, "max_checkpoint_overdue_seconds", group))
}

func TestRealClientOfSeveralTopicsIsFoundByKey(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	s := datahubtest.Start(t)
	s.CreateTopic(events, events, 1)
	s.CreateTopic(changes, changes, 1)
	s.SetIndexed(false)
	const name = `tägs <"🚀">`
	p := startPipeline(t, s, name, events, changes)
	s.Publish(changes, 0, 2, time.Now())
	p.await("handled 2.")
	p.close()
	s.Publish(events, 0, 5, time.Now())
	s.Publish(changes, 0, 9, time.Now())

	withToken.Serve(t, "--datahub.url="+s.URL+"/", "--datahub.pipeline="+name).Await(
		is(1, "present", prefix+name), is(5, "lag_sum", prefix+name+"-"+events), is(9, "lag_sum", prefix+name+"-"+changes),
		testbed.Absent("kafka_consumergroup_members"), testbed.Absent("kafka_consumergroup_lost_records"))
}

func stage(t *testing.T) *datahubtest.Server {
	s := datahubtest.Start(t)
	s.CreateTopic(events, events, 1)
	s.Publish(events, 0, 10, time.Now().Add(-45*time.Minute))
	s.Save(prefix+"slack", datahubtest.OffsetID(events, 4), time.Now().Add(-time.Hour))
	return s
}

func TestCheck(t *testing.T) {
	s := stage(t)
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("wrong-secret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags []string
		code  int
		text  string
	}{
		{nil, 0, "~6"},
		{[]string{"--datahub.record-times"}, 1, "with no new checkpoint (warns at 10m)"},
		{[]string{"--datahub.record-times", "--datahub.pipeline=slack"}, 2, "with no new checkpoint (pages at 30m)"},
		{[]string{"--datahub.pipeline=never-closed"}, 2, "expected group is missing"},
		{[]string{"--datahub.token-file=" + file}, 3, "HTTP 401"},
	} {
		r := withToken.Run(t, append([]string{"check", "--datahub.url=" + s.URL}, c.flags...)...)
		if out := r.Stdout + r.Stderr; r.Code != c.code || !strings.Contains(out, c.text) || strings.Contains(out, "wrong-secret") {
			t.Errorf("%v: exit code %d, want %d and %q:\n%s", c.flags, r.Code, c.code, c.text, out)
		}
	}
}

func TestOutlivesAnOutageAndOnlyReads(t *testing.T) {
	s := stage(t)
	s.Save(prefix+"broken", "not a token", time.Now())
	l := withToken.Serve(t, "--datahub.url="+s.URL)
	healthy := []testbed.Want{is(6, "lag_sum", prefix+"slack"), testbed.Is(1, "lagwatch_up"), testbed.Is(1, "lagwatch_unmeasured_groups", "reason", "error")}
	l.Await(healthy...)
	s.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, r.Header.Get("Authorization"), http.StatusInternalServerError)
		return true
	})
	l.Await(testbed.Is(0, "lagwatch_up"), testbed.Absent("kafka_consumergroup_lag_sum"), testbed.AtLeast(1, "lagwatch_errors_total", "stage", "datahub_list"))
	s.SetFault(nil)
	l.Await(healthy...)

	if strings.Contains(l.Log(), datahubtest.Token) {
		t.Errorf("the token is in the log:\n%s", l.Log())
	}
	requests, _ := s.Requests()
	for _, r := range requests {
		if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/entity/scroll") {
			t.Errorf("lagwatch sent %s %s", r.Method, r.URL)
		}
	}
}
