package lag_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lagwatch/lagwatch/lag"
)

func ExampleSum() {
	committed := lag.Offsets{End: 100, Stable: 100, Commit: 90}
	trimmed := lag.Offsets{Start: 60, End: 100, Stable: 100, Commit: lag.NoCommit}
	fmt.Println(committed.Lag(), trimmed.Lag(), lag.Sum(committed.Lag(), trimmed.Lag()))
	// Output: 10 40 50
}

func ExampleOffsets_Window() {
	// A transaction has written offsets 200 to 249 and is still open.
	o := lag.Offsets{Stable: 200, End: 250, Commit: 200}
	fmt.Println(o.Lag(), o.Window(o.Resume(), lag.ReadCommitted), o.Window(o.Resume(), lag.ReadUncommitted))
	// Output: 50 0 50
}

// The oracle counts offsets one by one, and subtracts nothing.
func TestAgainstCounting(t *testing.T) {
	const size = 12
	count := func(holds func(offset int64) bool) (n int64) {
		for offset := range int64(2 * size) {
			if holds(offset) {
				n++
			}
		}
		return n
	}

	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var partitions []lag.Offsets
		var total int64
		for range random.IntN(5) {
			o := lag.Offsets{End: random.Int64N(size), Commit: random.Int64N(size+6) - 3}
			o.Start, o.Stable = random.Int64N(o.End+1), random.Int64N(o.End+1)
			first, committed := random.Int64N(size), o.Commit >= 0
			unread := func(i int64) bool { return i < o.End && (committed && i >= o.Commit || !committed && i >= o.Start) }
			replayed := func(i int64) bool { return unread(i) && i >= o.Start && i >= first }

			got := [...]int64{o.Lag(), o.Lost(), o.Ahead(), o.Window(first, lag.ReadCommitted), o.Window(first, lag.ReadUncommitted)}
			want := [...]int64{
				count(unread),
				count(func(i int64) bool { return unread(i) && i < o.Start }),
				count(func(i int64) bool { return i >= o.End && i < o.Commit }),
				count(func(i int64) bool { return replayed(i) && i < o.Stable }),
				count(replayed),
			}
			if got != want {
				t.Fatalf("%+v, first %d: lag, lost, ahead and windows are %v, want %v", o, first, got, want)
			}
			partitions, total = append(partitions, o), total+want[0]
		}
		var got int64
		for _, p := range partitions {
			got = lag.Sum(got, p.Lag())
		}
		if got != total {
			t.Fatalf("%+v: total %d, want %d", partitions, got, total)
		}
	}
}

func TestExtremesDoNotOverflow(t *testing.T) {
	huge := lag.Offsets{Start: math.MinInt64, End: math.MaxInt64, Commit: math.MinInt64}
	if huge.Lag() != math.MaxInt64 || huge.Ahead() != 0 || lag.Sum(huge.Lag(), huge.Lag()) != math.MaxInt64 {
		t.Errorf("lag %d, ahead %d, total %d", huge.Lag(), huge.Ahead(), lag.Sum(huge.Lag(), huge.Lag()))
	}
}
