package cause

import (
	"fmt"
	"math"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// This file has the causes of partitions that move, but not as they should.

// hotFrom is how many times faster than the others a partition must be written to be hot.
const hotFrom = 2

func rewinding(e *Evidence) *alerts.Diagnosis {
	r := e.Rewind
	if r == nil || e.Trend == alerts.Stalled {
		return nil
	}
	return diagnosis(alerts.CauseRewinding, "Look for a retry loop that seeks back, or for two applications that share this group id.",
		"The commit on partition %d has gone back %s, between offsets %d and %d.", r.Partition, times(r.Times), r.Low, r.High)
}

func catchingUp(e *Evidence) *alerts.Diagnosis {
	if e.Trend != alerts.CatchingUp || e.Drain == nil {
		return nil
	}
	d := diagnosis(alerts.CauseCatchingUp, "Let it run.", "The backlog shrinks, and will be drained in %s.", words.Duration(*e.Drain))
	if e.Headroom != nil {
		d.Evidence = fmt.Sprintf("The backlog shrinks, and will be drained in %s; retention leaves %s.", words.Duration(*e.Drain), words.Duration(max(0, *e.Headroom)))
	}
	if e.Findings[0].Level == alerts.Page || (e.Headroom != nil && *e.Headroom < *e.Drain) {
		d.NextStep = "If that is too late, add members or raise the topic's retention."
	}
	return d
}

func hotPartition(e *Evidence) *alerts.Diagnosis {
	behind := e.where(func(p *Partition) bool { return p.Behind })
	if e.Trend != alerts.FallingBehind || len(behind) != 1 || len(e.Partitions) < 2 {
		return nil
	}
	hot := behind[0]
	var others []float64
	for _, p := range e.where(func(p *Partition) bool { return p != hot }) {
		others = append(others, p.WriteRate)
	}
	slices.Sort(others)
	median := others[len(others)/2]
	if hot.WriteRate == 0 || hot.WriteRate < hotFrom*median {
		return nil
	}
	ratio := "and most others not at all"
	if median > 0 {
		ratio = fmt.Sprintf("%.1f times as fast as the others", hot.WriteRate/median)
	}
	return diagnosis(alerts.CauseHotPartition, "Find the key that is sent most, and spread it or speed up its processing.",
		"Partition %d is written at %s, %s, and only it falls behind; more members will not help.", hot.ID, rate(hot.WriteRate), ratio)
}

func tooSlow(e *Evidence) *alerts.Diagnosis {
	losing := e.Trend == alerts.FallingBehind || slices.ContainsFunc(e.Findings, func(f alerts.Finding) bool {
		return f.Signal == alerts.RecordsLost || f.Signal == alerts.RetentionNear || f.Signal == alerts.Behind
	})
	if !losing || e.CommitRate <= 0 || e.CommitRate >= e.WriteRate || len(e.standing()) > 0 {
		return nil
	}
	d := diagnosis(alerts.CauseTooSlow, "Add consumers, or speed up what each record costs.",
		"Every partition moves, but records are written at %s and checkpointed at %s.", rate(e.WriteRate), rate(e.CommitRate))
	if e.Members > 0 {
		needed := math.Ceil(float64(min(e.Members, len(e.Partitions))) * e.WriteRate / e.CommitRate)
		if needed <= float64(len(e.Partitions)) {
			d.NextStep = fmt.Sprintf("Add members: %.0f would keep up, and it has %d.", needed, e.Members)
		} else {
			d.NextStep = fmt.Sprintf("Speed up what each record costs, or add partitions: it would take %.0f members, and the limit is its %s.",
				needed, counted(len(e.Partitions), "partition"))
		}
	}
	return d
}
