package config

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const sample = `clusters:
  - name: prod
    servers: [a:1, b]
    tls: true
    expected_groups: [audit]
  - servers: [c:3]
expected_groups: [billing]
overrides:
  - match: {group: billing-.*, topic: orders}
    lag: {warn: 100, page: 1000}
    checkpoint: {warn: 2m, page: off}
    isolation: read_uncommitted
    offset_reset: latest
  - match: {cluster: prod}
    lag_seconds: off
    event_time: {header: ce_time, format: epoch_millis}
    show_headers: [traceparent]
`

func TestFile(t *testing.T) {
	clusters := mustLoad(t, sample)
	prod, other := clusters[0], clusters[1]
	wantEqual(t, prod.Kafka.Servers, []string{"a:1", "b:9092"})
	wantEqual(t, [2]bool{prod.Kafka.Security.TLS != nil, other.Kafka.Security.TLS != nil}, [2]bool{true, false})
	wantEqual(t, other.Settings.Cluster, "c:3")
	wantEqual(t, prod.Settings.Policy.Expected, []string{"audit", "billing"})
	wantEqual(t, other.Settings.Policy.Expected, []string{"billing"})

	limits := func(cluster, group, topic string) alerts.Thresholds {
		return prod.Settings.Policy.Rules(cluster, group, topic).Thresholds
	}
	wantEqual(t, limits("prod", "billing-eu", "orders"), alerts.Thresholds{
		Lag: alerts.Threshold[int64]{Warn: 100, Page: 1000}, Checkpoint: alerts.Threshold[time.Duration]{Warn: 2 * time.Minute},
	})
	wantEqual(t, limits("preprod", "billing-eu", "orders-old"), alerts.Learning().Defaults)

	first, second := prod.Settings.Policy.Overrides[0], prod.Settings.Policy.Overrides[1]
	wantEqual(t, *first.Isolation, lag.ReadUncommitted)
	wantEqual(t, *first.StartsAtLatest, true)
	wantEqual(t, *second.EventTime, lag.EventTime{Header: "ce_time", Format: lag.EpochMillis})
	wantEqual(t, second.ShowHeaders, []string{"traceparent"})
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	samePattern := cmp.Transformer("pattern", func(r *regexp.Regexp) (text string) {
		if r != nil {
			text = r.String()
		}
		return text
	})
	for name, content := range map[string]string{
		"BOM and CRLF":     "\uFEFF" + replace("\n", " \r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + sample + "---\n",
		"case and hyphens": replace("expected_groups", "Expected-Groups", "off}", "OFF}", "latest", "Latest"),
		"through Helm":     replace(": off", ": false", "1000", "1e+03"),
		"quotes":           replace("100,", `" 100",`, "1000", `"1,000"`),
		"lone values":      replace("[billing]", "billing", "[a:1, b]", "a:1,b", "[traceparent]", "traceparent"),
		"merges":           replace("{warn: 100, page: 1000}", "{<<: [{warn: 1, page: 1000}, {page: 2}], warn: 100}"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(mustLoad(t, sample), mustLoad(t, content), samePattern); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadFiles(t *testing.T) {
	const login = "clusters:\n- servers: a\n  sasl: {mechanism: plain, username: u, "
	for _, row := range [][2]string{
		{"\noverides: []", `lagwatch.yml: line 2: unknown key "overides"; the keys here are clusters, expected_groups, overrides`},
		{"overrides:\n- lag:\n    warn: 1\n    page: x", `line 4: overrides[0].lag.page: is not a whole number`},
		{"overrides:\n- lag: {warn: 5, page: 4}", "line 2: overrides[0].lag: warn (5) is above page (4)"},
		{"overrides:\n- lag: {page: 4}", "line 2: overrides[0].lag: the warn level of the flags (10000) is above page (4)"},
		{"overrides:\n- checkpoint: {warn: 1h}", "warn (1h) is above the page level of the flags (30m)"},
		{"overrides:\n- lag: {warn: 10,000}", "line 2: overrides[0].lag: an unknown key with no value"},
		{"overrides:\n- lag: {warn: }", "overrides[0].lag.warn: has no value"},
		{"overrides:\n- lag: 5", "must be off, or have the keys warn and page"},
		{"overrides:\n- match: {group: a)(b}", "overrides[0].match.group: error parsing regexp"},
		{"overrides:\n- match: {group: [a, b]}", "must be one value"},
		{"overrides:\n- match: billing", "expected keys (cluster, group, topic)"},
		{"overrides:\n- match:\n  group: a", `line 3: overrides[0]: unknown key "group"`},
		{"overrides:\n- isolation: dirty", "is not one of read_committed, read_uncommitted"},
		{"overrides:\n- event_time: {format: rfc3339}", "event_time: has no header"},
		{"overrides: []\nOverrides: []", "line 2: overrides: is given twice"},
		{"overrides: []\noverrides: []", `line 2: mapping key "overrides" already defined`},
		{"overrides: []\n---\nclusters: []", "line 3: a second YAML document"},
		{"overrides:\n\t- lag: off", "line 2: found character that cannot start any token (indent with spaces"},
		{"clusters:\n- name:\u00a0a\n  servers: a", "has a no-break space"},
		{"# nothing yet", "lists no clusters, and there is no --kafka.server"},
		{"overrides: [&a {<<: *a}]", "contains itself"},
		{"clusters: [{name: a}]", "clusters[0]: has no servers"},
		{"clusters: [{servers: a}, {servers: a}]", "clusters[1]: another cluster has the name"},
		{"clusters:\n- servers: a\n  tls: {ca_file: none.pem}", "line 3: clusters[0].tls: TLS: unable to read CA cert"},
		{login + "password:hunter2}", "line 3: clusters[0].sasl: an unknown key with no value"},
		{login + "password: *hunter2}", "put it in quotes"},
		{login + "password: !hunter2 }", "put it in quotes"},
		{login + "password: !!int hunter2}", "put it in quotes"},
		{login + "password: hunter2, password_file: f}", "give one"},
		{login + "password_env: hunter2}", "is not set"},
		{"clusters: [{servers: a}]\nexpected_groups: ['urn:li:dataHubAction:p']", "needs --datahub.url"},
		{strings.Repeat("#", maxFileBytes+1), "larger than the limit"},
	} {
		t.Run(row[1], func(t *testing.T) {
			_, err := load(t, row[0])
			wantError(t, err, row[1])
		})
	}
}

func TestFileAgainstFlags(t *testing.T) {
	_, err := load(t, sample, "--kafka.server=a")
	wantError(t, err, "lists clusters, so drop --kafka.server")
	_, err = load(t, sample, "--group.exclude=bill")
	wantError(t, err, `"billing" is expected`)
	mustLoad(t, "overrides: [{match: {topic: t}, lag: {page: 4}}, {lag: {warn: 2}}]", "--kafka.server=a")
}

func TestExpectedGroupsAreSplitBetweenKafkaAndDataHub(t *testing.T) {
	t.Setenv(datahubTokenVariable, "token\n")
	hub := []string{"--datahub.url=http://gms:8080/", "--datahub.pipeline=a"}
	clusters := mustLoad(t, "expected_groups: [billing, 'urn:li:dataHubAction:b']", append(hub, "--kafka.server=k")...)
	wantEqual(t, clusters[0].Settings.Policy.Expected, []string{"billing"})
	wantEqual(t, clusters[1].Settings.Policy.Expected, []string{"urn:li:dataHubAction:a", "urn:li:dataHubAction:b"})
	wantEqual(t, clusters[1].DataHub.Pipelines, []string{"a", "b"})
	wantEqual(t, [2]string{clusters[1].Settings.Cluster, clusters[1].DataHub.Token}, [2]string{"gms:8080", "token"})

	alone := mustLoad(t, "", hub...)
	wantEqual(t, len(alone) == 1 && alone[0].Kafka == nil, true)
	_, err := load(t, "expected_groups: [billing]", hub...)
	wantError(t, err, "needs a Kafka cluster")
}

func FuzzFile(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("overrides: [{match: {group: a}, lag: {warn: 500000}}, {match: {group: b}, lag: {page: 900000}}]"))
	f.Add([]byte("overrides: [{match: {group: a}, checkpoint: {page: 1m}}, {match: {group: a|b}, checkpoint: {warn: 30s}}]"))
	f.Add([]byte("overrides: [&a {lag: &b {warn: 1}}, {<<: *a, lag_seconds: *b}]"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if regexp.MustCompile(`(?i)file|env|\\|\x00`).Match(content) {
			t.Skip("it may name a file or a variable to read")
		}
		parsed := file{flags: fileContext{levels: typedLevels{}.baseline()}}
		if err := parsed.parse(content); err != nil {
			return
		}
		for _, o := range parsed.overrides {
			if err := o.Lag.Apply(alerts.Threshold[int64]{}).Validate(); err != nil {
				t.Errorf("an override got a bad threshold: %v", err)
			}
		}
	})
}
