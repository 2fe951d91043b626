package lag

import (
	"testing"
	"time"
)

var eventTimes = []struct {
	format TimeFormat
	value  string
	millis int64 // 0 for rubbish
}{
	{RFC3339, "2023-11-14T22:13:20Z", 1700000000000},
	{RFC3339, " 2023-11-14t23:13:20.5+01:00\n", 1700000000500},
	{RFC3339, "2023-11-14", 0},
	{RFC3339, "0001-01-01T00:00:00Z", 0},
	{EpochSeconds, "1700000000.25", 1700000000250},
	{EpochSeconds, "1700000000000", 0},
	{EpochSeconds, "NaN", 0},
	{EpochMillis, "1700000000000", 1700000000000},
	{EpochMillis, "1700000000", 0},
	{EpochMillis, "", 0},
	{EpochMillisBinary, "\x00\x00\x01\x8b\xcf\xe5\x68\x00", 1700000000000},
	{EpochMillisBinary, "\x01\x8b\xcf\xe5\x68\x00", 1700000000000},
	{EpochMillisBinary, "1700000000000", 0},
}

func parseEventTime(format TimeFormat, value string) (time.Time, bool) {
	return (&EventTime{"h", format}).of(&Record{Headers: map[string]string{"h": value}})
}

func TestEventTimeFormats(t *testing.T) {
	for _, c := range eventTimes {
		if at, ok := parseEventTime(c.format, c.value); ok != (c.millis != 0) || (ok && at.UnixMilli() != c.millis) {
			t.Errorf("%s %q: got %v, %v; want %d", c.format, c.value, at, ok, c.millis)
		}
	}
}

func FuzzEventTime(f *testing.F) {
	for _, c := range eventTimes {
		f.Add(string(c.format), c.value)
	}
	f.Fuzz(func(t *testing.T, format, value string) {
		if at, ok := parseEventTime(TimeFormat(format), value); ok && at.Unix() <= 0 {
			t.Errorf("accepted %v", at)
		}
	})
}
