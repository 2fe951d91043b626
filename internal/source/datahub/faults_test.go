package datahub_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/datahub/datahubtest"
)

func answer(when func(*http.Request) bool, code int, body string) datahubtest.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !when(r) {
			return false
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
		return true
	}
}

func isEventsPoll(r *http.Request) bool { return isPoll(r, events) }
func isListing(r *http.Request) bool    { return strings.HasSuffix(r.URL.Path, "/scroll") }

func TestBrokenCheckpointSpoilsOnlyItself(t *testing.T) {
	withToken := func(text string) string {
		return fmt.Sprintf(`{"offset_id":%q}`, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	for blob, want := range map[string]string{
		``:                                    "its checkpoint holds no offset",
		`null`:                                "its checkpoint holds no offset",
		`{"offset_id":null,"timestamp":null}`: "its checkpoint holds no offset",
		`{"offset_id":`:                       "its checkpoint cannot be decoded",
		`{"offset_id":7}`:                     "its checkpoint cannot be decoded",
		`{"offset_id":"!!"}`:                  "its offset id is broken: it is not base64",

		withToken(`[1]`):                                             "its offset id is broken: it is not a map",
		withToken(`{"PlatformEvent_v1-0":null}`):                     "its offset id is broken: it holds no offset",
		withToken(`{"PlatformEvent_v1-0":-1}`):                       "its offset id is broken: it holds no offset",
		withToken(`{"PlatformEvent_v1":1}`):                          "its offset id is broken: its key",
		withToken(`{"PlatformEvent_v1-2000000000":1}`):               "its offset id is broken: its partition",
		withToken(`{"PlatformEvent_v1-0":1,"other-0":1}`):            "its offset id is broken: it names more",
		withToken(`{"PlatformEvent_v1-0":1,"PlatformEvent_v1-7":1}`): "its checkpoint has more partitions",
		withToken(`{"renamed-0":1}`):                                 `its checkpoint is in topic "renamed"`,
	} {
		s := stage(t)
		s.SaveBlob("broken", blob)
		wantLags(t, watch(t, s, datahub.Options{}).Collect(t.Context()), map[string]string{slack: "6", tagChanges: "15", "broken": want})
	}
}

func TestOddResourcesSpoilOnlyThemselves(t *testing.T) {
	s := stage(t)
	s.SaveResource("urn:1", `null`)
	s.SaveResource("urn:2", `{"resourceType":"eventConsumerState","primaryKey":null,"value":null}`)
	s.SaveResource("urn:3", `{"resourceType":"eventConsumerState","primaryKey":"no-value","value":null}`)
	s.SaveResource("urn:4", `{"primaryKey":"odd-value","value":{"blob":5},"resourceType":"eventConsumerState"}`)
	s.Save(tags+"2-"+changes, datahubtest.OffsetID("acme-mcl-1", 15), saved)
	wantLags(t, watch(t, s, datahub.Options{}).Collect(t.Context()), map[string]string{
		slack: "6", tagChanges: "15", "urn:2": "its checkpoint names no consumer", "no-value": "its checkpoint holds no offset",
		"odd-value": "its checkpoint cannot be decoded", tags + "2-" + changes: "partly unknown",
	})
}

func TestUnusableCommitTimeIsUnknown(t *testing.T) {
	for _, timestamp := range []any{"null", 0, -5, saved.UnixMilli(), "1e300"} {
		s := stage(t)
		s.SaveBlob(slack, fmt.Sprintf(`{"offset_id":%q,"timestamp":%v}`, datahubtest.OffsetID(events, 4), timestamp))
		if p := watch(t, s, datahub.Options{}).Collect(t.Context()).Groups[0].Topics[0].Partitions[0]; p.Lag != 6 || p.LastCommit != 0 {
			t.Errorf("timestamp %v: partition = %+v, want lag 6 and no commit time", timestamp, p)
		}
	}
}

func TestFailedPollSpoilsOnlyItsTopicAndKeepsTheClock(t *testing.T) {
	for want, fault := range map[string]datahubtest.Fault{
		"HTTP 401: the token is": answer(isEventsPoll, 401, ""),
		"HTTP 403: the token's user needs the privilege GET_PLATFORM_EVENTS": answer(isEventsPoll, 403, ""),
		"HTTP 429: the server has no free":                                   answer(isEventsPoll, 429, ""),
		"HTTP 500":                                                           answer(isEventsPoll, 500, ""),
		"the server's offset id is broken":                                   answer(isEventsPoll, 200, `{"offsetId":null,"events":null}`),
		`the server says "no broker"`:                                        answer(isEventsPoll, 200, `{"errorMessage":"no broker"}`),
		"the reply is larger than 16 MiB":                                    answer(isEventsPoll, 200, strings.Repeat(" ", 17<<20)),
	} {
		s, registry := stage(t), prometheus.NewRegistry()
		c := watch(t, s, datahub.Options{Registerer: registry, Pipelines: []string{"slack"}})
		first := c.Collect(t.Context())

		s.SetFault(fault)
		snapshot := c.Collect(t.Context())
		wantLags(t, snapshot, map[string]string{slack: "find the end of PlatformEvent_v1: " + want, tagChanges: "15"})
		if !snapshot.Present[slack] {
			t.Errorf("%s: the pipeline no longer counts as present", want)
		}
		families, _ := registry.Gather()
		for _, m := range families[0].GetMetric() {
			if stage, n := m.GetLabel()[0].GetValue(), m.GetCounter().GetValue(); (n == 1) != (stage == "datahub_end") {
				t.Errorf("%s: %v errors in stage %s", want, n, stage)
			}
		}

		s.SetFault(nil)
		last := c.Collect(t.Context())
		if got, want := last.Groups[0].Topics[0].MaxOverdue, last.LastSuccess.Sub(first.LastSuccess); got != want {
			t.Errorf("overdue = %v after the fault, want %v since the first look", got, want)
		}
	}
}

func TestPollThatHangsLeavesTimeForTheNext(t *testing.T) {
	s := stage(t)
	s.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if isEventsPoll(r) {
			<-r.Context().Done()
		}
		return isEventsPoll(r)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	wantLags(t, watch(t, s, datahub.Options{}).Collect(ctx), map[string]string{slack: "find the end of PlatformEvent_v1: no answer", tagChanges: "15"})
}

func TestFailedListingIsNeverAnEmptyOne(t *testing.T) {
	for want, fault := range map[string]datahubtest.Fault{
		"HTTP 403: the token's user needs": answer(isListing, 403, ""),
		"HTTP 404: the URL must be":        answer(isListing, 404, ""),
		"HTTP 302: a redirect":             answer(isListing, 302, ""),
		"not the JSON of DataHub":          answer(isListing, 200, "<html>"),
		"not a list of entities":           answer(isListing, 200, `{"status":"ok"}`),
		"repeats one page":                 answer(isListing, 200, `{"scrollId":"x","entities":[]}`),
	} {
		s := stage(t)
		s.SetFault(fault)
		if err := watch(t, s, datahub.Options{}).Collect(t.Context()).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		snapshot := watch(t, s, datahub.Options{Pipelines: []string{"slack"}}).Collect(t.Context())
		wantLags(t, snapshot, map[string]string{slack: "6"})
		if snapshot.ListingError == nil {
			t.Errorf("%s: the listing passes for complete", want)
		}
	}
}

func TestFailedLookUpIsNotAMissingPipeline(t *testing.T) {
	s := stage(t)
	s.SetFault(answer(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/aspects/") }, 500, ""))
	snapshot := watch(t, s, datahub.Options{Pipelines: []string{"new"}}).Collect(t.Context())
	wantLags(t, snapshot, map[string]string{slack: "6", tagChanges: "15", datahub.GroupName("new"): "look up its checkpoint: HTTP 500"})
	if len(snapshot.Present) != 0 {
		t.Errorf("presence = %v, want it unknown", snapshot.Present)
	}
}

func TestUnreadEventLeavesAnEstimate(t *testing.T) {
	isRead := func(r *http.Request) bool { return r.FormValue("limit") == "1" }
	otherPartition := fmt.Sprintf(`{"offsetId":%q,"events":[{"value":"{\"header\":{\"timestampMillis\":5}}"}]}`, datahubtest.OffsetID("acme-mcl-1", 21, 31))
	for name, fault := range map[string]datahubtest.Fault{
		"busy":          answer(isRead, 429, ""),
		"broken":        answer(isRead, 500, ""),
		"another event": answer(isRead, 200, otherPartition),
	} {
		s := stage(t)
		s.SetFault(fault)
		collector := watch(t, s, datahub.Options{RecordTimes: true, Groups: func(g string) bool { return g == tagChanges }})
		if topic := collector.Collect(t.Context()).Groups[0].Topics[0]; topic.Estimated != 2 || topic.LagSum != 15 {
			t.Errorf("%s: topic = %+v, want its lag and two estimates", name, topic)
		}
		if n := polls(s, "1"); name == "busy" && n != 1 {
			t.Errorf("a busy server was asked for %d events, want 1", n)
		}
		s.SetFault(nil)
		if estimated := collector.Collect(t.Context()).Groups[0].Topics[0].Estimated; estimated != 0 {
			t.Errorf("%s: %d estimates in the next cycle", name, estimated)
		}
	}
}

func TestOddCheckpointsRaiseNoAlertForOthers(t *testing.T) {
	s := stage(t)
	s.SaveBlob(datahub.GroupName("blank"), `{"offset_id":null}`)
	s.SaveBlob(datahub.GroupName("wide")+"-MetadataChangeLog_Versioned_v1", `{"offset_id":"!"}`)
	snapshot := watch(t, s, datahub.Options{Pipelines: []string{"wide"}}).Collect(t.Context())
	if left := snapshot.Unmeasured; len(left) != 2 || left[0].Reason != collector.Unsupported || left[1].Reason != collector.Failed {
		t.Errorf("left out: %v", left)
	}
	if !snapshot.Present[datahub.GroupName("wide")] {
		t.Errorf("presence = %v", snapshot.Present)
	}
}
