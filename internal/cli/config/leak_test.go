package config

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// mark is in every secret of the samples.
const mark = "hunter2"

var secretFiles = map[string][]string{
	"--command-config": {`bootstrap.servers=a:1
security.protocol=SASL_SSL
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
  username="u" \
  password="hunter2";
ssl.truststore.type=JKS
ssl.truststore.location=
ssl.truststore.password=hunter2
ssl.enabled.protocols=TLSv1.3
ssl.key.password=hunter2
ssl.endpoint.identification.algorithm=https
ssl.keystore.password=hunter2
`, `client.id=c
bootstrap.servers=a:1
security.protocol=SASL_PLAINTEXT
sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=OAuthBearerLoginCallbackHandler
sasl.jaas.config=OAuthBearerLoginModule required clientId="c" clientSecret="hunter2" scope="s";
sasl.oauthbearer.token.endpoint.url=https://login/token
sasl.oauthbearer.client.credentials.client.secret=hunter2
`},
	"--config.file": {`clusters:
- name: 'prod'
  servers: [a]
  sasl:
    mechanism: plain
    password: hunter2
    username: "u"
  connect:
  - url: http://connect
    username: u
    password: 'hunter2'
overrides:
- match: {group: "a"}
  lag: off
`, `clusters: [{servers: a, sasl: {mechanism: plain, username: u, password: hunter2}, name: prod}]
`},
}

const secretCommandLine = "check\n--kafka.server=a\n--kafka.labels=a=b\n--sasl.enabled\n--sasl.mechanism=plain\n--sasl.username=u\n" +
	"--sasl.password=hunter2\n--kafka.cluster-name\nprod\n--log.level=info\n--timeout=1s"

// printable loads a command line, and returns its error, its notes and each setting that lagwatch may show later.
func printable(args ...string) (text string, loaded bool) {
	flags, err := Parse(args, io.Discard)
	if err != nil {
		return err.Error(), false
	}
	clusters, err := flags.Clusters()
	shown := []any{err, flags.Notes, flags.Labels}
	for _, c := range clusters {
		security, _ := c.Kafka.Security.Current()
		shown = append(shown, c.Settings.Cluster, c.Kafka.Servers, security.TLS)
		if login := security.SASL; login != nil {
			shown = append(shown, login.Username, login.TokenURL)
		}
		for _, connect := range c.Kinds.Connect {
			shown = append(shown, connect.URL)
		}
	}
	return fmt.Sprint(shown...), err == nil
}

func wantNoLeak(t *testing.T, sample string, load func(string) (string, bool)) {
	t.Helper()
	if text, loaded := load(sample); !loaded {
		t.Fatalf("the sample does not load: %s", text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 800 {
		mangled := testbed.Mangle(random, sample, mark)
		if text, _ := load(mangled); strings.Contains(strings.ToLower(text), mark) {
			t.Errorf("%q\nshows %s", mangled, text)
		}
	}
}

func TestMangledFilesLeakNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for flag, samples := range secretFiles {
		for _, sample := range samples {
			wantNoLeak(t, sample, func(content string) (string, bool) {
				_ = os.Remove(path) // truncating it would wait for the disk
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
				return printable(flag + "=" + path)
			})
		}
	}
}

func TestMangledCommandLinesLeakNoSecret(t *testing.T) {
	asShell := func(line string) (string, bool) { return printable(strings.Fields(line)...) }
	asList := func(line string) (string, bool) { return printable(strings.Split(line, "\n")...) }
	wantNoLeak(t, secretCommandLine, asShell)
	wantNoLeak(t, secretCommandLine, asList)
}

func TestASecretInPlaceOfItsFileIsNotShown(t *testing.T) {
	for _, line := range []string{
		"--sasl.enabled --sasl.mechanism=plain --sasl.username=u --sasl.password-file=",
		"--tls.enabled --tls.ca-file=leak_test.go --tls.ca-password-file=",
	} {
		_, err := load(t, "", strings.Fields(line+mark)...)
		wantError(t, err, "password file: no such file")
	}
}

func TestNoFlagsErrorRepeatsItsValue(t *testing.T) {
	app, _, _ := new(Flags).commandLine(io.Discard)
	for _, command := range app.Model().Commands {
		for _, flag := range slices.Concat(app.Model().Flags, command.Flags) {
			if command.Name == "help" {
				continue
			}
			args := []string{command.Name, "--" + flag.Name + "=(" + mark + " ://"}
			args = append(args, map[string][]string{"wait": {"--group=g"}, "backtest": {"--from=1d", "--prometheus.url=p"}}[command.Name]...)
			if _, err := Parse(args, io.Discard); err != nil && strings.Contains(err.Error(), mark) {
				t.Errorf("%s: %v", args, err)
			}
		}
	}
}
