package config

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeProperties(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "client.properties")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandConfigGivesTheServersUnlessOthersAreGiven(t *testing.T) {
	path := writeProperties(t, "bootstrap.servers=INTERNAL://a:1, my-listener://b:2\nsecurity.protocol=SSL\n")
	c := mustLoad(t, "", "--command-config="+path)[0]
	wantEqual(t, c.Kafka.Servers, []string{"a:1", "b:2"})
	wantEqual(t, c.Settings.Cluster, "a:1")
	wantEqual(t, mustLoad(t, "overrides: []", "--command-config="+path, "--kafka.server=c")[0].Kafka.Servers, []string{"c:9092"})

	clusters := mustLoad(t, "clusters: [{command_config: "+path+"}, {command_config: "+path+", servers: d}]")
	wantEqual(t, [2]string{clusters[0].Settings.Cluster, clusters[1].Settings.Cluster}, [2]string{"a:1", "d:9092"})
	wantEqual(t, clusters[1].Kafka.Security.CommandConfig.Path, path)
}

func TestCommandConfigAgainstOtherSettings(t *testing.T) {
	path := writeProperties(t, "security.protocol=SSL")
	for _, row := range [][3]string{
		{"", "--command-config=" + path, "has no bootstrap.servers"},
		{"", "--command-config=" + path + ".none", "--command-config: open"},
		{"", "--command-config=" + path + " --tls.enabled", "drop lagwatch's own settings"},
		{"clusters: {servers: a}", "--command-config=" + path, "lists clusters, so drop"},
		{"clusters: {servers: a, tls: true, command_config: " + path + "}", "", "line 1: clusters: command_config: it sets up TLS"},
	} {
		_, err := load(t, row[0], strings.Fields(row[1])...)
		wantError(t, err, row[2])
	}
}

func TestAWSRegionComesFromTheServersName(t *testing.T) {
	t.Setenv(regionVariable, "")
	const server = "b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098"
	mustLoad(t, "", "--kafka.server="+server, "--sasl.enabled", "--sasl.mechanism=awsiam")
	mustLoad(t, "clusters: {sasl: {mechanism: awsiam}, servers: '"+server+"'}")
	_, err := load(t, "clusters:\n  servers: a\n  sasl: {mechanism: awsiam}")
	wantError(t, err, "line 3: clusters.sasl: SASL awsiam needs an AWS region")
}

func TestWhatIsIgnoredOrRenamedIsNotedOnce(t *testing.T) {
	garbage := writeProperties(t, "bootstrap.servers=a\nssl.truststore.location=x")
	for line, want := range map[string]string{
		"--tls.enabled --tls.insecure-skip-tls-verify --tls.ca-file=" + garbage: "--tls.ca-file is ignored",
		"--use.consumelag.zookeeper":  "--use.consumelag.zookeeper is ignored",
		"--kafka.labels=stage=prod":   "renamed to exported_stage",
		"--command-config=" + garbage: "ssl.truststore.location has no effect: security.protocol is PLAINTEXT",
	} {
		flags, err := Parse(strings.Fields(line), io.Discard)
		for i := 0; i < 2 && err == nil; i++ { // the second is a reload
			_, err = flags.Clusters()
		}
		if err != nil || len(flags.Notes) != 1 || !strings.Contains(flags.Notes[0], want) {
			t.Errorf("%s: want one note with %q, got %+v and %v", line, want, flags, err)
		}
	}
}

func TestLabelsThatClashAreRenamed(t *testing.T) {
	flags, err := Parse([]string{"--kafka.labels=type=a,exported_type=b,cause=c,job=d,severity=e"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, flags.Labels, map[string]string{"exported_exported_type": "a", "exported_type": "b", "exported_cause": "c", "job": "d", "severity": "e"})
}
