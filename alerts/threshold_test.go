package alerts_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lagwatch/lagwatch/alerts"
)

// The oracle is a table with the grade of each value.
func TestAgainstATableOfGrades(t *testing.T) {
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

		for value, want := range grades {
			if got := threshold.Judge(int64(value)); got != want {
				t.Fatalf("%+v on %v: got %s, want %s", threshold, value, got, want)
			}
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
