package lag

import (
	"math"
	"time"
)

// A chart has a point for each minute in which something happened. When it is
// full, the oldest are dropped, which leaves at least an hour.
const (
	MostPoints  = 80 // bounds its memory
	leastPoints = 61

	// A young chart gets a point in each cycle, so that there is something to see at once.
	youngPoints = 12
)

// Point is one moment of a group's history on a topic.
type Point struct {
	Unix    int64   // the time, in seconds
	Backlog float32 // the sum of the replay windows

	// These count what happened since the point before.
	Written     float32 // offsets
	Committed   float32 // offsets
	Checkpoints uint16  // cycles in which a commit moved forward
	Rebalances  uint16
}

// Chart is the recent history of a group on a topic. Points are only ever appended, so a
// snapshot can share them.
type Chart struct {
	Points []Point
	Next   Point // what has happened since the last point
}

// add takes what one cycle saw.
func (c *Chart) add(now Instant, backlog, written, committed int64, rebalances int) {
	next, unix := &c.Next, now.Time().Unix()
	var last Point
	if n := len(c.Points); n > 0 {
		last = c.Points[n-1]
	}
	quiet := *next == Point{Unix: next.Unix, Backlog: last.Backlog}
	lookedAt := next.Unix

	next.Unix, next.Backlog = unix, float32(backlog)
	next.Written += float32(written)
	next.Committed += float32(committed)
	next.Rebalances = uint16(min(int(next.Rebalances)+rebalances, math.MaxUint16))
	if committed > 0 && next.Checkpoints < math.MaxUint16 {
		next.Checkpoints++
	}
	if len(c.Points) > 0 && *next == (Point{Unix: unix, Backlog: last.Backlog}) {
		return
	}

	const minute = int64(time.Minute / time.Second)
	if quiet && len(c.Points) > 0 && lookedAt-last.Unix >= minute {
		// The end of the quiet time, or what follows would be drawn as spread over all of it.
		last = Point{Unix: lookedAt, Backlog: last.Backlog}
		c.append(last)
	}
	if unix-last.Unix >= minute || (len(c.Points) < youngPoints && unix > last.Unix) {
		c.append(*next)
		*next = Point{Unix: unix, Backlog: next.Backlog}
	}
}

func (c *Chart) append(p Point) {
	if n := len(c.Points); n >= MostPoints {
		c.Points = append(make([]Point, 0, MostPoints), c.Points[n-leastPoints:]...)
	}
	c.Points = append(c.Points, p)
}
