package source

import (
	"context"
	"time"
)

// HalfTime gives a step half of the time that is left, so that a broker that
// hangs leaves time for the steps after it.
func HalfTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}
