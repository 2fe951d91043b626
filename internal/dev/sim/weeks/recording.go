package weeks

import (
	"math"
	"time"
)

// ReadRecording makes a run of a real job's measurements: a CSV file with the columns seconds, lag and
// input_per_s. It shows one partition, by offsets only, and has no truth to be graded against.
//
// Such lag vanishes or dips falsely when the job restarts. So the commit stands while there is no
// figure, and never passes a place that the job is later seen to be at.
func ReadRecording(path string) (*Run, error) {
	columns, err := readColumns(path, "seconds", "lag", "input_per_s")
	if err != nil {
		return nil, err
	}
	lags, inputs, tick := columns[1], columns[2], stepOf(columns[0])
	ends, commits := make([]int64, len(lags)), make([]int64, len(lags))
	var input float64
	last := 0
	for i := 1; i < len(ends); i++ {
		if !math.IsNaN(inputs[i]) {
			input = inputs[i]
		}
		ends[i] = ends[i-1] + int64(input*tick.Seconds())
		if !math.IsNaN(lags[i]) {
			last = i
		}
	}
	for i, lowest := last, ends[last]; i > 0; i-- {
		if !math.IsNaN(lags[i]) {
			lowest = max(0, min(lowest, ends[i]-int64(lags[i])))
			commits[i] = lowest
		}
	}
	for i := 1; i < len(commits); i++ {
		commits[i] = max(commits[i], commits[i-1])
	}
	r := &Run{Kind: path, group: "job", tick: tick, offsetsOnly: true, blind: make([]bool, len(ends))}
	r.ends, r.retention, r.end = [][]int64{ends}, week, r.moment(last)
	r.played = &track{ends: r.ends, commits: [][]int64{commits}, members: make([]int8, len(ends)), active: make([]bool, len(ends))}
	return r, nil
}

// WorstDelay is the longest that a record of a recording waited.
func (r *Run) WorstDelay() time.Duration {
	return r.worst(r.played, func(tick int) bool { return r.moment(tick) <= r.end })
}

// Pages returns the pages among the alerts, with those that overlap joined.
func Pages(fired []Alert) []Alert { return spells(fired, true) }
