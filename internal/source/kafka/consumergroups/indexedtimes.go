package consumergroups

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// timesSource is where a group's commit times come from. The zero value gives none.
type timesSource struct {
	indexed *indexedGroup
	current bool // the index has every commit of this cycle
}

func (g *knownGroup) setTimes(from timesSource) {
	g.timesFrom, g.needsTimes = from, false
	for name, commits := range g.commits {
		topic := from.indexed.topic(name)
		for i := range commits {
			commit := &commits[i]
			commit.Time, commit.Advanced = topic.at(i).times(commit.Offset, from.current)
		}
	}
}

// times returns when a partition whose offset was fetched in this cycle was last
// committed, and since when it has had that offset. Each is zero when unknown.
func (e indexedCommit) times(fetched int64, current bool) (committed, advanced lag.Instant) {
	switch {
	case fetched < 0 || e.committed == 0:
	case e.offset == fetched:
		return lag.Instant(e.committed), lag.Instant(e.advanced)
	case current: // the group has committed again since its offset was fetched
		committed = lag.Instant(e.committed)
	}
	return committed, advanced
}

// refresh brings the periods up to date, and reports whether any commit has changed since the last call.
func (g *indexedGroup) refresh() (changed bool) {
	changed, g.lostCommit = g.lostCommit, false
	for _, t := range g.topics {
		if !t.changed {
			continue
		}
		changed, t.changed = true, false
		if cap(t.commits) > len(t.commits)+len(t.commits)/4+1 {
			t.commits = slices.Clone(t.commits) // free the spare room that it gained as it grew
		}
		if t.gaps.Period() != g.period(t.name) {
			g.periods = g.currentPeriods()
		}
	}
	return changed
}

// period is as last reported, or 0.
func (g *indexedGroup) period(topic string) time.Duration {
	if period := g.periods.Get(topic); period != nil {
		return *period
	}
	return 0
}

func (g *indexedGroup) currentPeriods() (periods lag.ByTopic[time.Duration]) {
	for _, t := range g.topics {
		if period := t.gaps.Period(); period > 0 {
			periods = periods.With(t.name, new(period))
		}
	}
	return periods
}

// expiry returns when the broker will delete the first of a memberless group's commits,
// or zero when that is unknown. A classic group's commits age from when it emptied,
// and all others from when they were made.
func (g *indexedGroup) expiry(reading *lag.GroupReading, current bool, retention time.Duration) time.Time {
	if !reading.Memberless() || retention <= 0 {
		return time.Time{}
	}
	first := int64(math.MaxInt64)
	for name, commits := range reading.Commits {
		topic := g.topic(name)
		for i := range commits {
			if commits[i].Offset < 0 {
				continue
			}
			entry := topic.at(i)
			if committed, _ := entry.times(commits[i].Offset, current); committed == 0 {
				return time.Time{}
			}
			from := entry.committed
			if reading.Type == typeClassic && g.emptySince != 0 {
				from = g.emptySince
			}
			first = min(first, cmp.Or(topic.expires[int32(i)], from+retention.Milliseconds()))
		}
	}
	if first == math.MaxInt64 {
		return time.Time{}
	}
	return time.UnixMilli(first)
}
