// Package words writes numbers and spans of time as people read them.
package words

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Count groups digits by thousands.
func Count(n int64) string { return english.Sprint(n) }

// Counted is a Count with its noun.
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Records counts records.
func Records(n int64) string { return Counted(n, "record") }

// Rate writes records a second. Slow rates are given for a minute or an hour.
func Rate(perSecond float64) string {
	n, unit := perSecond, "/s"
	switch {
	case n == 0:
	case n*60 < 0.99:
		n, unit = n*3600, "/h"
	case n < 0.99:
		n, unit = n*60, "/min"
	}
	if n < 10 {
		return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64) + unit
	}
	return Count(int64(math.Round(n))) + unit
}

// Duration keeps the two largest units, such as "3h 5m". It rounds toward zero,
// so a value never seems to have reached a threshold that it has not.
func Duration(d time.Duration) string {
	if d <= -time.Second {
		return "-" + Duration(d.Abs())
	}
	seconds := int64(d / time.Second)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return pair(seconds/60, "m", seconds%60, "s")
	case seconds < 86400:
		return pair(seconds/3600, "h", seconds%3600/60, "m")
	default:
		return pair(seconds/86400, "d", seconds%86400/3600, "h")
	}
}

func pair(major int64, majorUnit string, minor int64, minorUnit string) string {
	if minor == 0 {
		return fmt.Sprintf("%d%s", major, majorUnit)
	}
	return fmt.Sprintf("%d%s %d%s", major, majorUnit, minor, minorUnit)
}
