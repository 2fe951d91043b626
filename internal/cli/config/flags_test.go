package config

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// load reads a command line and, unless it is empty, a config file. It contacts nobody.
func load(t *testing.T, content string, args ...string) ([]Cluster, error) {
	t.Helper()
	if content != "" {
		path := filepath.Join(t.TempDir(), "lagwatch.yml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--config.file="+path)
	}
	flags, err := Parse(args, io.Discard)
	if err != nil {
		return nil, err
	}
	return flags.Clusters()
}

func mustLoad(t *testing.T, content string, args ...string) []Cluster {
	t.Helper()
	clusters, err := load(t, content, args...)
	if err != nil {
		t.Fatal(err)
	}
	return clusters
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want an error with %q and no secret, got %v", want, err)
	}
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t, "")[0]
	wantEqual(t, c.Settings, collector.Settings{
		Cluster: "kafka:9092", Interval: 15 * time.Second, MaxSeries: 5_000_000, Shard: lag.Shard{Count: 1},
		DetailBudget: 20_000, MaxProbes: 32_768, Policy: alerts.Learning(),
	})
	wantEqual(t, c.Kafka.FetchBudget, 16<<20)
}

func TestFlagsAsPeopleTypeThem(t *testing.T) {
	c := mustLoad(t, "", "--kafka.server= a , SASL_SSL://b:1,", "--kafka.server=::1", "--kafka.server=[::1]:2",
		"--alert.lag.warn=20,000", "--alert.lag.page=1e+06", "--alert.lag-seconds.warn=90", "--alert.lag-seconds.page=1d",
		"--alert.checkpoint.warn=1.5H", "--alert.checkpoint.page=OFF", "--collect.fetch-budget=2 mib", "--collect.granularity=Topic",
		"--collect.partition-owners=True", "--tls.enabled=false", "--shard=2/3", "--group.exclude=")[0]
	wantEqual(t, c.Kafka.Servers, []string{"a:9092", "b:1", "[::1]:9092", "[::1]:2"})
	wantEqual(t, c.Kafka.FetchBudget, 2<<20)
	wantEqual(t, c.Kafka.Security.TLS, nil)
	wantEqual(t, c.Groups.Allows("any"), true)
	wantEqual(t, c.Settings, collector.Settings{
		Cluster: "a:9092", Interval: 15 * time.Second, MaxSeries: 5_000_000, Shard: lag.Shard{Index: 2, Count: 3},
		Granularity: collector.ByTopic, PartitionOwners: true, DetailBudget: 20_000, MaxProbes: 32_768,
		Policy: alerts.Policy{Trends: true, Behind: alerts.Learning().Behind, Defaults: alerts.Thresholds{
			Lag:        alerts.Threshold[int64]{Warn: 20_000, Page: 1_000_000},
			LagSeconds: alerts.Threshold[time.Duration]{Warn: 90 * time.Second, Page: 24 * time.Hour},
			Checkpoint: alerts.Threshold[time.Duration]{Warn: 90 * time.Minute},
		}},
	})
}

func TestBadFlags(t *testing.T) {
	t.Setenv(passwordVariable, "")
	t.Setenv(regionVariable, "")
	for line, want := range map[string]string{
		"--kafka.server=a:port":           `--kafka.server: address 1 is not HOST or HOST:PORT`,
		"--kafka.server=a:70000":          "is not HOST",
		"--kafka.server=9092":             "is not HOST",
		"--kafka.server=http://a:1":       "is not HOST",
		"--kafka.server=me:hunter2@a:1":   "cannot hold a login",
		"--kafka.server=":                 "--kafka.server: is empty",
		"--alert.lag.warn=0":              "give a value above zero, or off",
		"--alert.lag.warn=-1":             "not a whole number",
		"--alert.lag.warn=10.000":         "not a whole number",
		"--alert.lag.page=5000":           "--alert.lag.warn (10000) is above --alert.lag.page (5000)",
		"--alert.checkpoint.warn=10":      "not a time with a unit",
		"--collect.interval=0s":           "must be above zero",
		"--collect.fetch-budget=-1":       "not a size",
		"--shard=3/3":                     "from 0 to N-1",
		"--group.filter=(":                "--group.filter: error parsing regexp",
		"--tls.enabled=maybe":             "neither true nor false",
		"--kafka.labels=a-b=c":            "not a label name",
		"--web.telemetry-path=/healthz":   "taken by another page",
		"--log.level=loud":                "--log.level",
		"--datahub.pipeline=p":            "needs --datahub.url",
		"--datahub.url=gms":               "is not a URL",
		"--server.tls.enabled":            "needs --server.tls.cert-file",
		"--tls.enabled --tls.ca-file=no":  "no such file",
		"--tls.enabled --tls.key-file=no": "cert_file must be configured",

		"--sasl.enabled":                         "needs a mechanism",
		"--sasl.mechanism=md5":                   "is not one of plain",
		"--sasl.enabled --sasl.mechanism=awsiam": "needs an AWS region",

		"--sasl.enabled --sasl.mechanism=plain --sasl.username=u":                               "needs a password",
		"--sasl.enabled --sasl.mechanism=plain --sasl.username=u --sasl.password-file=no":       "password file: no such file",
		"--sasl.enabled --sasl.mechanism=oauthbearer --sasl.username=u --sasl.password=hunter2": "needs a token URL",
		"--sasl.enabled --sasl.mechanism=gssapi --sasl.username=u --sasl.password=hunter2":      "needs a realm",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := load(t, "", strings.Fields(line)...)
			wantError(t, err, want)
		})
	}
}

// The list is kafka_exporter's own.
func TestEveryFlagOfKafkaExporterIsTaken(t *testing.T) {
	flags, err := Parse(strings.Fields(`--web.listen-address=:9404 --web.telemetry-path=/m --kafka.server=a:1 --kafka.version=2.0.0
		--kafka.labels=a=b=c,dropped,d= --kafka.allow-auto-topic-creation --topic.filter=.* --group.filter=.* --topic.exclude=^$ --group.exclude=^$
		--no-offset.show-all --concurrent.enable=true --refresh.metadata=30s --topic.workers=100 --group.workers=100 --group.metrics.timeout=5m
		--sasl.enabled --sasl.handshake=false --sasl.mechanism=GSSAPI --sasl.username=u --sasl.password=p --sasl.aws-region=r
		--sasl.oauthbearer-token-url=u --sasl.oauthbearer-scopes=a,b --sasl.service-name=kafka --sasl.kerberos-config-path=k --sasl.realm=R
		--sasl.keytab-path=k --sasl.kerberos-auth-type=userAuth --sasl.disable-PA-FX-FAST --tls.enabled --tls.insecure-skip-tls-verify
		--tls.server-name=n --tls.ca-file=c --tls.cert-file= --tls.key-file= --no-server.tls.enabled --no-server.tls.mutual-auth-enabled
		--server.tls.ca-file= --server.tls.cert-file= --server.tls.key-file= --no-use.consumelag.zookeeper --zookeeper.server=a --zookeeper.server=b
		--verbosity 0 --log.enable-sarama --log.level=info --log.format=logfmt`), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, flags.Labels, map[string]string{"a": "b", "d": ""})
	wantEqual(t, flags.kafka.Security.SASL.Keytab, "")
	wantEqual(t, len(flags.Notes), 12+2) // the flags with no effect, and two items of the labels
}

func TestATimeTakesEachOfPrometheussUnits(t *testing.T) {
	got, err := words.ParseDuration("1y2w3d4h5m6s7ms")
	if want := (365+14+3)*24*time.Hour + 4*time.Hour + 5*time.Minute + 6007*time.Millisecond; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
