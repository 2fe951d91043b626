//go:build unix

package backtest

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

var benchRange = flag.Duration("range", 7*24*time.Hour, "how much history the benchmark replays")

const (
	benchGroups     = 2000
	groupsPerTopic  = 2
	benchPartitions = 3
	scrapeSeconds   = 60
	benchStart      = 1_772_000_040 // in Unix seconds
	crashOneIn      = 100           // of the groups; they stop five hours after the start
)

// BenchmarkWeekOf2000Groups reads from a stand-in for Prometheus, whose cost is included.
func BenchmarkWeekOf2000Groups(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(serveHistory))
	defer server.Close()
	client, err := api.NewClient(api.Config{Address: server.URL})
	if err != nil {
		b.Fatal(err)
	}
	from, all := time.Unix(benchStart, 0), func(string) bool { return true }
	options := prometheus.Options{API: v1.NewAPI(client), From: from, To: from.Add(*benchRange), Scope: func(name string) prometheus.Scope {
		return prometheus.Scope{Name: name, Interval: 15 * time.Second, Groups: all, Topics: all}
	}}
	for b.Loop() {
		report, err := Run(b.Context(), options, func(string) collector.Settings { return collector.Settings{Policy: alerts.Learning()} }, func(time.Time) {})
		if err != nil {
			b.Fatal(err)
		}
		if report.Totals.Groups != benchGroups || report.Totals.GroupsPaged != benchGroups/crashOneIn {
			b.Fatalf("totals: %+v", report.Totals)
		}
	}
	var usage syscall.Rusage
	if runtime.GOOS == "linux" && syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
		b.ReportMetric(time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds()/float64(b.N), "CPU-s/op")
	}
}

var rangeOfQuery = regexp.MustCompile(`\[(\d+)ms]`)

// serveHistory answers the reader's two queries with kafka_exporter's two needed series.
func serveHistory(w http.ResponseWriter, r *http.Request) {
	at, _ := strconv.ParseFloat(r.FormValue("time"), 64)
	milliseconds, _ := strconv.ParseFloat(rangeOfQuery.FindStringSubmatch(r.FormValue("query"))[1], 64)
	first, last := (int64(at-milliseconds/1000)/scrapeSeconds+1)*scrapeSeconds, int64(at)
	if strings.Contains(r.FormValue("query"), "count_over_time") {
		samples := (last - first + scrapeSeconds) / scrapeSeconds * benchPartitions * (benchGroups + benchGroups/groupsPerTopic)
		_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[0,"%d"]}]}}`, samples)
		return
	}

	text := []byte(`{"status":"success","data":{"resultType":"matrix","result":[`)
	series := func(labels string, stop, behind int64) {
		text = fmt.Appendf(text, `{"metric":{"job":"kafka","instance":"exporter:9308",%s},"values":[`, labels)
		for second := first; second <= last; second += scrapeSeconds {
			text = append(strconv.AppendInt(append(text, '['), second, 10), `,"`...)
			text = append(strconv.AppendInt(text, 1e6+50*(min(second, stop)-benchStart)-behind, 10), `"],`...)
		}
		text = append(text[:len(text)-1], "]},"...)
	}
	for i := 0; i < benchGroups*benchPartitions && first <= last; i++ {
		_, _ = w.Write(text)
		text = text[:0]
		group, stop := i/benchPartitions, last
		if group%crashOneIn == 0 {
			stop = benchStart + 5*3600
		}
		partition := fmt.Sprintf(`"topic":"topic-%d","partition":"%d"`, group/groupsPerTopic, i%benchPartitions)
		if group%groupsPerTopic == 0 {
			series(fmt.Sprintf(`"__name__":%q,%s`, "kafka_topic_partition_current_offset", partition), last, 0)
		}
		series(fmt.Sprintf(`"__name__":%q,"consumergroup":"group-%d",%s`, "kafka_consumergroup_current_offset", group, partition), stop, 100)
	}
	_, _ = w.Write([]byte(strings.TrimSuffix(string(text), ",") + "]}}"))
}
