package lag

import "time"

// Deletion follows a log start as retention moves it. It shows the effect of
// retention.bytes too, which no setting turns into a time.
type Deletion struct {
	Start   int64
	Seen    bool
	MovedAt Instant // 0 until a move is seen

	// The mean size of the latest moves, and the mean time between them. They are 0
	// until the second move, because a single one may be an operator's purge.
	Step   float64
	Period time.Duration
}

func (d *Deletion) observe(start int64, now Instant) {
	switch {
	case !d.Seen || start < d.Start:
		*d = Deletion{Seen: true}
	case start == d.Start:
	case d.MovedAt == 0:
		d.MovedAt = now
	case d.Period == 0:
		d.Step, d.Period, d.MovedAt = float64(start-d.Start), now.Since(d.MovedAt), now
	default:
		d.Step += (float64(start-d.Start) - d.Step) / 4
		d.Period += (now.Since(d.MovedAt) - d.Period) / 4
		d.MovedAt = now
	}
	d.Start = start
}

// Front returns how far deletion would have got if it went steadily and not by whole
// segments, and its pace in offsets a second. The pace is 0 unless the start keeps moving.
func (d *Deletion) Front(now Instant) (offset, pace float64) {
	quiet := now.Since(d.MovedAt)
	if d.Period <= 0 || quiet > 3*d.Period {
		return float64(d.Start), 0
	}
	pace = d.Step / d.Period.Seconds()
	return float64(d.Start) + pace*min(quiet, d.Period).Seconds(), pace
}
