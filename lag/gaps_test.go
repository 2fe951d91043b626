package lag

import (
	"slices"
	"testing"
	"time"
)

func TestPeriodOfCommits(t *testing.T) {
	const second, minute = time.Second, time.Minute
	steady := func(n int) []time.Duration { return slices.Repeat([]time.Duration{5 * second}, n) }
	for name, c := range map[string]struct {
		gaps []time.Duration
		want time.Duration
	}{
		"no commits":        {nil, 0},
		"two gaps":          {[]time.Duration{10 * minute, 10 * minute}, 0},
		"steady":            {steady(100), 5 * second},
		"two incidents":     {slices.Concat(steady(9), []time.Duration{40 * minute}, steady(9), []time.Duration{40 * minute}, steady(9)), 5 * second},
		"flink":             {[]time.Duration{10 * minute, 601 * second, 20 * minute, 599 * second}, 10 * minute},
		"hourly batch":      {slices.Repeat(append(steady(48), 56*minute), 3), 56 * minute},
		"irregular traffic": {[]time.Duration{3 * minute, 50 * minute, 11 * minute, 25 * minute, 7 * minute, 90 * minute}, 0},
	} {
		var gaps Gaps
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
		for _, gap := range c.gaps {
			for range 3 { // partitions
				gaps.Add(at, at+gap.Milliseconds())
			}
			at += gap.Milliseconds()
		}
		if got := gaps.Period(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
