package lag

import "math"

// Unknown is the value of any number that is not known: an offset, a count, a rate or a span of
// time. It is below all others, so it reaches no threshold and max passes over it.
// An unknown point in time is the zero time, as elsewhere in Go. A Reading's optional fields, which most
// sources never set, are unknown while they have their zero value.
const Unknown = math.MinInt64

// Number is a type that can be Unknown.
type Number interface{ ~int | ~int64 | ~float64 }

// Least is the smaller of two numbers, passing over one that is Unknown.
func Least[N Number](a, b N) N {
	if a == Unknown || b == Unknown {
		return max(a, b)
	}
	return min(a, b)
}

// Sum adds two counts that are not negative, and saturates. It is Unknown if either is.
func Sum(a, b int64) int64 {
	if a == Unknown || b == Unknown {
		return Unknown
	}
	return a + min(b, math.MaxInt64-a)
}
