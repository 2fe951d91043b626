package lag

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fillAtRandom sets every field, so that one that is added to Partition and not packed fails the test.
func fillAtRandom(random *rand.Rand, v reflect.Value, owners []*Owner) {
	number := func() int64 {
		return []int64{0, Unknown, math.MaxInt64, random.Int64N(1000), random.Int64()}[random.IntN(5)]
	}
	stamp := func() time.Time { return []time.Time{{}, time.UnixMilli(1 + random.Int64N(1<<50))}[random.IntN(2)] }
	for _, field := range v.Fields() {
		switch to := field.Addr().Interface().(type) {
		case *bool:
			*to = random.IntN(2) == 0
		case *int64:
			*to = number()
		case *time.Duration:
			*to = time.Duration(number())
			if *to != Unknown {
				*to = to.Truncate(time.Millisecond)
			}
		case *Instant:
			*to = At(stamp())
		case *Motion:
		case **Owner:
			*to = owners[random.IntN(len(owners))]
		case **Record:
			*to = []*Record{nil, {Offset: number(), Time: stamp()}, {Headers: map[string]string{"trace": fmt.Sprint(number())}}}[random.IntN(3)]
		default:
			fillAtRandom(random, field, owners)
		}
	}
}

func TestPackingLosesNothing(t *testing.T) {
	random, owners := rand.New(rand.NewPCG(1, 1)), []*Owner{nil, {ClientID: "a"}, {ClientID: "b"}}
	for range 200 {
		partitions := make([]Partition, 1+random.IntN(8))
		for i := range partitions {
			fillAtRandom(random, reflect.ValueOf(&partitions[i]).Elem(), owners)
			partitions[i].ID = int32(i)
		}
		kept := (&Progress{Partitions: partitions}).Keep(true)
		if diff := cmp.Diff(partitions, kept.Unpacked()); diff != "" || kept.Partitions != nil {
			t.Fatal(diff)
		}
	}
}
