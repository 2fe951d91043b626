package paging

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// One Kafka is watched under three names: by two replicas at partition granularity, and by one at each of the others.
const byPartition, byTopic, byNeed = "by.partition", "by.topic", "by.need"

var clusters = []string{byPartition, byTopic, byNeed}

// steady holds the verdict of each group but stalling, and all that the webhook may get for it.
var steady = map[string]struct {
	verdict string
	events  []string
}{
	"healthy":            {"ok", nil},
	"idle":               {"ok", nil},
	"markers":            {"ok", nil},
	lookalike:            {"ok", nil},
	"console-consumer-1": {"ok", nil},
	"behind":             {"warn", []string{"warning firing KafkaConsumerLag"}},
	"ahead":              {"warn", []string{"warning firing KafkaConsumerCommitPastEnd"}},
	"buried":             {"page", []string{"page firing KafkaConsumerLag"}},
	"robbed":             {"page", []string{"page firing KafkaConsumerRecordsLost"}},
	"never-started":      {"page", []string{"page firing KafkaConsumerGroupMissing"}},
}

func TestAConsumerThatStopsCommittingWarnsPagesAndResolves(t *testing.T) {
	t.Parallel()
	addr := kafka.Get(t).Addr()
	consumers := stageConsumers(t, addr)
	flags := []string{"--kafka.server=" + addr, "--config.file=" + writeConfig(t, config), "--group.exclude=^(blind|restarts|payments|search|unlisted)-",
		"--alert.checkpoint.warn=8s", "--alert.checkpoint.page=24s", "--alert.lag.page=1000000", "--alert.lag-seconds.page=2h"}
	serve := func(more ...string) string {
		l := testbed.Serve(t, slices.Concat(flags, more, []string{"--alert.for=2s", "--collect.interval=1s", "--collect.timeout=20s"})...)
		l.Await(testbed.Is(0, "kafka_consumergroup_waiting_records", "consumergroup", "markers"))
		return l.Addr
	}
	began := time.Now()
	p := startPager(t, consumers.metricsAddr,
		serve("--kafka.cluster-name="+byPartition), serve("--kafka.cluster-name="+byPartition),
		serve("--kafka.cluster-name="+byTopic, "--collect.granularity=topic"),
		serve("--kafka.cluster-name="+byNeed, "--collect.granularity=auto"))
	const alert = " KafkaConsumerCheckpointOverdue"
	awaitInEach := func(event string) (last stack.Notification) {
		for _, cluster := range clusters {
			last = p.await(event, "kafka_cluster", cluster, "consumergroup", stalling)
		}
		return last
	}

	consumers.committing.Store(false)
	awaitInEach("warning firing" + alert)
	verdicts, overdue := check(t, flags)
	if overdue < 24 { // a slow machine may get here only once the page is due
		wantVerdicts(t, verdicts, "warn")
	}

	page := awaitInEach("page firing" + alert)
	wantHelp(t, page)
	verdicts, _ = check(t, flags)
	wantVerdicts(t, verdicts, "page")

	consumers.committing.Store(true)
	awaitInEach("page resolved" + alert)
	verdicts, _ = check(t, flags)
	wantVerdicts(t, verdicts, "ok")

	for _, cluster := range clusters {
		got := p.events("kafka_cluster", cluster, "consumergroup", stalling)
		want := []string{"warning firing" + alert, "page firing" + alert, "page resolved" + alert}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s on %s (-want +got):\n%s", stalling, cluster, diff)
		}
		for group, want := range steady {
			for _, event := range want.events {
				p.await(event, "kafka_cluster", cluster, "consumergroup", group)
			}
			if diff := cmp.Diff(want.events, p.events("kafka_cluster", cluster, "consumergroup", group)); diff != "" {
				t.Errorf("%s on %s (-want +got):\n%s", group, cluster, diff)
			}
		}
	}
	awaitValue(t, p.Stack, 3, `count(ALERTS{consumergroup="buried", team="shop", severity="critical"})`) // one a cluster, whatever the replicas
	awaitValue(t, p.Stack, 1, `absent(ALERTS{consumergroup=""})`)                                        // nothing is blind
	awaitValue(t, p.Stack, 1, `absent({kafka_cluster="`+byTopic+`", partition!=""})`)
	wantAlertInputs(t, p)
	wantHealthyRules(t, p)
	t.Run("dashboards", func(t *testing.T) { testDashboards(t, p.Stack, began) })
}

// check returns each group's verdict from `lagwatch check`, and how overdue stalling's checkpoint is.
func check(t *testing.T, flags []string) (verdicts map[string]string, overdue float64) {
	t.Helper()
	result := testbed.Run(t, append([]string{"check", "--output=json"}, flags...)...)
	var document struct {
		Groups []struct {
			Group, Verdict string
			Overdue        float64 `json:"checkpoint_overdue_seconds"`
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil {
		t.Fatalf("%v: %+v", err, result)
	}
	verdicts = map[string]string{}
	for _, g := range document.Groups {
		verdicts[g.Group] = g.Verdict
		if g.Group == stalling {
			overdue = g.Overdue
		}
	}
	return verdicts, overdue
}

func wantVerdicts(t *testing.T, got map[string]string, ofStalling string) {
	t.Helper()
	want := map[string]string{stalling: ofStalling}
	for group, g := range steady {
		want[group] = g.verdict
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("check's verdicts (-want +got):\n%s", diff)
	}
}

// wantHelp checks that the page tells its reader what is known, and leads to the group's status page.
func wantHelp(t *testing.T, page stack.Notification) {
	t.Helper()
	wantAnnotations(t, page, map[string]string{"summary": "(pages at 24s). Cause: not_committing."})
	wantPage(t, page.Annotations["status_url"], stalling)
}
