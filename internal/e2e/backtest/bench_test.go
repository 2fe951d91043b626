//go:build linux

package backtest_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var (
	benchRange = flag.Duration("range", 7*24*time.Hour, "how much history the benchmark replays")
	baseline   = flag.String("baseline", "", "another lagwatch binary, for the benchmark to compare with")
)

const (
	benchGroups     = 2000
	groupsPerTopic  = 2
	benchPartitions = 3
	scrapeSeconds   = 60
	crashOneIn      = 100 // of the groups; they stop five hours after the start
)

// BenchmarkWeekOf2000Groups reads from a stand-in for Prometheus, whose CPU time is not counted.
func BenchmarkWeekOf2000Groups(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(serveHistory))
	defer server.Close()
	binary := testbed.Binary(b)
	measure := func(binary, prefix string) (cpu float64) {
		command := exec.CommandContext(b.Context(), binary, "backtest", "--output=json", "--prometheus.url="+server.URL,
			"--from="+began.Format(time.RFC3339), until(*benchRange))
		started := time.Now()
		output, err := command.Output()
		var report struct{ Totals backtest.Totals }
		if err != nil || json.Unmarshal(output, &report) != nil || report.Totals.Groups != benchGroups || report.Totals.GroupsPaged != benchGroups/crashOneIn {
			b.Fatalf("%v, with the totals %+v", err, report.Totals)
		}
		cpu = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
		b.ReportMetric(time.Since(started).Seconds(), prefix+"s")
		b.ReportMetric(cpu, prefix+"CPU-s")
		b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, prefix+"peak-MiB")
		return cpu
	}
	for b.Loop() {
		if cpu := measure(binary, ""); *baseline != "" {
			b.ReportMetric(measure(*baseline, "baseline-")/cpu, "times-less-CPU")
		}
	}
}

var rangeOfQuery = regexp.MustCompile(`\[(\d+)ms]`)

// serveHistory counts or gives the raw samples of kafka_exporter's commits and ends, whichever the query names.
func serveHistory(w http.ResponseWriter, r *http.Request) {
	query := r.FormValue("query")
	if strings.Contains(query, "last_over_time") { // nothing comes before the week
		_, _ = fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":[]}}`)
		return
	}
	at, _ := strconv.ParseFloat(r.FormValue("time"), 64)
	milliseconds, _ := strconv.ParseFloat(rangeOfQuery.FindStringSubmatch(query)[1], 64)
	first, last := (int64(at-milliseconds/1000)/scrapeSeconds+1)*scrapeSeconds, int64(at)
	commits, ends := strings.Contains(query, commitMetric), strings.Contains(query, endMetric)
	if strings.Contains(query, "count_over_time") {
		samples, counts := (last-first+scrapeSeconds)/scrapeSeconds*benchPartitions*benchGroups, ""
		if commits {
			counts = fmt.Sprintf(`{"metric":{"metric":%q},"value":[0,"%d"]},{"metric":{"metric":%q},"value":[0,"%d"]}`, commitMetric, samples, endMetric, samples/groupsPerTopic)
		}
		_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, counts)
		return
	}

	out, comma := bufio.NewWriterSize(w, 1<<16), ""
	_, _ = out.WriteString(`{"status":"success","data":{"resultType":"matrix","result":[`)
	series := func(labels string, stop, behind int64) {
		text := fmt.Appendf(out.AvailableBuffer(), `%s{"metric":{"job":"kafka","instance":"exporter:9308",%s},"values":[`, comma, labels)
		for second := first; second <= last; second += scrapeSeconds {
			text = append(strconv.AppendInt(append(text, '['), second, 10), `,"`...)
			text = append(strconv.AppendInt(text, 1e6+50*(min(second, stop)-began.Unix())-behind, 10), `"],`...)
		}
		_, _ = out.Write(append(text[:len(text)-1], "]}"...))
		comma = ","
	}
	for i := 0; i < benchGroups*benchPartitions && first <= last; i++ {
		group, stop := i/benchPartitions, last
		if group%crashOneIn == 0 {
			stop = began.Unix() + 5*hour
		}
		partition := fmt.Sprintf(`"topic":"topic-%d","partition":"%d"`, group/groupsPerTopic, i%benchPartitions)
		if ends && group%groupsPerTopic == 0 {
			series(fmt.Sprintf(`"__name__":%q,%s`, endMetric, partition), last, 0)
		}
		if commits {
			series(fmt.Sprintf(`"__name__":%q,"consumergroup":"group-%d",%s`, commitMetric, group, partition), stop, 100)
		}
	}
	_, _ = out.WriteString("]}}")
	_ = out.Flush()
}
