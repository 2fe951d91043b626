package web

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// tick is a label on an axis.
type tick struct {
	At, Label string // At is a percentage
}

// timeSteps are the gaps between ticks, in seconds. None is over three times the one before, so some tick always falls in range.
var timeSteps = []int64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600, day, 2 * day, 4 * day, 7 * day, 14 * day, 28 * day}

const day = 86400

// timeTicks has a few round times, in UTC, between two Unix times.
func timeTicks(from, to int64) (ticks []tick) {
	most := int64(4)
	if to-from < 150 { // these labels have seconds, and are wider
		most = 2
	}
	var step int64
	for _, step = range timeSteps {
		if (to-from)/step <= most {
			break
		}
	}
	layout := "15:04"
	if step < 60 {
		layout = time.TimeOnly
	} else if step >= day {
		layout = "Jan 2"
	}
	for at := (from/step + 1) * step; at <= to; at += step {
		ticks = append(ticks, tick{fmt.Sprintf("%.1f%%", 100*float64(at-from)/float64(to-from)), time.Unix(at, 0).UTC().Format(layout)})
	}
	return ticks
}

// roundUp returns the top of a scale that holds the value, and whose half is a round number too.
func roundUp(value float64) float64 {
	if value <= 0 {
		return 2
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 4, 6, 8} {
		if factor*magnitude >= value {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}

func scaleTicks(top float64) []tick {
	return []tick{{"0%", compact(top)}, {"50%", compact(top / 2)}, {"100%", "0"}}
}

// compact writes a round number in few characters, such as 40k.
func compact(value float64) string {
	units := []string{"", "k", "M", "G", "T", "P", "E"}
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + units[0]
}
