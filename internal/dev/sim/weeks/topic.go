package weeks

import (
	"math"
	"slices"
	"time"
)

// topic is what is written.
type topic struct {
	loads     []Load
	rate      float64   // records a second that a partition of weight 1 gets, at the load's mean
	levels    []float64 // by tick: the multiple of rate
	weights   []float64 // by partition
	retention time.Duration
	markers   bool // the log ends with a transaction's marker, which the client does not step over

	ends [][]int64 // by partition and tick
}

func (r *Run) partitions(count int) {
	r.weights, r.members = make([]float64, count), 1+r.random.IntN(count)
	for p := range r.weights {
		r.weights[p] = r.uniform(0.75, 1)
	}
}

// traffic drives the topic by one of the loads, at a mean rate between low and high.
func (r *Run) traffic(low, high float64) {
	var load Load
	if len(r.loads) > 0 {
		load = oneOf(r, r.loads...)
	} else {
		load = r.inventLoad(oneOf(r, characters...))
	}
	r.note("load=%s", load.name)
	r.rate, r.levels = r.number("rate", low, high), make([]float64, r.ticks(longest))
	shift := time.Duration(r.random.IntN(14)) * day
	for i := range r.levels {
		r.levels[i] = load.at(r.moment(i) + shift)
	}
}

func (r *Run) anyTraffic() { r.traffic(0.02, 5000) }

// evenTraffic strays from its mean by no more than a share, for kinds whose story needs a known rate.
func (r *Run) evenTraffic(low, high, share float64) {
	r.traffic(low, high)
	for i, level := range r.levels {
		r.levels[i] = 1 + share*(level-1)/(level+1)
	}
}

// multiply changes the traffic for a while.
func (r *Run) multiply(from, until time.Duration, factor float64) {
	part := during(r, r.levels, from, until)
	for i := range part {
		part[i] *= factor
	}
}

func (r *Run) write() {
	r.ends = make([][]int64, len(r.weights))
	for p, weight := range r.weights {
		ends, written := make([]int64, r.ticks(r.end)+1), float64(1+r.random.Int64N(1e9))
		perTick := weight * r.rate * r.tick.Seconds()
		for i := range ends {
			mean := perTick * r.levels[i]
			written += mean + min(mean, mean/10+math.Sqrt(mean))*r.uniform(-1, 1)
			ends[i] = int64(written)
		}
		r.ends[p] = ends
	}
}

// meanRate is the records a second that a partition gets in a span of time.
func (r *Run) meanRate(p int, from, until time.Duration) float64 {
	ends := during(r, r.ends[p], from, until)
	return float64(ends[len(ends)-1]-ends[0]) / r.moment(len(ends)-1).Seconds()
}

// writtenAt takes the records of one tick as evenly spread over it.
func (r *Run) writtenAt(ends []int64, offset int64) time.Duration {
	i, _ := slices.BinarySearch(ends, offset+1)
	if i == 0 {
		return 0
	}
	share := float64(offset+1-ends[i-1]) / float64(ends[i]-ends[i-1])
	return r.moment(i-1) + time.Duration(share*float64(r.tick))
}
