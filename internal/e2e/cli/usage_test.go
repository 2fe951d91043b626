package cli_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestBadUsageIsOneLine(t *testing.T) {
	server := "--kafka.server=" + testbed.FreeAddr()
	for want, args := range map[string][]string{
		"unknown long flag '--kafka.sever'":  {"check", "--kafka.sever=x"},
		"unexpected chek":                    {"chek"},
		"argument 2, after --sasl.password":  {"--sasl.password=", "hunter2"},
		"--output: is not one of":            {"check", "--output=xml"},
		"is above --alert.lag.page":          {"check", "--alert.lag.warn=10", "--alert.lag.page=5"},
		"--config.file: open":                {"--config.file=" + t.TempDir() + "/none.yml"},
		"--web.config.file: open":            {"--web.config.file=" + t.TempDir() + "/none.yml"},
		"line 2: overrides[0]: unknown key":  {"--config.check", "--config.file=" + configFile(t, "overrides:\n- lags: {warn: 1}\n")},
		"SASL scram-sha512 needs a username": {"--sasl.enabled", "--sasl.mechanism=scram-sha512"},
	} {
		t.Run(want, func(t *testing.T) { wantOneLine(t, testbed.Run(t, append(args, server)...), 3, want) })
	}
}

func TestHelpAndVersionGoToStdout(t *testing.T) {
	for flag, want := range map[string]string{"--help": "--kafka.server", "-h": "check [<flags>]", "--version": "lagwatch, version"} {
		if r := testbed.Run(t, flag); r.Code != 0 || !strings.Contains(r.Stdout, want) || strings.Contains(r.Stdout, "zookeeper") {
			t.Errorf("%s: want exit 0, %q and no hidden flag, got %+v", flag, want, r)
		}
	}
}

func TestHelpShowsTheCommonFlagsFirst(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"check", "--help"}} {
		common, others, _ := strings.Cut(testbed.Run(t, args...).Stdout, "Other flags:")
		if !strings.Contains(common, "--command-config") || strings.Count(common, "\n  --") > 10 || !strings.Contains(others, "--tls.ca-file") {
			t.Errorf("%s: want a few flags, and then the rest; got:\n%s", args, common)
		}
	}
}

func TestConfigCheckContactsNobody(t *testing.T) {
	var contacted atomic.Bool
	addr := listen(t, func(net.Conn) { contacted.Store(true) })
	r := testbed.Run(t, "--config.check", "--config.file="+configFile(t, "clusters: [{servers: ['"+addr+"']}]"), "--datahub.url=http://"+addr, "--datahub.name=hub")
	if r.Code != 0 || !strings.Contains(r.Stdout, "valid") || contacted.Load() {
		t.Errorf("want exit 0 and no connection, got %+v, contacted: %t", r, contacted.Load())
	}
}

func TestCheckSaysWhatIsAtTheAddress(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	// The long timeout shows that none of these waits for it: the test would end first.
	for _, row := range []struct{ name, addr, timeout, want string }{
		{"nothing", testbed.FreeAddr(), "1h", "connection refused"},
		{"a web server", web.Listener.Addr().String(), "1h", "not Kafka"},
		{"an SSH server", listen(t, func(c net.Conn) { _, _ = io.WriteString(c, "SSH-2.0-OpenSSH_9.2\r\n") }), "1h", `not Kafka: it sent "SSH-`},
		{"one that hangs up", listen(t, func(c net.Conn) { _ = c.Close() }), "1h", "hung up"},
		{"one that says nothing", listen(t, silence), "1s", "no answer"},
	} {
		t.Run(row.name, func(t *testing.T) {
			r := testbed.Run(t, "check", "--kafka.server="+row.addr, "--timeout="+row.timeout)
			wantOneLine(t, r, 3, row.want)
			wantOneLine(t, r, 3, row.addr)
		})
	}
}

func TestTakenWebPortIsOneLine(t *testing.T) {
	r := testbed.Run(t, "--kafka.server="+testbed.FreeAddr(), "--web.listen-address="+listen(t, silence))
	wantOneLine(t, r, 1, "address already in use")
}
