// Package backtest_test runs lagwatch backtest on histories that are loaded into a real Prometheus.
package backtest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	commitMetric  = "kafka_consumergroup_current_offset"
	endMetric     = "kafka_topic_partition_current_offset"
	startMetric   = "kafka_topic_partition_oldest_offset"
	membersMetric = "kafka_consumergroup_members"
)

var began = time.Date(2026, time.March, 6, 9, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) { testbed.Main(m) }

// history holds samples as OpenMetrics lines, by series.
type history map[string]*bytes.Buffer

func (h history) add(at time.Time, value int64, metric, labels string) {
	series := metric + "{" + labels + "}"
	if h[series] == nil {
		h[series] = new(bytes.Buffer)
	}
	fmt.Fprintf(h[series], "%s %d %d.%03d\n", series, value, at.Unix(), at.UnixMilli()%1000)
}

func partitionLabels(target, topic string, partition int) string {
	return fmt.Sprintf(`%s,topic=%q,partition="%d"`, target, topic, partition)
}

func withGroup(labels, group string) string { return fmt.Sprintf("%s,consumergroup=%q", labels, group) }

func (h history) text() string {
	var text bytes.Buffer
	for _, series := range slices.Sorted(maps.Keys(h)) {
		text.Write(h[series].Bytes())
	}
	return text.String()
}

// serve loads the history into a Prometheus, and returns its URL.
func (h history) serve(t *testing.T, flags ...string) string {
	t.Helper()
	testbed.SkipIfShort(t)
	data := t.TempDir()
	load := exec.CommandContext(t.Context(), "promtool", "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics", write(t, h.text()+"# EOF\n"), data)
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
	return startPrometheus(t, data, flags...)
}

func startPrometheus(t testing.TB, data string, flags ...string) string {
	t.Helper()
	addr := testbed.FreeAddr()
	return launch(t, "http://"+addr, "/-/ready", exec.Command("prometheus", append(flags, "--config.file="+write(t, ""),
		"--storage.tsdb.path="+data, "--storage.tsdb.retention.time=100y", "--web.listen-address="+addr)...))
}

// andVictoriaMetrics returns URLs by the server's name: that of Prometheus, and in the heavy tests also that of VictoriaMetrics.
func (h history) andVictoriaMetrics(t *testing.T, prometheus string, flags ...string) map[string]string {
	t.Helper()
	if !testbed.Heavy() {
		return map[string]string{"Prometheus": prometheus}
	}
	addr := testbed.FreeAddr()
	url := launch(t, "http://"+addr, "/health", exec.Command("victoria-metrics",
		append(flags, "-storageDataPath="+t.TempDir(), "-retentionPeriod=100y", "-httpListenAddr="+addr)...))
	text := h.text()
	if _, err := call(http.MethodPost, url+"/api/v1/import/prometheus", text); err != nil {
		t.Fatal(err)
	}
	samples := strings.Count(text, "\n")
	testbed.Eventually(t, func() error {
		metrics, err := testbed.Scrape(t.Context(), url+"/metrics")
		if added := metrics.Sum("vm_rows_added_to_storage_total"); err == nil && int(added) < samples {
			return fmt.Errorf("%v of %d samples are stored", added, samples)
		}
		return err
	})
	if _, err := call(http.MethodGet, url+"/internal/force_flush", ""); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"Prometheus": prometheus, "VictoriaMetrics": url}
}

func launch(t testing.TB, url, readyPath string, command *exec.Cmd) string {
	t.Helper()
	server, err := testbed.Launch(command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	testbed.Eventually(t, func() error {
		if _, err := call(http.MethodGet, url+readyPath, ""); err != nil {
			return fmt.Errorf("%w\n%s", err, server.Tail())
		}
		return nil
	})
	return url
}

func call(method, url, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return "", fmt.Errorf("%s: %s", response.Status, answer)
	}
	return string(answer), err
}

func write(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func until(length time.Duration) string { return "--to=" + began.Add(length).Format(time.RFC3339) }

func run(t *testing.T, url string, flags ...string) testbed.Result {
	t.Helper()
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--to=") }) {
		flags = append(flags, until(100*time.Hour))
	}
	return testbed.Run(t, append([]string{"backtest", "--prometheus.url=" + url, "--from=" + began.Format(time.RFC3339)}, flags...)...)
}

func replay(t *testing.T, url string, flags ...string) (report backtest.Report) {
	t.Helper()
	result := run(t, url, append(flags, "--output=json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	return report
}
