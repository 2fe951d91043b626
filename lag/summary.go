package lag

import "time"

// summarise fills in the sums, worst values and counts.
func (t *Progress) summarise() {
	t.MaxLag, t.MaxWindow, t.MaxAge, t.MaxOverdue, t.Headroom = Unknown, Unknown, Unknown, Unknown, Unknown
	startsKnown, agesKnown, waitsKnown, headroomsKnown := true, true, true, true
	for i := range t.Partitions {
		p := &t.Partitions[i]
		t.LagSum, t.Waiting, t.NewestCommit = Sum(t.LagSum, p.Lag), Sum(t.Waiting, p.Window), max(t.NewestCommit, p.LastCommit)
		if !p.Committed() && p.Commit != Unknown {
			t.Uncommitted++
		}
		if !p.Measured() {
			t.Unmeasured++
			continue
		}
		t.CommitSum, t.Ahead = Sum(t.CommitSum, max(0, p.Commit)), Sum(t.Ahead, p.Ahead())
		t.Lost, t.ConfirmedLost = Sum(t.Lost, p.Lost()), Sum(t.ConfirmedLost, p.ConfirmedLost)
		t.MaxLag, t.MaxWindow = max(t.MaxLag, p.Lag), max(t.MaxWindow, p.Window)
		t.MaxAge, t.MaxOverdue, t.Headroom = max(t.MaxAge, p.Age), max(t.MaxOverdue, p.Overdue), Least(t.Headroom, p.Headroom)
		t.LeastDelay = max(t.LeastDelay, p.Delay)
		startsKnown, agesKnown, waitsKnown = startsKnown && p.Start >= 0, agesKnown && p.Age != Unknown, waitsKnown && p.KnownOverdue() != Unknown
		headroomsKnown = headroomsKnown && (p.Headroom != Unknown || p.Window == 0)
		if p.Estimated {
			t.Estimated++
		}
	}

	// Idle partitions must not say "caught up" for one that is unknown. A figure above 0 stays, as a lower bound.
	whole := t.Unmeasured == 0 && len(t.Partitions) > 0
	dropZero(&t.MaxAge, whole && agesKnown)
	dropZero(&t.MaxOverdue, whole && waitsKnown)
	dropZero(&t.MaxLag, whole)
	dropZero(&t.MaxWindow, whole)
	dropZero(&t.Ahead, whole)
	dropZero(&t.ConfirmedLost, whole && startsKnown)

	// The partition that is unknown may be the oldest, as one in remote storage is.
	if !whole || !headroomsKnown {
		t.Headroom = Unknown
	}

	// A sum that lacks a partition would pass for a recovery.
	if !whole {
		t.LagSum, t.Waiting = Unknown, Unknown
	}
	if !whole || t.Uncommitted == len(t.Partitions) {
		t.CommitSum = Unknown
	}
	if !whole || !startsKnown {
		t.Lost = Unknown
	}
}

// KnownOverdue is Overdue, unless that is only known to be at least 0.
func (p *Partition) KnownOverdue() time.Duration {
	if p.Overdue == 0 && p.OverdueAtLeast {
		return Unknown
	}
	return p.Overdue
}

func dropZero[N Number](figure *N, complete bool) {
	if !complete && *figure == 0 {
		*figure = Unknown
	}
}
