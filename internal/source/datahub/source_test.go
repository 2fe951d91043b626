package datahub_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/datahub/datahubtest"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	events, changes = datahubtest.PlatformEvents, datahubtest.Changes
	slack           = "urn:li:dataHubAction:slack"
	tags            = "urn:li:dataHubAction:tags"
	tagChanges      = tags + "-" + changes
)

var (
	saved     = time.Date(2024, time.May, 6, 7, 0, 0, 0, time.UTC)
	published = saved.Add(30 * time.Minute)
)

// stage has slack 6 behind on platform events, and tags 15 behind on changes, whose topic was renamed.
func stage(t *testing.T) *datahubtest.Server {
	s := datahubtest.Start(t)
	s.CreateTopic(events, events, 1)
	s.CreateTopic(changes, "acme-mcl-1", 2)
	s.Publish(events, 0, 10, published)
	s.Publish(changes, 0, 20, published)
	s.Publish(changes, 1, 30, published.Add(time.Minute))
	s.Save(slack, datahubtest.OffsetID(events, 4), saved)
	s.Save(tagChanges, datahubtest.OffsetID("acme-mcl-1", 15, 20), saved)
	return s
}

func watch(t *testing.T, s *datahubtest.Server, o datahub.Options) *collector.Collector {
	t.Helper()
	if o.URL = s.URL; o.Token == "" {
		o.Token = datahubtest.Token
	}
	source, err := datahub.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	policy := alerts.Policy{Defaults: alerts.Defaults()}
	for _, name := range o.Pipelines {
		policy.Expected = append(policy.Expected, datahub.GroupName(name))
	}
	settings := collector.Settings{Interval: time.Minute, Policy: policy, Shard: o.Shard, Now: testbed.Clock(saved.Add(2 * time.Hour))}
	return collector.New(source, settings, slog.New(slog.DiscardHandler))
}

// wantLags compares each group's lag, or the start of the reason why it has none.
func wantLags(t *testing.T, s *collector.Snapshot, want map[string]string) {
	t.Helper()
	if s.Err != nil {
		t.Fatal(s.Err)
	}
	got := map[string]string{}
	for _, g := range s.Groups {
		if got[g.Name] = "partly unknown"; g.Topics[0].LagSum != lag.Unknown {
			got[g.Name] = fmt.Sprint(g.Topics[0].LagSum)
		}
	}
	for _, u := range s.Unmeasured {
		if got[u.Name] = u.Err.Error(); len(want[u.Name]) > 5 && strings.HasPrefix(got[u.Name], want[u.Name]) {
			got[u.Name] = want[u.Name]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("lags (-want +got):\n%s", diff)
	}
}

func polls(s *datahubtest.Server, limit string) (n int) {
	requests, _ := s.Requests()
	for _, r := range requests {
		if isPoll(r, r.FormValue("topic")) && r.FormValue("limit") == limit {
			n++
		}
	}
	return n
}

func isPoll(r *http.Request, topic string) bool {
	return strings.HasSuffix(r.URL.Path, "/poll") && r.URL.Query().Get("topic") == topic
}

func TestMeasuresEachCheckpoint(t *testing.T) {
	s := stage(t)
	s.SaveResource("urn:li:platformResource:other", `{"resourceType":"BigQueryLabelInfo","primaryKey":"x"}`)
	snapshot := watch(t, s, datahub.Options{}).Collect(t.Context())
	wantLags(t, snapshot, map[string]string{slack: "6", tagChanges: "15"})

	g := snapshot.Groups[1]
	topic := g.Topics[0]
	if g.Type != "datahub" || g.Members != lag.Unknown || topic.Topic != "acme-mcl-1" || topic.Lost != lag.Unknown {
		t.Errorf("group = %+v", g)
	}
	if p := topic.Partitions[1]; p.Window != 10 || p.LastCommit != lag.At(saved) || !p.Estimated || p.Age != lag.Unknown {
		t.Errorf("partition 1 = %+v, want a window of 10, the saved time, and no age", p)
	}
	if topic.Limits.Checkpoint.Page != alerts.Off {
		t.Error("the checkpoint of a pipeline that nobody named may page")
	}
	if n := polls(s, "1"); n != 0 {
		t.Errorf("%d events were read without RecordTimes", n)
	}
}

func TestPagesThroughManyAndSparesThePool(t *testing.T) {
	s := stage(t)
	want := map[string]string{slack: "6", tagChanges: "15"}
	for i := range 250 {
		name := datahub.GroupName(fmt.Sprint("p", i))
		s.Save(name, datahubtest.OffsetID(events, i%10), saved)
		want[name] = fmt.Sprint(10 - i%10)
	}
	wantLags(t, watch(t, s, datahub.Options{}).Collect(t.Context()), want)
	requests, mostAtOnce := s.Requests()
	if ends := polls(s, "0"); ends != 2 || len(requests) != 3+2 || mostAtOnce != 1 {
		t.Errorf("%d requests, %d at once, %d for ends; want 5, 1 and 2", len(requests), mostAtOnce, ends)
	}
}

func TestRecordTimesAreExactAndReadOnce(t *testing.T) {
	s := stage(t)
	c := watch(t, s, datahub.Options{RecordTimes: true})
	c.Collect(t.Context())
	snapshot := c.Collect(t.Context())
	for _, g := range snapshot.Groups {
		for id, p := range g.Topics[0].Partitions {
			want := snapshot.LastSuccess.Sub(published.Add(time.Duration(id) * time.Minute))
			if p.Estimated || p.Age != want || p.Overdue != want {
				t.Errorf("%s partition %d = %+v, want exactly %v of age and overdue", g.Name, id, p, want)
			}
		}
		if g.Level() != alerts.Warn {
			t.Errorf("%s is %v, want warn", g.Name, g.Level())
		}
	}
	if n := polls(s, "1"); n != 3 {
		t.Errorf("%d events were read in two cycles, want one for each of 3 partitions", n)
	}
}

func TestExpectedPipelines(t *testing.T) {
	for _, indexed := range []bool{true, false} {
		s := stage(t)
		s.SaveBlob(datahub.GroupName("blank"), `{"VERSION":1,"offset_id":null,"timestamp":null}`)
		s.SetIndexed(indexed)
		snapshot := watch(t, s, datahub.Options{Pipelines: []string{slack, " tags ", "never-closed", "blank"}}).Collect(t.Context())
		wantLags(t, snapshot, map[string]string{slack: "6", tagChanges: "15"})
		want := map[string]bool{slack: true, tags: true, datahub.GroupName("never-closed"): false, datahub.GroupName("blank"): false}
		if diff := cmp.Diff(want, snapshot.Present); diff != "" {
			t.Errorf("indexed %v (-want +got):\n%s", indexed, diff)
		}
	}
}

func TestFiltersApplyBeforePollsAndHideNoPresence(t *testing.T) {
	for _, o := range []datahub.Options{
		{Groups: func(name string) bool { return name == slack }},
		{Topics: func(name string) bool { return name != "acme-mcl-1" }},
	} {
		s := stage(t)
		o.Pipelines = []string{"tags"}
		snapshot := watch(t, s, o).Collect(t.Context())
		wantLags(t, snapshot, map[string]string{slack: "6"})
		if n := polls(s, "0"); n != 1 || !snapshot.Present[tags] {
			t.Errorf("%d polls, presence %v; want 1 and tags present", n, snapshot.Present)
		}
	}
}

func TestShardsSplitThePipelines(t *testing.T) {
	s := stage(t)
	groups, present := 0, 0
	for i := range 3 {
		snapshot := watch(t, s, datahub.Options{Pipelines: []string{"tags"}, Shard: lag.Shard{Index: i, Count: 3}}).Collect(t.Context())
		groups += len(snapshot.Groups)
		if snapshot.Present[tags] {
			present++
		}
	}
	if groups != 2 || present != 1 {
		t.Errorf("the shards have %d groups and find tags %d times, want 2 and 1", groups, present)
	}
}

func TestTokenFileIsReadAsTypedAndRotates(t *testing.T) {
	s, file := stage(t), filepath.Join(t.TempDir(), "token")
	write := func(text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("expired-secret")
	c := watch(t, s, datahub.Options{TokenFile: file})
	if err := fmt.Sprint(c.Collect(t.Context()).Err); !strings.Contains(err, "401") || strings.Contains(err, "expired-secret") {
		t.Errorf("error = %s, want a 401 without the token", err)
	}
	write("\ufeffBearer " + datahubtest.Token + " \r\n")
	wantLags(t, c.Collect(t.Context()), map[string]string{slack: "6", tagChanges: "15"})
}

func TestBadOptionsAreNamedWithoutSecrets(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for want, o := range map[string]datahub.Options{
		"must look like":    {URL: "gms:8080"},
		"cannot have a use": {URL: "http://me:hunter2@127.0.0.1:1"},
		"one word":          {URL: address, Token: "hunter2\nmore"},
		"no such file":      {URL: address, TokenFile: filepath.Join(t.TempDir(), "none")},
		"is empty":          {URL: address, TokenFile: os.DevNull},
	} {
		if _, err := datahub.New(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error = %v, want %q and no secret", err, want)
		}
	}
}
