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
	b := NewBuilder(func(family *dto.MetricFamily) bool {
		var got, want bytes.Buffer
		w := bufio.NewWriter(&got)
		_, wantErr := expfmt.MetricFamilyToText(&want, family)
		if err := writeFamily(w, family); err != nil || wantErr != nil || w.Flush() != nil || got.String() != want.String() {
			t.Fatalf("%v, %v:\n%s\nwant\n%s", err, wantErr, &got, &want)
		}
		return true
	})
	var pairs Pairs
	for range 500 {
		for range 1 + random.IntN(20) {
			var labels Labels
			for _, name := range []string{"a", "b", "c"}[:random.IntN(4)] {
				labels = pairs.With(labels, name, texts[random.IntN(1+random.IntN(len(texts)))])
			}
			b.Add(labels, numbers[random.IntN(len(numbers))])
		}
		b.Emit([]string{"gauge", "counter_total"}[random.IntN(2)], "Help.")
	}
}
