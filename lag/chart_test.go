package lag

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAChartKeepsItsLatestPointsAndNeverChangesWhatItShared(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	count := func() float32 { return float32(random.Int64N(1 << random.IntN(60))) }
	var chart Chart
	var all []Point
	for i := range 500 {
		shared, before := chart.Points(), chart.Points().Unpack(nil)
		all = append(all, Point{1_800_000_000 + 60*int64(i), count(), count(), count(), uint16(random.IntN(1 << 16)), uint16(i)})
		chart.Append(all[i])
		got := chart.Points().Unpack(nil)
		if len(got) < min(len(all), leastPoints) || len(got) > MostPoints || !slices.Equal(got, all[len(all)-len(got):]) {
			t.Fatalf("after %d points: %v", len(all), got)
		}
		if !slices.Equal(shared.Unpack(nil), before) {
			t.Fatalf("point %d changed an earlier snapshot's", i)
		}
	}
}
