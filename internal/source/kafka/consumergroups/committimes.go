package consumergroups

import (
	"context"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// A cycle gives the commitReader this long to take in the last few commits. It
	// gives none to a commitReader that is further behind than graceRecords.
	grace        = 200 * time.Millisecond
	graceRecords = 100_000

	// ordinaryLoad is how long the reader may be behind, as at start-up, before that is reported as a fault.
	ordinaryLoad = 10 * time.Second

	// longestLoad limits TimesPending. Groups with no members do not page while it
	// is set, so a reader that never catches up must not keep it set for ever.
	longestLoad = 15 * time.Minute
)

// wait lets the commitReader reach this cycle's ends: for a moment, or if patient,
// for half of the time that is left.
func (f *commitReader) wait(ctx context.Context, patient bool) {
	ctx, cancel := source.HalfTime(ctx)
	defer cancel()
	if !patient {
		ctx, cancel = context.WithTimeout(ctx, grace)
		defer cancel()
	}
	for {
		f.mu.Lock()
		var backlog int64
		for _, at := range f.cursors {
			if at.leader != "" {
				backlog += max(0, at.end-at.position)
			}
		}
		progress, untried := f.progress, !f.answered && len(f.reading) > 0
		f.mu.Unlock()
		if (backlog == 0 && !untried) || (backlog > graceRecords && !patient) {
			return
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return
		}
	}
}

// addTimes adds what the offsets topic shows to each group whose partition of it
// has been read to the end. Any other group gets no times, since they would be stale.
func (f *commitReader) addTimes(groups []lag.GroupReading, known knownGroups, offsetsRetention time.Duration, patient bool) []lag.Feature {
	f.mu.Lock()
	defer f.mu.Unlock()
	behind := f.noteBehind()
	pending := behind && time.Since(f.behindSince) < longestLoad
	for i := range groups {
		g := &groups[i]
		if g.Err != nil {
			continue
		}
		var from timesSource
		changed := false
		if indexed := f.index.groups[g.Name]; indexed != nil && f.cursors[indexed.partition].givesTimes() {
			from, changed = timesSource{indexed, f.cursors[indexed.partition].current()}, indexed.refresh()
			g.CommitPeriods, g.OffsetsExpire = indexed.periods, indexed.expiry(g, from.current, offsetsRetention)
			if from.current && g.Type == typeClassic {
				g.Generation, g.OutsideCommits = indexed.generation, indexed.outsideCommits()
			}
		} else {
			g.TimesPending = pending
		}
		if entry := known[g.Name]; changed || entry.needsTimes || entry.timesFrom != from {
			entry.setTimes(from)
		}
	}
	return f.features(behind, patient, len(groups) > 0)
}

// noteBehind reports whether some partition that may be read gives no times yet, for whatever reason.
func (f *commitReader) noteBehind() bool {
	behind := f.unlocated
	for _, at := range f.cursors {
		behind = behind || !at.givesTimes()
	}
	switch {
	case !behind || f.hidden || f.denied:
		f.behindSince, f.lastErr = time.Time{}, nil
	case f.behindSince.IsZero():
		f.behindSince = time.Now()
	}
	return !f.behindSince.IsZero()
}

func (f *commitReader) features(behind, patient, anyGroups bool) []lag.Feature {
	const topic = logs.OffsetsTopic
	var missing string
	switch quota := f.pool.Quota(); {
	case f.hidden && anyGroups: // with no groups, it may not exist yet
		missing = "Read on topic " + topic + ", which it cannot see: either the ACL is missing, or this service has no such topic"
	case f.denied:
		missing = "Read on topic " + topic
	case behind && quota != "":
		missing = "a higher " + quota + " quota to catch up with " + topic
	case behind && f.lastErr != nil:
		missing = "to catch up with " + topic + ", where a read failed: " + f.lastErr.Error()
	case behind && patient:
		missing = "a longer --timeout to read " + topic
	case behind && time.Since(f.behindSince) >= ordinaryLoad:
		missing = "more time to catch up with " + topic
	case behind || !f.answered:
		return nil
	}
	return []lag.Feature{{Name: "commit_times", Missing: missing}}
}
