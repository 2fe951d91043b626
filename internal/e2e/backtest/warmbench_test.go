//go:build linux

package backtest_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	replaying "github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// BenchmarkWarmStartOf2000Groups learns 15 days of kafka_exporter's sums from a real Prometheus. One group in five is a job.
func BenchmarkWarmStartOf2000Groups(b *testing.B) {
	const seconds = 15 * day
	url := startPrometheus(b, b.TempDir(), "--web.enable-remote-write-receiver", "--storage.tsdb.min-block-duration=40d", "--storage.tsdb.max-block-duration=40d")
	now := time.Now()
	for i := range benchGroups {
		upTo := []func(int64, int) int64{hourly, nightly, prompt}[min(i%10, 2)]
		labels := []string{"consumergroup", fmt.Sprint("group-", i), "job", "kafka", "topic", fmt.Sprint("topic-", i/groupsPerTopic)}
		var commits, lags []byte
		for second := int64(0); second <= seconds; second += scrapeSeconds {
			at := now.UnixMilli() - 1000*(seconds-second)
			commits, lags = appendSample(commits, at, 1e7+50*upTo(second, 0)), appendSample(lags, at, 50*(second-upTo(second, 0)))
		}
		request := appendSeries(appendSeries(nil, commitMetric+"_sum", labels, commits), "kafka_consumergroup_lag_sum", labels, lags)
		if _, err := call(http.MethodPost, url+"/api/v1/write", string(snappy.Encode(nil, request))); err != nil {
			b.Fatal(err)
		}
	}

	source := replaying.Source{Prometheus: config.Prometheus{URL: url}, Named: func(string) config.Cluster {
		return config.Cluster{Settings: new(world).settings(15*time.Second, collector.Automatic)}
	}}
	serverSeconds := func() float64 {
		metrics, err := testbed.Scrape(b.Context(), url+"/metrics")
		if err != nil {
			b.Fatal(err)
		}
		return metrics.Sum("process_cpu_seconds_total")
	}
	for b.Loop() {
		before, serverBefore := cpuSeconds(), serverSeconds()
		lessons, err := replaying.Learn(b.Context(), source, now)
		if err != nil || len(lessons.Clusters) != 1 || lessons.Clusters[0].Measured() != benchGroups {
			b.Fatal(err, lessons.History)
		}
		b.ReportMetric(cpuSeconds()-before, "CPU-s")
		b.ReportMetric(serverSeconds()-serverBefore, "Prometheus-CPU-s")
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// These write the messages of Prometheus's remote write.

func appendField(to []byte, number byte, content []byte) []byte {
	return append(binary.AppendUvarint(append(to, number<<3|2), uint64(len(content))), content...)
}

func appendSample(to []byte, at, value int64) []byte {
	sample := binary.LittleEndian.AppendUint64(append(make([]byte, 0, 32), 1<<3|1), math.Float64bits(float64(value)))
	return appendField(to, 2, binary.AppendUvarint(append(sample, 2<<3), uint64(at)))
}

func appendSeries(to []byte, name string, labels []string, samples []byte) []byte {
	var series []byte
	for pair := range slices.Chunk(append([]string{"__name__", name}, labels...), 2) {
		series = appendField(series, 1, appendField(appendField(nil, 1, []byte(pair[0])), 2, []byte(pair[1])))
	}
	return appendField(to, 1, append(series, samples...))
}
