package lag

import (
	"time"
)

// restoreStallsAfter allows for a few of the reports that a Streams client sends each minute.
const restoreStallsAfter = 5 * time.Minute

// Restore follows how much state a Streams group has left to restore.
type Restore struct {
	Left   int64
	FellAt Instant
}

// observe keeps what it knew while the group does not tell. A restore that starts over is no advance.
func (r *Restore) observe(left *int64, now Instant) {
	if left == nil {
		return
	}
	if *left < r.Left {
		r.FellAt = now
	}
	r.Left = *left
}

// Advancing stays true for a while after the end, which gives the application time for its first commit.
func (r *Restore) Advancing(now Instant) bool {
	return r.FellAt != 0 && now.Since(r.FellAt) < restoreStallsAfter
}
