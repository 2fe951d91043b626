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

func catchingUp(e *evidence) *alerts.Diagnosis {
	written, read := e.rates()
	drain := e.Drain
	switch {
	case written > read || e.runsFallShort() || len(e.standing) > 0 || slices.ContainsFunc(e.behind, e.crawls):
		return nil
	case e.Trend == alerts.CatchingUp && drain != lag.Unknown:
	case len(e.behind) > 0 && read > 0 && written < alerts.SlowerBelow*read && e.Waiting > 0:
		drain = lag.Seconds(float64(e.Waiting) / (read - written)) // a flood has just ended
	default:
		return nil
	}
	d := diagnosis(alerts.CauseCatchingUp, "Let it run.", "The backlog shrinks, and will be drained in %s.", words.Duration(drain))
	if e.Headroom != lag.Unknown {
		d.Evidence = fmt.Sprintf("The backlog shrinks, and will be drained in %s; retention leaves %s.", words.Duration(drain), words.Duration(max(0, e.Headroom)))
	}
	if e.Headroom != lag.Unknown && e.Headroom < drain {
		d.NextStep = "Raise the topic's retention, which would otherwise strike first."
	}
	return d
}

func (e *evidence) runsFallShort() bool { return e.inRuns() && e.Trend == alerts.FallingBehind }

func (e *evidence) crawls(p *lag.Partition) bool {
	return p.CommitRate > 0 && p.CommitRate < alerts.CrawlBelow*e.LongWriteRate(&e.Reader.Topic.Partitions[p.ID]) && p.CommitRate < alerts.CrawlBelow*e.fastest(e.keepUp)
}

// someBehind reports whether all partitions move, and some are written faster than they are read.
func (e *evidence) someBehind() bool {
	return len(e.standing) == 0 && len(e.behind) > 0 && e.read(e.behind...) > 0 && e.read(e.behind...) < e.written(e.behind...)
}

func (e *evidence) fastest(partitions []*lag.Partition) (pace float64) {
	for _, p := range partitions {
		pace = max(pace, e.read(p))
	}
	return pace
}

// hotPartition allows that a hot partition drags down the others of its member.
func hotPartition(e *evidence) *alerts.Diagnosis {
	if !e.someBehind() || len(e.measured) < 2 {
		return nil
	}
	usual := e.medianWritten()
	hot := where(e.behind, func(p *lag.Partition) bool { return e.written(p) > 0 && e.written(p) >= alerts.HotFrom*usual })
	if len(hot) == 0 || e.fastest(hot) < alerts.SlowerBelow*e.fastest(e.keepUp) {
		return nil
	}
	dragged := func(p *lag.Partition) bool {
		tooMuchAlone := func(h *lag.Partition) bool {
			return heldBy(p.Owner)(h) && e.written(h) > e.read(where(e.measured, heldBy(p.Owner))...)
		}
		return slices.Contains(hot, p) || slices.ContainsFunc(hot, tooMuchAlone)
	}
	if !all(e.behind, dragged) {
		return nil
	}

	rate, ratio := e.written(hot...)/float64(len(hot)), "while most others get nothing"
	if usual > 0 {
		ratio = fmt.Sprintf("%.1f times as fast as the others", rate/usual)
	}
	return diagnosis(alerts.CauseHotPartition, "Find the keys that are sent most, and spread them or speed up their processing.",
		"The group is %s late on %s, written at %s, %s; more members will not help.", words.Duration(e.delay), partitionsNamed(hot), words.Rate(rate), ratio)
}

// medianWritten goes by the partitions that keep up, if any do.
func (e *evidence) medianWritten() float64 {
	partitions := e.keepUp
	if len(partitions) == 0 {
		partitions = e.measured
	}
	rates := make([]float64, len(partitions))
	for i, p := range partitions {
		rates[i] = e.written(p)
	}
	slices.Sort(rates)
	if len(e.keepUp) == 0 {
		return rates[(len(rates)-1)/2]
	}
	return rates[len(rates)/2]
}

// slowMember leaves out a member that is behind only because it has more to read than the others.
func slowMember(e *evidence) *alerts.Diagnosis {
	if !e.someBehind() {
		return nil
	}
	owner := e.behind[0].Owner
	its := where(e.measured, heldBy(owner))
	busy := func(p *lag.Partition) bool {
		return !e.Late(p) && e.written(p) >= e.fastest(e.behind)/alerts.SlowerBelow
	}
	if !all(e.behind, heldBy(owner)) || slices.ContainsFunc(its, busy) || (len(e.behind) == 1 && e.crawls(e.behind[0])) {
		return nil
	}
	paces := map[lag.Owner]float64{}
	var best float64
	for _, p := range e.keepUp {
		if p.Owner != nil && *p.Owner != *owner {
			paces[*p.Owner] += e.read(p)
			best = max(best, paces[*p.Owner])
		}
	}
	if e.read(its...) >= alerts.SlowerBelow*best {
		return nil
	}
	return diagnosis(alerts.CauseSlowMember, "Check that member's host, CPU and garbage collection, then restart it.",
		"Only %s is behind, by %s on %s: it reads %s of the %s that it gets, while another member reads %s.",
		member(owner), words.Duration(e.delay), partitionsNamed(e.behind), words.Rate(e.read(its...)), words.Rate(e.written(its...)), words.Rate(best))
}

func slowPartition(e *evidence) *alerts.Diagnosis {
	if !e.someBehind() || e.fastest(e.behind) >= alerts.SlowerBelow*e.fastest(e.keepUp) || e.overloadedMember() {
		return nil
	}
	d := diagnosis(alerts.CauseSlowPartition, "Look in the consumer's log for retries, or for keys that are slow to process.",
		"The group is %s late on %s, written at %s and read at %s, while it keeps up with %s on another; more members will not help.",
		words.Duration(e.delay), partitionsNamed(e.behind), words.Rate(e.written(e.behind...)), words.Rate(e.read(e.behind...)), words.Rate(e.fastest(e.keepUp)))
	if owner := e.behind[0].Owner; all(e.behind, heldBy(owner)) {
		d.NextStep = fmt.Sprintf("Look in the log of %s for retries, or for keys that are slow to process.", member(owner))
	}
	return d
}

// overloadedMember reports whether the partitions that are behind merely share their member's time.
func (e *evidence) overloadedMember() bool {
	its := heldBy(e.behind[0].Owner)
	return len(where(e.behind, its)) > 1 && !slices.ContainsFunc(e.keepUp, its)
}

func tooSlow(e *evidence) *alerts.Diagnosis {
	losing := e.Trend == alerts.FallingBehind || e.found(alerts.RecordsLost, alerts.RetentionNear, alerts.Behind)
	written, read := e.rates()
	switch {
	case !losing || len(e.standing) > 0:
		return nil
	case e.runsFallShort() && (e.Usual.Job || read >= written):
		return diagnosis(alerts.CauseTooSlow, "Let it run for longer or more often, or speed up what each record costs.",
			"Each run leaves more behind than the last, and the group is %s late.", words.Duration(e.delay))
	case read <= 0 || read >= written:
		return nil
	}
	d := diagnosis(alerts.CauseTooSlow, "Add consumers, or speed up what each record costs.",
		"Every partition moves, but records are written at %s and checkpointed at %s, and the group is %s late.", words.Rate(written), words.Rate(read), words.Duration(e.delay))
	if e.members > 0 {
		// This stands until the group's capacity is known. A member takes whole partitions.
		partitions, working := float64(len(e.Partitions)), float64(min(e.members, len(e.Partitions)))
		needed := math.Ceil(working * written / read)
		if each := math.Floor(partitions / working * read / written); each >= 1 {
			d.NextStep = fmt.Sprintf("Add members: %.0f would keep up, and it has %d.", math.Ceil(partitions/each), e.members)
		} else {
			d.NextStep = fmt.Sprintf("Speed up what each record costs, or add partitions: it would take %.0f members, and the limit is its %s.",
				needed, words.Counted(len(e.Partitions), "partition"))
		}
	}
	return d
}
