// Package backtest_test runs lagwatch backtest on histories that are loaded into a real Prometheus.
package backtest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	fmt.Fprintf(h[series], "%s %d %.3f\n", series, value, float64(at.UnixMilli())/1000)
}

func partitionLabels(target, topic string, partition int) string {
	return fmt.Sprintf(`%s,topic=%q,partition="%d"`, target, topic, partition)
}

func withGroup(labels, group string) string { return fmt.Sprintf("%s,consumergroup=%q", labels, group) }

// serve loads the history into a Prometheus, and returns its URL.
func (h history) serve(t *testing.T, flags ...string) string {
	t.Helper()
	testbed.SkipIfShort(t)
	var text bytes.Buffer
	for _, series := range slices.Sorted(maps.Keys(h)) {
		text.Write(h[series].Bytes())
	}
	data := t.TempDir()
	load := exec.CommandContext(t.Context(), "promtool", "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics", write(t, text.String()+"# EOF\n"), data)
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}

	addr := testbed.FreeAddr()
	prometheus, err := testbed.Launch(exec.Command("prometheus", append(flags, "--config.file="+write(t, ""),
		"--storage.tsdb.path="+data, "--storage.tsdb.retention.time=100y", "--web.listen-address="+addr)...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(prometheus.Kill)
	testbed.Eventually(t, func() error {
		response, err := http.Get("http://" + addr + "/-/ready")
		if err != nil {
			return fmt.Errorf("%w\n%s", err, prometheus.Tail())
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("status %s", response.Status)
		}
		return nil
	})
	return "http://" + addr
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, url string, flags ...string) testbed.Result {
	t.Helper()
	return testbed.Run(t, append([]string{"backtest", "--prometheus.url=" + url,
		"--from=" + began.Format(time.RFC3339), "--to=" + began.Add(100*time.Hour).Format(time.RFC3339)}, flags...)...)
}

func replay(t *testing.T, url string, flags ...string) (report backtest.Report) {
	t.Helper()
	result := run(t, url, append(flags, "--output=json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	return report
}
