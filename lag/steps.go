package lag

import (
	"cmp"
	"time"
)

// Steps tells a client whose commit moves only when enough records have gathered, as MirrorMaker's
// translated offsets do. On a quiet topic it waits for hours, and is not late.
type Steps struct {
	Least             int64         // the smallest move
	Quickest, Slowest time.Duration // of the waits that ended in about that move
	Evidence          int
}

const (
	leastStep    = 10 // smaller ones are just single records
	longWait     = 5 * time.Minute
	mostEvidence = 6
)

// observe takes a commit that moved forward after a wait, and left so many records. Evidence is a long
// wait that ended as soon as the least step had gathered. If those are all as long, a timer ends them.
func (s *Steps) observe(from, step, left int64, waited time.Duration, log *LogHistory, now Instant) {
	fifth := s.Least / 5
	if s.Least == 0 || step < s.Least-fifth {
		if s.Evidence -= 2; s.Evidence <= 0 {
			*s = Steps{Least: step}
		}
		return
	}
	if s.Least = min(s.Least, step); s.Least < leastStep || step+left > s.Least+fifth {
		return
	}
	s.Quickest, s.Slowest = min(cmp.Or(s.Quickest, waited), waited), max(s.Slowest, waited)
	if waited >= longWait && 2*s.Slowest >= 3*s.Quickest && 2*now.Since(log.SeenAt(from+step-1)) < waited {
		s.Evidence = min(s.Evidence+1, mostEvidence)
	}
}

// Slack is how many records of a partition the group leaves uncommitted when it has read them all.
func (f *Flow) Slack() int64 {
	switch {
	case f.Steps.Evidence >= 2:
		return f.Steps.Least + f.Steps.Least/10
	case f.OffByOne():
		return 1
	}
	return 0
}

// Stood is a partition's Overdue, without the time in which only the slack waited.
func (t *Measurement) Stood(p *Partition) time.Duration {
	if t.Reader.Flow.Slack() > 0 {
		return min(p.Overdue, p.Delay)
	}
	return p.Overdue
}
