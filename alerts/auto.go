package alerts

import (
	"cmp"
	"math"
	"time"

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

// Habits is what watching has taught about a group on a topic.
type Habits struct {
	UsualWait   time.Duration // the longest wait for a checkpoint that recurs; 0 until known
	LongestWait time.Duration // lately, whether or not it recurs
	Waits       int           // how many were seen
	Watched     time.Duration
}

// Traffic tells how fast a topic is written.
type Traffic interface {
	// WrittenInLast returns the most offsets that any one partition got in the last span of time.
	WrittenInLast(span time.Duration) int64
}

// DrainsInTime reports whether a shrinking backlog will be gone within hours, and before
// retention deletes any of it. timeToLoss is nil where no loss is in sight.
func DrainsInTime(drain time.Duration, timeToLoss *time.Duration) bool {
	return drain <= longestDrain && (timeToLoss == nil || drain < *timeToLoss)
}

// basis is what the levels that were Auto came from.
type basis struct {
	usualWait time.Duration
	declared  bool
	unlearnt  Thresholds // what they would be with no history
}

// Basis says what the threshold of a signal was learnt from, such as "checkpoints
// every 10m". It is empty where both levels are defaults, or numbers that the user set.
func (l Limits) Basis(signal Signal) string {
	return cmp.Or(l.BasisAt(signal, Page), l.BasisAt(signal, Warn))
}

// BasisAt is Basis for one level.
func (l Limits) BasisAt(signal Signal, level Level) string {
	b := &l.basis
	wait := "checkpoints every " + words.Duration(roundWait(b.usualWait))
	if b.declared {
		wait = "runs_every " + words.Duration(b.usualWait)
	}
	switch {
	case signal == Lag && differs(l.Lag, b.unlearnt.Lag, level) && b.usualWait > 0:
		return "the rate of writing and " + wait
	case signal == Lag && differs(l.Lag, b.unlearnt.Lag, level):
		return "the rate of writing"
	case b.usualWait == 0:
		return ""
	case signal == LagSeconds && differs(l.LagSeconds, b.unlearnt.LagSeconds, level),
		signal == CheckpointOverdue && differs(l.Checkpoint, b.unlearnt.Checkpoint, level),
		signal == Behind && l.Behind.at(level) != Off:
		return wait
	}
	return ""
}

func differs[T ~int64](inForce, unlearnt Threshold[T], level Level) bool {
	value := inForce.at(level)
	return value != Off && value != unlearnt.at(level) && (unlearnt.Warn != Off || value != unlearnt.Page) // under a ceiling, a page level warns
}

// roundWait drops the precision that sampling cannot give.
func roundWait(wait time.Duration) time.Duration {
	if wait >= 4*time.Minute {
		return wait.Round(time.Minute)
	}
	return max(time.Second, wait.Round(time.Second))
}

// fit replaces each level that is Auto.
func (r *Rules) fit(s *Subject) Limits {
	usual, set, plain := r.usualWait(s.Habits), &r.thresholds, Defaults()
	auto := Thresholds{
		Lag:        r.autoLag(s, usual),
		LagSeconds: Threshold[time.Duration]{Warn: max(plain.LagSeconds.Warn, missedRun(usual))},
		Checkpoint: r.autoCheckpoint(s.Habits),
	}
	l := Limits{
		Thresholds: Thresholds{set.Lag.fill(auto.Lag), set.LagSeconds.fill(auto.LagSeconds), set.Checkpoint.fill(auto.Checkpoint)},
		learns:     r.learn && *set != Thresholds{},
	}

	var autoBehind Threshold[time.Duration]
	if l.learns {
		autoBehind = Threshold[time.Duration]{Warn: behindWarn, Page: behindPage}
	}
	l.Behind = r.behind.fill(autoBehind)
	for _, level := range [...]*time.Duration{&l.Behind.Warn, &l.Behind.Page} {
		if *level != Off {
			*level += usual.Round(time.Second)
		}
	}

	l.basis = basis{
		usualWait: usual, declared: r.RunsEvery != Off,
		unlearnt: Thresholds{set.Lag.fill(plain.Lag), set.LagSeconds.fill(plain.LagSeconds), set.Checkpoint.fill(plain.Checkpoint)},
	}
	return l
}

// fill replaces the levels that are Auto, and keeps them on their own side of one that the user set.
func (t Threshold[T]) fill(auto Threshold[T]) Threshold[T] {
	filled := t
	if t.Page == Auto {
		if filled.Page = auto.Page; auto.Page != Off {
			filled.Page = max(auto.Page, t.Warn)
		}
	}
	if t.Warn == Auto {
		if filled.Warn = auto.Warn; t.Page > 0 {
			filled.Warn = min(auto.Warn, t.Page)
		}
	}
	return filled
}

func (r *Rules) usualWait(h Habits) time.Duration {
	if !r.learn {
		return r.RunsEvery
	}
	return cmp.Or(r.RunsEvery, h.UsualWait)
}

// missedRun is a wait that one lost checkpoint does not explain, and two do.
func missedRun(usual time.Duration) time.Duration { return (usual * 5 / 2).Round(time.Second) }

func (r *Rules) autoCheckpoint(h Habits) Threshold[time.Duration] {
	plain := Defaults().Checkpoint
	if every := r.RunsEvery; every != Off {
		late := max(every/10, min(every, leastCheckpointPage))
		return Threshold[time.Duration]{Warn: every + late/2, Page: every + late}
	}
	if !r.learn || h.UsualWait == 0 {
		return plain
	}

	page := max(leastCheckpointPage, missedRun(roundWait(h.UsualWait)))
	if h.Waits < enoughWaits {
		page = max(page, min(plain.Page, max(2*leastCheckpointPage, missedRun(roundWait(h.LongestWait)))))
	}
	learnt := Threshold[time.Duration]{Warn: page * 3 / 5, Page: page}
	if h.Watched < trustedAfter {
		return Threshold[time.Duration]{Warn: max(plain.Warn, missedRun(roundWait(h.UsualWait))*3/5), Page: max(plain.Page, learnt.Page)}
	}
	return learnt
}

// autoLag allows for what is written while the group waits as usual. A stall is for the checkpoint threshold to catch.
func (r *Rules) autoLag(s *Subject, usual time.Duration) Threshold[int64] {
	t := Defaults().Lag
	if s.Traffic != nil && (r.learn || usual > 0) && (r.thresholds.Lag.Warn == Auto || r.thresholds.Lag.Page == Auto) {
		t.Warn = max(t.Warn, roundUp(s.Traffic.WrittenInLast(2*usual+lagWarnMargin)))
		t.Page = max(t.Page, t.Warn, roundUp(s.Traffic.WrittenInLast(max(usual+lagPageMargin, missedRun(usual)))))
	}
	if s.Draining && r.learn && s.MaxLag >= t.Page {
		t.Page = Off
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
