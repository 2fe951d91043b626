// Package words writes numbers and spans of time as people read them.
package words

import (
	"fmt"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Count groups digits by thousands.
func Count(n int64) string { return english.Sprint(n) }

// Records is a Count with its noun.
func Records(n int64) string {
	if n == 1 {
		return "1 record"
	}
	return Count(n) + " records"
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
