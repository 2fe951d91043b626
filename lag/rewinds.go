package lag

import (
	"time"
)

// Rewinds follows one partition whose commit went back, until it gets past where it had been.
type Rewinds struct {
	Count     int
	Partition int
	Low       int64
	High      int64
	At        Instant
	Gap       time.Duration // the longest between two of them
}

func (r *Rewinds) back(partition int, from, to int64, now Instant) {
	const unrelatedAfter = time.Hour
	switch stale := now.Since(r.At) > unrelatedAfter; {
	case r.Count == 0 || stale || (partition == r.Partition && to >= r.High):
		*r = Rewinds{Count: 1, Partition: partition, Low: to, High: from, At: now}
	case partition == r.Partition:
		r.Count++
		r.Low, r.High, r.Gap, r.At = min(r.Low, to), max(r.High, from), max(r.Gap, now.Since(r.At)), now
	}
}

// forward ends the episode once the commit is well past its old high. Looks
// miss the very top of each round, so just past it proves nothing.
func (r *Rewinds) forward(partition int, to int64) {
	if r.Count > 0 && partition == r.Partition && to-r.High > r.High-r.Low {
		*r = Rewinds{}
	}
}

// Repeated reports whether the commit has gone back at least that often, and still does.
func (r *Rewinds) Repeated(times int, now Instant) bool {
	return r.Count >= times && now.Since(r.At) <= 3*r.Gap
}
