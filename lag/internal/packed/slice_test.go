package packed_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/lagwatch/lagwatch/lag"
	"github.com/lagwatch/lagwatch/lag/internal/packed"
)

// fill sets every field, unexported ones too, so that one that a layout forgets fails the test.
func fill(random *rand.Rand, v reflect.Value) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	if v.Kind() != reflect.Struct && random.IntN(3) == 0 {
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int64:
		v.SetInt([]int64{-1, math.MinInt64, math.MaxInt64, random.Int64N(1000), random.Int64()}[random.IntN(5)])
	case reflect.Uint8:
		v.SetUint(random.Uint64N(256))
	case reflect.Float32:
		v.SetFloat(random.NormFloat64())
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"trace": string(rune('a' + random.IntN(26)))}))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(random, v.Elem())
	default:
		for _, field := range v.Fields() {
			fill(random, field)
		}
	}
}

// roundTrip reuses the slice and the rows' memory, as the collector does.
func roundTrip[T any, L packed.Layout[T]](t *testing.T, slice *packed.Slice[T, L]) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	var got []T
	for range 300 {
		rows := make([]T, 1+random.IntN(8))
		for i := range rows {
			fill(random, reflect.ValueOf(&rows[i]).Elem())
		}
		slice.Pack(rows)
		if got = slice.Unpack(got); !reflect.DeepEqual(got, rows) {
			t.Fatalf("packed %+v\nunpacked %+v", rows, got)
		}
	}
}

func TestClocksLoseNothing(t *testing.T) { roundTrip(t, new(lag.Clocks)) }
