package signal

import (
	"regexp"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// Leftover says why a group that does no work is not expected to. The zero value is any other group.
type Leftover struct {
	Abandoned bool   // it was long dead when lagwatch first saw it
	Trial     bool   // lagwatch saw it come, work for a short while, and go
	Successor string // the group that took over
	Generated bool   // it was replaced, and no person chose its name
}

// Leftovers tells them among one cluster's groups. The zero value is ready.
type Leftovers struct {
	at      lag.Instant
	created map[string][]string // the groups that lagwatch saw appear, by the stem of their names
	stems   map[string]string
}

// Of takes the measurements of one group.
func (l *Leftovers) Of(topics []lag.Measurement) Leftover {
	g, seen, now := topics[0].Group, topics[0].Seen, topics[0].Now
	if g.Members > 0 || g.State == "Stable" {
		return Leftover{}
	}
	active, waits := seen.Membership.EmptySince, false
	for i := range topics {
		// Until commit times have loaded, a group that died long ago would pass for one that just did.
		active, waits = max(active, topics[i].Reader.LastActive(g.TimesPending)), waits || topics[i].Waiting != 0
	}
	if waits && now.Since(active) >= topics[0].Reader.Flow.Cycle {
		if successor := l.successor(&topics[0], active); successor != "" {
			// With no digit, what looks made up may be a word such as "pgsql".
			return Leftover{Successor: successor, Generated: strings.ContainsAny(generated.FindString(g.Name), "0123456789")}
		}
	}
	return Leftover{
		Abandoned: (g.Memberless() || g.NoMembership) && deadWhenFirstSeen(topics, active),
		Trial:     seen.Created && max(active.Since(seen.FirstSeen), seen.FirstSeen.Since(active)) < alerts.LongestTrial,
	}
}

func deadWhenFirstSeen(topics []lag.Measurement, active lag.Instant) bool {
	seen, now := topics[0].Seen, topics[0].Now
	if !seen.Committed {
		// A broker soon deletes an empty group that has no commits, so only lagwatch still remembers this one.
		return now.Since(max(seen.FirstSeen, seen.Membership.EmptySince)) >= alerts.AbandonedAfter
	}
	if seen.FirstSeen.Since(active) >= alerts.AbandonedAfter {
		return true
	}
	if active > seen.FirstSeen {
		return false
	}
	// With no commit times, its records tell how long it had been dead: by their age, or else by their number.
	dayBefore := seen.FirstSeen.Add(-alerts.AbandonedAfter)
	for i := range topics {
		t := &topics[i]
		for j := range t.Partitions {
			if t.Partitions[j].Moved != 0 || t.Partitions[j].LastCommit != 0 {
				return false
			}
		}
		counted := now.Since(seen.FirstSeen) >= alerts.AbandonedAfter && float64(t.LagSum) > t.Reader.Topic.Total.WrittenSince(dayBefore)
		if counted || t.MaxAge >= now.Since(dayBefore) {
			return true
		}
	}
	return false
}

// successor finds a group with a like name that appeared as this one left, and that works on all of its topics.
func (l *Leftovers) successor(t *lag.Measurement, left lag.Instant) (found string) {
	if l.at != t.Now {
		l.index(t.Groups, t.Now)
	}
	if len(l.created) == 0 {
		return ""
	}
	for _, name := range l.created[l.stem(t.Group.Name)] {
		g := t.Groups[name]
		if g.FirstSeen > t.Seen.FirstSeen && left.Since(g.FirstSeen) <= alerts.LongestHandover && takesOver(g, t.Seen) && name > found {
			found = name
		}
	}
	return found
}

func (l *Leftovers) index(groups map[string]*lag.GroupMemory, now lag.Instant) {
	if l.stems == nil || len(l.stems) > 2*len(groups) {
		l.stems, l.created = map[string]string{}, map[string][]string{}
	}
	clear(l.created)
	l.at = now
	for name, g := range groups {
		if g.Created {
			l.created[l.stem(name)] = append(l.created[l.stem(name)], name)
		}
	}
}

// takesOver holds for good once the successor is past its trial, since it then pages for its own faults.
func takesOver(successor, g *lag.GroupMemory) bool {
	for topic := range g.Readers.All() {
		r := successor.Readers.Get(topic)
		if r == nil || r.Flow.Overdue >= alerts.LongestTrial && r.Flow.ReadAt.Since(successor.FirstSeen) < alerts.LongestTrial {
			return false
		}
	}
	return true
}

// Programs make up UUIDs, hashes, timestamps and the ends of pod names. People count versions.
var (
	generated = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,}|\d{6,}|\b[0-9a-f]{7,}\b|(-[bcdfghjklmnpqrstvwxz2456789]{6,10})?-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	numbered  = regexp.MustCompile(`(?i)([-_.]v)?\d+|[-_.]`)
)

// stem is a name without its generated and numbered parts.
func (l *Leftovers) stem(name string) string {
	stem, known := l.stems[name]
	if !known {
		stem = strings.ToLower(numbered.ReplaceAllString(generated.ReplaceAllString(name, ""), ""))
		l.stems[name] = stem
	}
	return stem
}
