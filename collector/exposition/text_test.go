package exposition

import (
	"bufio"
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

func TestTextEqualsExpfmts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	texts := []string{"", "plain", `a.b+"c"`, `back\slash`, "new\nline", "😀", "}{,="}
	numbers := []float64{0, 1, -1, 0.001, 999999, 1e6, 1700000000.123, 1 << 62, math.Inf(1), math.Inf(-1)}
	for range 500 {
		family, oracle := Family{Name: "gauge", Help: texts[random.IntN(len(texts))]}, &dto.MetricFamily{Type: dto.MetricType_GAUGE.Enum()}
		if random.IntN(2) == 0 {
			family.Name, oracle.Type = "counter_total", dto.MetricType_COUNTER.Enum()
		}
		oracle.Name, oracle.Help = &family.Name, &family.Help
		for range 1 + random.IntN(20) {
			series := Series{Value: numbers[random.IntN(len(numbers))]}
			metric := &dto.Metric{Gauge: &dto.Gauge{Value: &series.Value}, Counter: &dto.Counter{Value: &series.Value}}
			for _, name := range []string{"a", "b", "c"}[:random.IntN(4)] {
				value := texts[random.IntN(len(texts))]
				series.Labels, metric.Label = series.Labels.With(name, value), append(metric.Label, &dto.LabelPair{Name: &name, Value: &value})
			}
			family.Series, oracle.Metric = append(family.Series, series), append(oracle.Metric, metric)
		}

		var got, want bytes.Buffer
		w := bufio.NewWriter(&got)
		family.write(w, "")
		if _, err := expfmt.MetricFamilyToText(&want, oracle); err != nil || w.Flush() != nil || got.String() != want.String() {
			t.Fatalf("%v:\n%s\nwant\n%s", err, &got, &want)
		}
	}
}
