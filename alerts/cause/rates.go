package cause

import (
	"iter"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// rates compares writing with reading as they are now. Where writes come in bursts, the
// quiet between two of them is no relief, so it takes the mean from one burst to the next.
func (e *evidence) rates() (written, read float64) {
	log := &e.Reader.Topic.Total
	written, read = e.WriteRate, e.CommitRate
	if read <= 0 {
		return written, read
	}
	span := max(e.Reader.Flow.Cycle, lag.Seconds(alerts.RateRecords/read))
	if present := log.WriteRate(span, e.Now); present < alerts.SlowerBelow*read {
		written = present
	} else if written <= read {
		written = max(written, min(present, e.LongWriteRate(log)))
	}
	if written <= read {
		written = max(written, e.rateOverBursts(read))
	}
	return written, read
}

// rateOverBursts is the mean rate of writing from the end of one burst to the end of the
// next, or 0 unless the last two came at such a distance that another is still to be expected.
func (e *evidence) rateOverBursts(read float64) float64 {
	var quiet, length time.Duration
	var written float64
	bursts, inBurst := 0, false
	for span, records := range e.writesBackwards() {
		burst := records > read*span.Seconds()
		if burst && !inBurst {
			if bursts++; bursts == 2 && quiet <= length {
				return written / length.Seconds()
			}
		}
		if inBurst = burst; bursts == 0 {
			quiet += span
		} else {
			length, written = length+span, written+records
		}
	}
	return 0
}

// writesBackwards gives how much was written in each span of time, from now back: by cycle, and then by the chart's points.
func (e *evidence) writesBackwards() iter.Seq2[time.Duration, float64] {
	return func(yield func(time.Duration, float64) bool) {
		log, cycle := &e.Reader.Topic.Total, e.Reader.Flow.Cycle
		at := e.Now
		for range alerts.ExactCycles {
			if !yield(cycle, log.WrittenSince(at.Add(-cycle))-log.WrittenSince(at)) {
				return
			}
			at = at.Add(-cycle)
		}
		history := e.History.Unpack(nil)
		for i, point := range slices.Backward(history) {
			if i == 0 {
				return
			}
			from, to := lag.At(time.Unix(history[i-1].Unix, 0)), lag.At(time.Unix(point.Unix, 0))
			if from >= at {
				continue
			}
			written := float64(point.Written)
			if to > at {
				written = max(0, log.WrittenSince(from)-log.WrittenSince(at))
			}
			if !yield(min(to, at).Since(from), written) {
				return
			}
		}
	}
}

// written is the rate of writing to the partitions over the newer half of the backlog.
func (e *evidence) written(partitions ...*lag.Partition) (rate float64) {
	for _, p := range partitions {
		log := &e.Reader.Topic.Partitions[p.ID]
		rate += log.WriteRate(max(e.delay/2, alerts.ExactCycles*e.Reader.Flow.Cycle), e.Now)
	}
	return rate
}

// read is the pace on the partitions. One that keeps up is read as fast as it is written.
func (e *evidence) read(partitions ...*lag.Partition) (rate float64) {
	for _, p := range partitions {
		if e.Late(p) {
			rate += max(0, p.CommitRate)
		} else {
			rate += e.written(p)
		}
	}
	return rate
}
