package alerts_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lagwatch/lagwatch/alerts"
)

// The oracle grades each partition alone from a table of values, and takes the worst.
func TestAgainstGradingEachPartition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		threshold := alerts.Threshold[int64]{Warn: random.Int64N(8), Page: random.Int64N(8)}
		var grades [10]alerts.Level
		for _, step := range []struct {
			from  int64
			level alerts.Level
		}{{threshold.Warn, alerts.Warn}, {threshold.Page, alerts.Page}} {
			if step.from != alerts.Off {
				copy(grades[step.from:], slices.Repeat([]alerts.Level{step.level}, len(grades)))
			}
		}

		values, want := make([]int64, random.IntN(5)), alerts.OK
		for i := range values {
			values[i] = random.Int64N(int64(len(grades)))
			want = max(want, grades[values[i]])
		}
		if got := threshold.Judge(values...); got != want {
			t.Fatalf("%+v on %v: got %s, want %s", threshold, values, got, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for threshold, valid := range map[alerts.Threshold[int64]]bool{
		{Warn: 5, Page: 5}: true, {Warn: 5, Page: alerts.Off}: true, {Warn: alerts.Off, Page: 5}: true,
		{Warn: 6, Page: 5}: false, {Warn: -1, Page: 5}: false,
	} {
		if err := threshold.Validate(); (err == nil) != valid {
			t.Errorf("%+v: %v", threshold, err)
		}
	}
}
