package spark

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

func TestAPartitionBelowANamedOneIsNotTheQuerys(t *testing.T) {
	root := write(t, t.TempDir(), files{"q/offsets/0": offsetFile(`{"orders":{"1":5}}`), "q/commits/0": commitFile})
	if got := read(t, kafka.Scope{}, root).Groups[0].Unassigned["orders"]; !slices.Equal(got, []int{0}) {
		t.Errorf("unassigned: %v, want partition 0", got)
	}
}

func TestALastPartitionIsTheQuerysUntilABatchLeavesItOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s sightings
		look := func(batchAt time.Time) []int {
			s.nextCycle()
			return s.unassigned("orders", []lag.Commit{{Offset: 5}, {Offset: lag.NoCommit}}, progress{since: batchAt})
		}
		before := time.Now().Add(-time.Second)
		look(before)
		time.Sleep(time.Hour)
		if got := look(before); got != nil {
			t.Errorf("with no batch since the partition was seen, unassigned: %v", got)
		}
		if got := look(time.Now()); !slices.Equal(got, []int{1}) {
			t.Errorf("after a batch, unassigned: %v, want partition 1", got)
		}
	})
}
