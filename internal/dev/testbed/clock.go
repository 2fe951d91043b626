package testbed

import (
	"sync/atomic"
	"time"
)

// Clock returns a clock that moves one second each time it is read. It is for
// tests that use sockets, and so cannot run under synctest.
func Clock(start time.Time) func() time.Time {
	var reads atomic.Int64
	return func() time.Time { return start.Add(time.Duration(reads.Add(1)) * time.Second) }
}
