package kafka

import (
	"context"
	"time"

	"github.com/lagwatch/lagwatch/collector"
)

const (
	// A cycle gives the follower this long to take in the last few commits. It
	// gives none to a follower that is further behind than graceRecords.
	grace        = 200 * time.Millisecond
	graceRecords = 100_000
)

// wait lets the follower reach this cycle's ends: for a moment, or if patient,
// for half of the time that is left.
func (f *follower) wait(ctx context.Context, patient bool) {
	ctx, cancel := halfTime(ctx)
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
		progress, untried := f.progress, !f.tried && len(f.reading) > 0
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

// stamp puts commit times on the groups whose part of the offsets topic has
// been read to its end. A part that is still loading gives none, since its
// times would be stale.
func (f *follower) stamp(groups []collector.GroupReading, offsetsRetention time.Duration) []collector.Feature {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range groups {
		if known := f.ledger.groups[groups[i].Name]; known != nil && f.cursors[known.partition] != nil {
			known.stamp(&groups[i], f.cursors[known.partition], offsetsRetention)
		}
	}

	switch {
	case f.denied, f.hidden && len(groups) > 0: // with no groups, it may not exist yet
		return []collector.Feature{{Name: "commit_times", Missing: "Read on topic " + offsetsTopic}}
	case f.tried:
		return []collector.Feature{{Name: "commit_times"}}
	}
	return nil
}

func (l *ledgerGroup) stamp(g *collector.GroupReading, at *cursor, offsetsRetention time.Duration) {
	current := at.end >= 0 && at.position >= at.end
	if recent := at.endBefore >= 0 && at.position >= at.endBefore; !current && !recent {
		return
	}

	var expiry int64
	expiryKnown := g.Members == 0 && offsetsRetention > 0
	for topic, commits := range g.Commits {
		entries := l.topics[topic]
		for i := range commits {
			commit := &commits[i]
			if commit.Offset < 0 {
				continue
			}
			// A current entry with another offset is a commit made since this one was read.
			entry, ok := entries[int32(i)]
			if !ok || entry.committed <= 0 || (!current && entry.offset != commit.Offset) {
				expiryKnown = false
				continue
			}
			commit.Time = time.UnixMilli(entry.committed)
			if entry.offset == commit.Offset {
				commit.Advanced = time.UnixMilli(entry.advanced)
			}
			if expires := l.expiry(entry, g.Type, offsetsRetention); expiry == 0 || expires < expiry {
				expiry = expires
			}
		}
	}
	if expiryKnown && expiry != 0 {
		g.OffsetsExpire = time.UnixMilli(expiry)
	}
}

// expiry follows the broker: a classic group's commits age from when it
// emptied, and all others from when they were made.
func (l *ledgerGroup) expiry(entry ledgerEntry, groupType string, retention time.Duration) int64 {
	switch {
	case entry.expires != 0:
		return entry.expires
	case groupType == typeClassic && l.emptySince != 0:
		return l.emptySince + retention.Milliseconds()
	default:
		return entry.committed + retention.Milliseconds()
	}
}
