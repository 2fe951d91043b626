package release

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const sceneConfig = `
clusters:
  - {name: main, servers: %q, expected_groups: [gone, healthy]}
  - {name: unlisted, servers: %q}
  - {name: down, servers: %q}
overrides:
  - match: {group: stalled}
    lag: {warn: 2, page: 5}
    lag_seconds: {warn: 1m, page: 5m}
    checkpoint: {warn: 1s, page: 2s}
    show_headers: [traceparent]
    event_time: {header: occurred_at}
`

// scene is a running lagwatch with enough wrong around it to show every gauge and JSON field.
type scene struct {
	*testbed.Lagwatch
	config string // the flag that names its file
}

func stageScene(t *testing.T) scene {
	t.Helper()
	addr := testbed.StartKafka(t, testbed.Options{}).Addr()
	s := testbed.NewStage(t, addr)
	s.CreateTopic("orders", 1, "retention.ms=3600000")
	s.Write("orders", 0, 10, testbed.At(time.Now().Add(-50*time.Minute)), testbed.Header("traceparent", "00-1"))
	s.Commit("healthy", "orders", 0, 10)
	s.Commit("ahead", "orders", 0, 50)
	s.Commit("stalled", "orders", 0, 2)
	s.Join(testbed.MemberOptions{Group: "stalled", Topics: []string{"orders"}, Idle: true})
	s.CreateTopic("trimmed", 1)
	s.Write("trimmed", 0, 1000)
	s.Commit("lost", "trimmed", 0, 2)
	s.DeleteBelow("trimmed", 0, 500)
	s.CreateTopic("busy", 1)
	s.Write("busy", 0, 10_000) // the default warning level
	s.Commit("behind", "busy", 0, 0)

	fake, unlisted := testbed.StartFake(t)
	fake.ControlKey(int16(kmsg.ListGroups), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		response := request.ResponseKind().(*kmsg.ListGroupsResponse)
		response.ErrorCode = kerr.CoordinatorLoadInProgress.Code
		return response, nil, true
	})

	file := filepath.Join(t.TempDir(), "lagwatch.yml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, sceneConfig, addr, unlisted, testbed.FreeAddr()), 0o600))
	l := testbed.Serve(t, "--config.file="+file, "--collect.partition-owners")
	l.Await(testbed.AtLeast(3, "kafka_consumergroup_max_checkpoint_overdue_seconds", "consumergroup", "stalled"),
		testbed.Is(0, "lagwatch_group_listing_complete", "kafka_cluster", "unlisted"), testbed.Is(0, "lagwatch_up", "kafka_cluster", "down"))
	return scene{l, "--config.file=" + file}
}

// operatorsFiles writes the released config file and the files that it and the flags name, and returns their folder.
func operatorsFiles(t *testing.T) string {
	t.Helper()
	server := httptest.NewTLSServer(nil) // only for its certificate
	server.Close()
	keyBytes, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}))
	config := strings.Join(fixture(t, "lagwatch.yml"), "\n")

	dir := t.TempDir()
	for name, content := range map[string]string{
		"cert.pem": cert, "key.pem": key, "password": "secret\n", "web.yml": "{}",
		"krb5.conf":    "[libdefaults]\ndefault_realm = EXAMPLE.TEST\n",
		"keytab":       "\x05\x02\x00\x00\x00\x00", // a header and no entry
		"lagwatch.yml": strings.NewReplacer("$CERT", strconv.Quote(cert), "$KEY", strconv.Quote(key)).Replace(config),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

type reply struct {
	status            int
	contentType, body string
}

func get(t *testing.T, url string) reply {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header.Get("Content-Type"), string(body)}
}
