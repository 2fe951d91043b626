package signal

import (
	"cmp"
	"math"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// These shape the levels that are Auto.
const (
	leastCheckpointPage = 5 * time.Minute // so that no deployment pages

	// A checkpoint threshold tightens below the default only after this much watching, since a
	// quarter of an hour of quick commits may be one run of a batch.
	trustedAfter = 2 * time.Hour

	// With fewer waits than this, the next may well be the longest yet.
	enoughWaits = 30

	behindWarn = 5 * time.Minute
	behindPage = 15 * time.Minute

	lagWarnMargin = time.Minute
	lagPageMargin = 10 * time.Minute

	longestDrain = 12 * time.Hour
)

// basis is what the levels that were Auto came from.
type basis struct {
	usualWait time.Duration
	declared  bool
	unlearnt  alerts.Thresholds // what they would be with no history
}

// Basis says what the threshold of a signal was learnt from, such as "checkpoints
// every 10m". It is empty where both levels are defaults, or numbers that the user set.
func (l Limits) Basis(signal alerts.Signal) string {
	return cmp.Or(l.BasisAt(signal, alerts.Page), l.BasisAt(signal, alerts.Warn))
}

// BasisAt is Basis for one level.
func (l Limits) BasisAt(signal alerts.Signal, level alerts.Level) string {
	b := &l.basis
	wait := "checkpoints every " + words.Duration(roundWait(b.usualWait))
	if b.declared {
		wait = "runs_every " + words.Duration(b.usualWait)
	}
	switch {
	case signal == alerts.Lag && differs(l.Lag, b.unlearnt.Lag, level) && b.usualWait > 0:
		return "the rate of writing and " + wait
	case signal == alerts.Lag && differs(l.Lag, b.unlearnt.Lag, level):
		return "the rate of writing"
	case b.usualWait == 0:
		return ""
	case signal == alerts.LagSeconds && differs(l.LagSeconds, b.unlearnt.LagSeconds, level),
		signal == alerts.CheckpointOverdue && differs(l.Checkpoint, b.unlearnt.Checkpoint, level),
		signal == alerts.Behind && l.Behind.At(level) != alerts.Off:
		return wait
	}
	return ""
}

func differs[T ~int64](inForce, unlearnt alerts.Threshold[T], level alerts.Level) bool {
	value := inForce.At(level)
	return value != alerts.Off && value != unlearnt.At(level) && (unlearnt.Warn != alerts.Off || value != unlearnt.Page) // under a ceiling, a page level warns
}

// roundWait drops the precision that sampling cannot give.
func roundWait(wait time.Duration) time.Duration {
	if wait >= 4*time.Minute {
		return wait.Round(time.Minute)
	}
	return max(time.Second, wait.Round(time.Second))
}

// fit replaces each level that is alerts.Auto.
func (s *Subject) fit() Limits {
	r := s.Rules
	usual, set, plain := s.UsualWait, &r.Thresholds, alerts.Defaults()
	auto := alerts.Thresholds{
		Lag:        s.autoLag(),
		LagSeconds: alerts.Threshold[time.Duration]{Warn: max(plain.LagSeconds.Warn, missedRun(usual))},
		Checkpoint: autoCheckpoint(r, s.Habits),
	}
	l := Limits{
		Thresholds: alerts.Thresholds{Lag: set.Lag.Fill(auto.Lag), LagSeconds: set.LagSeconds.Fill(auto.LagSeconds), Checkpoint: set.Checkpoint.Fill(auto.Checkpoint)},
	}

	l.Behind = r.Behind.Fill(alerts.Threshold[time.Duration]{Warn: behindWarn, Page: behindPage})
	for _, level := range [...]*time.Duration{&l.Behind.Warn, &l.Behind.Page} {
		if *level != alerts.Off {
			*level += usual.Round(time.Second)
		}
	}

	l.basis = basis{
		usualWait: usual, declared: r.RunsEvery != alerts.Off,
		unlearnt: alerts.Thresholds{Lag: set.Lag.Fill(plain.Lag), LagSeconds: set.LagSeconds.Fill(plain.LagSeconds), Checkpoint: set.Checkpoint.Fill(plain.Checkpoint)},
	}
	return l
}

// missedRun is a wait that one lost checkpoint does not explain, and two do.
func missedRun(usual time.Duration) time.Duration { return (usual * 5 / 2).Round(time.Second) }

func autoCheckpoint(r *alerts.Rules, h baseline.Habits) alerts.Threshold[time.Duration] {
	plain := alerts.Defaults().Checkpoint
	if every := r.RunsEvery; every != alerts.Off {
		late := max(every/10, min(every, leastCheckpointPage))
		return alerts.Threshold[time.Duration]{Warn: every + late/2, Page: every + late}
	}
	if h.UsualWait == 0 {
		return plain
	}

	page := max(leastCheckpointPage, missedRun(roundWait(h.UsualWait)))
	if h.Waits < enoughWaits {
		page = max(page, min(plain.Page, max(2*leastCheckpointPage, missedRun(roundWait(h.LongestWait)))))
	}
	learnt := alerts.Threshold[time.Duration]{Warn: page * 3 / 5, Page: page}
	if h.Watched < trustedAfter {
		return alerts.Threshold[time.Duration]{Warn: max(plain.Warn, missedRun(roundWait(h.UsualWait))*3/5), Page: max(plain.Page, learnt.Page)}
	}
	return learnt
}

// autoLag allows for what is written while the group waits as usual. A stall is for the checkpoint threshold to catch.
func (s *Subject) autoLag() alerts.Threshold[int64] {
	t, usual := alerts.Defaults().Lag, s.UsualWait
	if s.Rules.Lag.Warn == alerts.Auto || s.Rules.Lag.Page == alerts.Auto {
		t.Warn = max(t.Warn, roundUp(s.Reader.Topic.WrittenInLast(2*usual+lagWarnMargin, s.Now)))
		t.Page = max(t.Page, t.Warn, roundUp(s.Reader.Topic.WrittenInLast(max(usual+lagPageMargin, missedRun(usual)), s.Now)))
	}
	if (s.draining || s.settling) && s.MaxLag >= t.Page {
		t.Page = alerts.Off
	}
	return t
}

// roundUp adds a twentieth and keeps two digits, so that a threshold does not change with every cycle.
func roundUp(n int64) int64 {
	if n < 100 {
		return n
	}
	roomy := min(1.05*float64(n), 1e18)
	unit := math.Pow(10, math.Floor(math.Log10(roomy))-1)
	return int64(math.Ceil(roomy/unit) * unit)
}
