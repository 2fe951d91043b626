package lag

import (
	"encoding/binary"
	"math"
	"slices"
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

// Points are packed as varints, which takes a third of the memory. Each time counts from the one before.
type Points []byte

// Unpack appends the points to a slice, the oldest first.
func (packed Points) Unpack(points []Point) []Point {
	next := func() uint64 {
		n, size := binary.Uvarint(packed)
		packed = packed[size:]
		return n
	}
	for unix := int64(0); len(packed) > 0; {
		unix += int64(next())
		points = append(points, Point{unix, float32(next()), float32(next()), float32(next()), uint16(next()), uint16(next())})
	}
	return points
}

// Chart is the recent history of a group on a topic. Points are only ever appended, so a snapshot can share them.
type Chart struct {
	Next Point // what has happened since the last point

	points Points
	count  int
	last   Point
}

// Points returns what it has so far.
func (c *Chart) Points() Points { return slices.Clip(c.points) }

// add takes what one cycle saw.
func (c *Chart) add(now Instant, backlog, written, committed int64, rebalances int) {
	next, unix := &c.Next, now.Time().Unix()
	last := c.last
	quiet := *next == Point{Unix: next.Unix, Backlog: last.Backlog}
	lookedAt := next.Unix

	next.Unix, next.Backlog = unix, float32(backlog)
	next.Written += float32(written)
	next.Committed += float32(committed)
	next.Rebalances = uint16(min(int(next.Rebalances)+rebalances, math.MaxUint16))
	if committed > 0 && next.Checkpoints < math.MaxUint16 {
		next.Checkpoints++
	}
	if c.count > 0 && *next == (Point{Unix: unix, Backlog: last.Backlog}) {
		return
	}

	const minute = int64(time.Minute / time.Second)
	if quiet && c.count > 0 && lookedAt-last.Unix >= minute {
		// The end of the quiet time, or what follows would be drawn as spread over all of it.
		last = Point{Unix: lookedAt, Backlog: last.Backlog}
		c.Append(last)
	}
	if unix-last.Unix >= minute || (c.count < youngPoints && unix > last.Unix) {
		c.Append(*next)
		*next = Point{Unix: unix, Backlog: next.Backlog}
	}
}

// Append adds a point that is later than the others.
func (c *Chart) Append(p Point) {
	const room = 32 // for one more point; append would double it
	if c.count >= MostPoints {
		kept := c.points.Unpack(make([]Point, 0, MostPoints))[c.count-leastPoints:]
		*c = Chart{Next: c.Next, points: make(Points, 0, len(c.points)+room)}
		for _, p := range kept {
			c.Append(p)
		}
	}
	if len(c.points)+room > cap(c.points) {
		c.points = append(make(Points, 0, len(c.points)*9/8+2*room), c.points...)
	}
	count := func(n float32) uint64 { return uint64(min(max(n, 0), math.MaxInt64)) }
	for _, n := range [...]uint64{uint64(p.Unix - c.last.Unix), count(p.Backlog), count(p.Written), count(p.Committed), uint64(p.Checkpoints), uint64(p.Rebalances)} {
		c.points = binary.AppendUvarint(c.points, n)
	}
	c.count, c.last = c.count+1, p
}
