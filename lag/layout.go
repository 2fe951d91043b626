package lag

import (
	"math"
	"time"

	"github.com/lagwatch/lagwatch/lag/internal/packed"
)

// Clocks holds the clocks of one group on one topic between two uses, by partition.
type Clocks = packed.Slice[Clock, clockLayout]

type clockLayout struct{}

func (clockLayout) Fields(c *packed.Cursor, row *Clock) {
	sinceBase := row.SinceBase != nil
	packed.Bools(c, &row.Seen, &row.Anchored, &row.Still, &row.MoveKnown, &row.MoveSeen, &row.Pace.Overtaken, &sinceBase)
	packed.Ints(c, &row.Commit)
	packed.Near(c, &row.Base, row.Commit)
	packed.Near(c, &row.MarkersUntil, row.Base)
	packed.Ints(c, &row.Moved, &row.LastCommit, &row.IdleAt, &row.Noticed, &row.WaitStart)
	row.Pace.fields(c)
	row.Window.fields(c, row.Base)
	if sinceBase {
		if row.SinceBase == nil {
			row.SinceBase = &Search{}
		}
		row.SinceBase.fields(c, row.Base)
	}
}

func (s *Search) fields(c *packed.Cursor, base int64) {
	packed.Bools(c, &s.found)
	packed.Near(c, &s.From, base)
	packed.Ints(c, &s.guessFor)
	packed.Ints(c, &s.stamp, &s.arrival, &s.readAt, &s.writtenBy, &s.guess)
	packed.Map(c, &s.headers)
}

func (p *Pace) fields(c *packed.Cursor) {
	rate, counts := int64(math.Float32bits(p.Rate)), int64(p.Moves)<<8|int64(p.OnLast)
	packed.Ints(c, &p.Backlog, &rate, &counts)
	p.Rate, p.Moves, p.OnLast = math.Float32frombits(uint32(rate)), uint8(counts>>8), uint8(counts)
}

// partitionLayout leaves out the Motion, and keeps spans in milliseconds, as the clocks do.
type partitionLayout struct{}

func (partitionLayout) Fields(c *packed.Cursor, p *Partition) {
	hasFirst := p.First != nil
	packed.Bools(c, &p.Estimated, &p.AgeAtLeast, &p.OverdueAtLeast, &hasFirst)
	packed.Ints(c, &p.Start, &p.End, &p.Lag)
	packed.Near(c, &p.Stable, p.End)
	packed.Near(c, &p.Commit, p.End-p.Lag)
	packed.Near(c, &p.Window, p.Lag)
	packed.Ints(c, &p.LastCommit)
	spanField(c, &p.Age)
	spanField(c, &p.Overdue)
	packed.Pointer(c, &p.Owner)
	if hasFirst {
		if p.First == nil {
			p.First = &Record{}
		}
		stamp := At(p.First.Time)
		packed.Near(c, &p.First.Offset, p.Commit)
		packed.Ints(c, &stamp)
		packed.Map(c, &p.First.Headers)
		p.First.Time = stamp.Time()
	}
}

func spanField(c *packed.Cursor, span *time.Duration) {
	milliseconds := max(-1, span.Milliseconds())
	if packed.Ints(c, &milliseconds); milliseconds < 0 {
		*span = Unknown
	} else {
		*span = time.Duration(milliseconds) * time.Millisecond
	}
}
