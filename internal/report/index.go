package report

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/collector"
)

// Index holds the groups of some snapshots, by verdict and then by harm. It is
// safe for concurrent use, and describes only the groups that a query returns.
type Index struct {
	entries   []entry
	snapshots []*collector.Snapshot // without those that are pending
	pending   int
	verdict   Verdict

	labelValues func() map[string][]string
	incidents   func() []Incident
}

// entry is one group. Exactly one of measured, unmeasured and missing is set.
type entry struct {
	snapshot   *collector.Snapshot
	name       string
	measured   *collector.Group
	unmeasured *collector.Unmeasured
	missing    *collector.Missing

	verdict    Verdict
	harm       judge.Harm
	maxLag     int64
	incomplete bool // what is unknown about it may hide a page
}

// NewIndex ranks the groups. A nil snapshot is a cluster that has not finished its first cycle.
func NewIndex(snapshots ...*collector.Snapshot) *Index {
	x := &Index{}
	x.labelValues, x.incidents = sync.OnceValue(x.findLabelValues), sync.OnceValue(x.findIncidents)
	incomplete := false
	for _, s := range snapshots {
		if s == nil {
			x.pending++
			continue
		}
		incomplete = incomplete || s.Err != nil || s.ListingError != nil
		x.snapshots = append(x.snapshots, s)
		x.entries = appendEntries(x.entries, s)
	}
	incomplete = incomplete || x.pending > 0 || slices.ContainsFunc(x.entries, func(e entry) bool { return e.incomplete })
	slices.SortFunc(x.entries, listedBefore)

	worst := OK
	if len(x.entries) > 0 {
		worst = x.entries[0].verdict
	}
	switch {
	case worst == Page:
		x.verdict = Page
	case incomplete:
		x.verdict = Unknown
	case worst == Warn:
		x.verdict = Warn
	default:
		x.verdict = OK
	}
	return x
}

// listedBefore goes by verdict, harm and the lag's order of magnitude, and then by name. Exact
// lags, or the trends of healthy groups, would shuffle the list in every cycle.
func listedBefore(a, b entry) int {
	order := worseFirst(a.verdict, b.verdict)
	if order == 0 && a.verdict != OK {
		order = cmp.Or(cmp.Compare(a.harm, b.harm), cmp.Compare(digits(b.maxLag), digits(a.maxLag)))
	}
	if order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.snapshot.Cluster, b.snapshot.Cluster))
}

func digits(n int64) (count int) {
	for ; n > 0; n /= 10 {
		count++
	}
	return count
}

func appendEntries(entries []entry, s *collector.Snapshot) []entry {
	entries = slices.Grow(entries, len(s.Missing)+len(s.Groups)+len(s.Unmeasured))
	// An expected group may be listed and yet count as missing: it then gets the one row.
	missing := map[string]bool{}
	for i := range s.Missing {
		m := &s.Missing[i]
		missing[m.Name] = true
		entries = append(entries, entry{snapshot: s, name: m.Name, missing: m, verdict: verdictOf(m.Finding.Level, false), harm: judge.Stopped})
	}
	for i := range s.Groups {
		if g := &s.Groups[i]; !missing[g.Name] {
			entries = append(entries, measuredEntry(s, g))
		}
	}
	for i := range s.Unmeasured {
		u := &s.Unmeasured[i]
		e := entry{snapshot: s, name: u.Name, unmeasured: u, verdict: Unknown, harm: judge.OtherHarm, incomplete: true}
		if u.Reason == collector.Unsupported {
			e.verdict, e.incomplete = Skipped, false
		}
		if !missing[u.Name] {
			entries = append(entries, e)
		}
	}
	return entries
}

func measuredEntry(s *collector.Snapshot, g *collector.Group) entry {
	e := entry{snapshot: s, name: g.Name, measured: g, harm: groupHarm(g), incomplete: g.HiddenTopic != ""}
	for i := range g.Topics {
		t := &g.Topics[i]
		e.incomplete = e.incomplete || !t.Complete()
		e.maxLag = max(e.maxLag, t.MaxLag)
	}
	e.verdict = verdictOf(g.Level(), !e.incomplete)
	return e
}
