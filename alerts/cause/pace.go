package cause

import (
	"fmt"
	"math"
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the causes of partitions that move, but not as they should.

// hotFrom is how many times faster than the others a partition must be written to be hot.
const hotFrom = 2

func rewinding(e *evidence) *alerts.Diagnosis {
	r := &e.Reader.Flow.Rewinds
	if !r.Repeated(2, e.Now) || e.Trend == alerts.Stalled {
		return nil
	}
	return diagnosis(alerts.CauseRewinding, "Look for a retry loop that seeks back, or for two applications that share this group id.",
		"The commit on partition %d has gone back %s, between offsets %d and %d.", r.Partition, times(r.Count), r.Low, r.High)
}

func catchingUp(e *evidence) *alerts.Diagnosis {
	if e.Trend != alerts.CatchingUp || e.Drain == lag.Unknown {
		return nil
	}
	d := diagnosis(alerts.CauseCatchingUp, "Let it run.", "The backlog shrinks, and will be drained in %s.", words.Duration(e.Drain))
	if e.Headroom != lag.Unknown {
		d.Evidence = fmt.Sprintf("The backlog shrinks, and will be drained in %s; retention leaves %s.", words.Duration(e.Drain), words.Duration(max(0, e.Headroom)))
	}
	if e.findings[0].Level == alerts.Page || (e.Headroom != lag.Unknown && e.Headroom < e.Drain) {
		d.NextStep = "If that is too late, add members or raise the topic's retention."
	}
	return d
}

func hotPartition(e *evidence) *alerts.Diagnosis {
	behind := e.where(e.Late)
	if e.Trend != alerts.FallingBehind || len(behind) != 1 || len(e.Partitions) < 2 {
		return nil
	}
	hot := behind[0]
	var others []float64
	for _, p := range e.where(func(p *lag.Partition) bool { return p != hot }) {
		others = append(others, e.writeRate(p))
	}
	slices.Sort(others)
	median := others[len(others)/2]
	if e.writeRate(hot) == 0 || e.writeRate(hot) < hotFrom*median {
		return nil
	}
	ratio := "and most others not at all"
	if median > 0 {
		ratio = fmt.Sprintf("%.1f times as fast as the others", e.writeRate(hot)/median)
	}
	return diagnosis(alerts.CauseHotPartition, "Find the key that is sent most, and spread it or speed up its processing.",
		"Partition %d is written at %s, %s, and only it falls behind; more members will not help.", hot.ID, words.Rate(e.writeRate(hot)), ratio)
}

func tooSlow(e *evidence) *alerts.Diagnosis {
	losing := e.Trend == alerts.FallingBehind || slices.ContainsFunc(e.findings, func(f alerts.Finding) bool {
		return f.Signal == alerts.RecordsLost || f.Signal == alerts.RetentionNear || f.Signal == alerts.Behind
	})
	written, read := e.WriteRate, e.CommitRate
	if read >= written {
		// Between two bursts of writes, only the long view shows that the group is too slow.
		written, read = e.LongWriteRate(&e.Reader.Topic.Total), e.Reader.Flow.ReadMean
	}
	if !losing || read <= 0 || read >= written || len(e.standing()) > 0 {
		return nil
	}
	d := diagnosis(alerts.CauseTooSlow, "Add consumers, or speed up what each record costs.",
		"Every partition moves, but records are written at %s and checkpointed at %s.", words.Rate(written), words.Rate(read))
	if e.members > 0 {
		needed := math.Ceil(float64(min(e.members, len(e.Partitions))) * written / read)
		if needed <= float64(len(e.Partitions)) {
			d.NextStep = fmt.Sprintf("Add members: %.0f would keep up, and it has %d.", needed, e.members)
		} else {
			d.NextStep = fmt.Sprintf("Speed up what each record costs, or add partitions: it would take %.0f members, and the limit is its %s.",
				needed, words.Counted(len(e.Partitions), "partition"))
		}
	}
	return d
}

func (e *evidence) writeRate(p *lag.Partition) float64 {
	return e.LongWriteRate(&e.Reader.Topic.Partitions[p.ID])
}
