package lag

import (
	"strconv"
	"strings"
	"time"
)

// EventTime names the header that holds a record's event time.
type EventTime struct {
	Header string
	Format TimeFormat
}

// TimeFormat is how a header writes a time.
type TimeFormat string

// The formats.
const (
	RFC3339           TimeFormat = "rfc3339"
	EpochSeconds      TimeFormat = "epoch_seconds"       // decimal text; a fraction is allowed
	EpochMillis       TimeFormat = "epoch_millis"        // decimal text
	EpochMillisBinary TimeFormat = "epoch_millis_binary" // big-endian, up to 8 bytes
)

// An epoch outside these years is in another unit, or is not a time. Taking
// seconds for milliseconds would otherwise show fifty years of lag.
var (
	earliestEpoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	latestEpoch   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// of returns the record's event time. It fails when the header is lacking or
// holds no time in the format.
func (e *EventTime) of(r *Record) (time.Time, bool) {
	raw := r.Headers[e.Header]
	text := strings.TrimSpace(raw)
	var millis float64
	switch e.Format {
	case RFC3339:
		// RFC 3339 allows a lower-case t and z, which time.Parse does not.
		t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		return t, err == nil && t.Unix() > 0
	case EpochSeconds, EpochMillis:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return time.Time{}, false
		}
		if millis = number; e.Format == EpochSeconds {
			millis *= 1000
		}
	case EpochMillisBinary:
		if len(raw) > 8 {
			return time.Time{}, false
		}
		for _, b := range []byte(raw) {
			millis = millis*256 + float64(b)
		}
	}
	if millis >= float64(earliestEpoch.UnixMilli()) && millis < float64(latestEpoch.UnixMilli()) {
		return time.UnixMilli(int64(millis)), true
	}
	return time.Time{}, false
}
