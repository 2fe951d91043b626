package collector

import "github.com/lagwatch/lagwatch/alerts"

// summarise fills in the sums, worst values and counts. signals has an entry
// for each measured partition.
func (t *GroupTopic) summarise(signals []alerts.Partition) {
	var lagSum, commitSum, lost, confirmedLost, ahead int64
	startsKnown, agesKnown := true, true
	for _, s := range signals {
		p := &t.Partitions[s.ID]
		lagSum += p.Lag
		commitSum += max(0, p.Commit)
		lost += p.Lost()
		confirmedLost += s.Lost
		ahead += s.Ahead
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

	// Idle partitions must not say "caught up" for one whose age is unknown.
	if !agesKnown && t.MaxAge != nil && *t.MaxAge == 0 {
		t.MaxAge = nil
	}

	for i := range t.Partitions {
		p := &t.Partitions[i]
		if !p.Committed() && p.Commit != Unknown {
			t.Uncommitted++
		}
		if p.LastCommit.After(t.NewestCommit) {
			t.NewestCommit = p.LastCommit
		}
	}

	// A sum that lacks a partition would pass for a recovery.
	if t.Unmeasured = len(t.Partitions) - len(signals); t.Unmeasured > 0 || len(signals) == 0 {
		return
	}
	t.LagSum, t.Ahead = &lagSum, &ahead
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
