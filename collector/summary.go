package collector

import (
	"math"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// summarise fills in the sums, worst values and counts. signals has an entry
// for each measured partition.
func (t *GroupTopic) summarise(signals []alerts.Partition) {
	var lagSum, commitSum, waiting, lost, confirmedLost, ahead int64
	startsKnown, agesKnown, waitsKnown := true, true, true
	for _, s := range signals {
		p := &t.Partitions[s.ID]
		lagSum, waiting = saturatingSum(lagSum, p.Lag), saturatingSum(waiting, p.Window)
		commitSum, ahead = saturatingSum(commitSum, max(0, p.Commit)), saturatingSum(ahead, s.Ahead)
		lost, confirmedLost = saturatingSum(lost, p.Lost()), saturatingSum(confirmedLost, s.Lost)
		waitsKnown = waitsKnown && p.overdueKnown()
		startsKnown = startsKnown && p.Start >= 0

		raise(&t.MaxLag, p.Lag)
		raise(&t.MaxWindow, p.Window)
		raise(&t.MaxOverdue, p.Overdue)
		if agesKnown = agesKnown && p.AgeKnown; p.AgeKnown {
			raise(&t.MaxAge, p.Age)
		}
		if s.Headroom != nil && (t.Headroom == nil || *s.Headroom < *t.Headroom) {
			t.Headroom = s.Headroom
		}
		if p.Estimated {
			t.Estimated++
		}
	}

	// Idle partitions must not say "caught up" for one that is unknown.
	t.Unmeasured = len(t.Partitions) - len(signals)
	whole := t.Unmeasured == 0
	dropZero(&t.MaxAge, whole && agesKnown)
	dropZero(&t.MaxOverdue, whole && waitsKnown)
	dropZero(&t.MaxLag, whole)
	dropZero(&t.MaxWindow, whole)

	for i := range t.Partitions {
		p := &t.Partitions[i]
		if !p.Committed() && p.Commit != lag.Unknown {
			t.Uncommitted++
		}
		if p.LastCommit.After(t.NewestCommit) {
			t.NewestCommit = p.LastCommit
		}
	}

	// A sum that lacks a partition would pass for a recovery. One that shows a hazard stays, as a lower bound.
	if confirmedLost > 0 {
		t.ConfirmedLost = &confirmedLost
	}
	if ahead > 0 {
		t.Ahead = &ahead
	}
	if !whole || len(signals) == 0 {
		return
	}
	t.LagSum, t.Waiting, t.Ahead = &lagSum, &waiting, &ahead
	if t.Uncommitted < len(t.Partitions) {
		t.CommitSum = &commitSum
	}
	if startsKnown {
		t.Lost, t.ConfirmedLost = &lost, &confirmedLost
	}
}

func raise[T ~int64](worst **T, value T) {
	if *worst == nil {
		*worst = new(value)
	}
	**worst = max(**worst, value)
}

func dropZero[T ~int64](worst **T, complete bool) {
	if !complete && *worst != nil && **worst == 0 {
		*worst = nil
	}
}

// saturatingSum adds two numbers that are not negative.
func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
