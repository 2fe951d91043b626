package cli

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Package config tests its own files and flags. These tests are for those that libraries read, and for what fails later.

const mark = "hunter2"

func wantNoLeak(t *testing.T, input string, args ...string) (code int) {
	t.Helper()
	var out strings.Builder
	if code = Run(t.Context(), args, &out, &out); strings.Contains(out.String(), mark) {
		t.Errorf("%q\nshows %s", input, &out)
	}
	return code
}

func tempFile(t *testing.T, folder, content string) string {
	t.Helper()
	path := filepath.Join(folder, "file")
	_ = os.Remove(path) // truncating it would wait for the disk
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMangledHTTPSettingsLeakNoSecret(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for _, c := range [][2]string{
		{"--prometheus.http-config-file", "basic_auth:\n  username: u\n  password: hunter2\ntls_config:\n  server_name: p\n"},
		{"--prometheus.http-config-file", "{authorization: {type: Bearer, credentials: hunter2}, http_headers: {X-Key: {secrets: [hunter2]}}}"},
		{"--web.config.file", "basic_auth_users:\n  u: $2y$04$hunter2" + strings.Repeat("a", 46) + "\nhttp_server_config:\n  http2: false\n"},
	} {
		check := func(content string) int {
			return wantNoLeak(t, content, "--config.check", "--kafka.server=127.0.0.1:1", "--prometheus.url=127.0.0.1:1", c[0]+"="+tempFile(t, folder, content))
		}
		if check(c[1]) != 0 {
			t.Fatalf("the sample does not load: %s", c[1])
		}
		for range 200 {
			check(testbed.Mangle(random, c[1], mark))
		}
	}
}

func TestAPasswordThatBreaksItsURLIsRefused(t *testing.T) {
	for _, flag := range []string{"--prometheus.url", "--connect.url", "--datahub.url", "--sasl.oauthbearer-token-url"} {
		for _, sign := range []string{"/", "?", "#", " ", "%"} {
			address := flag + "=http://u:1" + sign + mark + "@127.0.0.1:1"
			code := wantNoLeak(t, address, "--config.check", "--kafka.server=127.0.0.1:1", address,
				"--sasl.enabled", "--sasl.mechanism=oauthbearer", "--sasl.username=u", "--sasl.password=p")
			if code != exitUnknown {
				t.Errorf("%s: exit code %d", address, code)
			}
		}
	}
}

func TestAFailedRequestLeaksNoSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	_, kafka := testbed.StartFake(t)
	for _, host := range []string{server.Listener.Addr().String(), testbed.FreeAddr()} {
		login := tempFile(t, t.TempDir(), "basic_auth: {username: u, password_file: hunter2}")
		connect := tempFile(t, t.TempDir(), "clusters: {servers: '"+kafka+"', connect: {url: 'http://"+host+"', username: u, password_file: hunter2}}")
		for _, line := range []string{
			"backtest --from=1h --prometheus.url=http://u:hunter2@" + host + "/?token=hunter2",
			"backtest --from=1h --prometheus.url=" + host + " --prometheus.http-config-file=" + login,
			"check --output=json --kafka.server=" + kafka + " --connect.url=http://u:hunter2@" + host,
			"check --output=json --config.file=" + connect,
			"check --datahub.url=http://" + host + " --datahub.token-file=hunter2",
			"check --datahub.url=http://" + host + " --datahub.token-file=" + tempFile(t, t.TempDir(), mark),
		} {
			wantNoLeak(t, line, strings.Fields(line)...)
		}
	}
}
