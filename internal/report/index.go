package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/collector"
)

// Index holds the groups of some snapshots, worst first. It is safe for
// concurrent use, and describes only the groups that a query returns.
type Index struct {
	entries  []entry
	clusters []Cluster
	pending  int
	verdict  Verdict
}

// entry is a group that was measured, one that was left out, or, with
// neither set, an expected one that is missing.
type entry struct {
	snapshot   *collector.Snapshot
	name       string
	measured   *collector.Group
	unmeasured *collector.Unmeasured

	verdict    Verdict
	rank       int
	maxLag     int64
	incomplete bool
}

// NewIndex ranks the groups. A nil snapshot is a cluster that has not finished its first cycle.
func NewIndex(snapshots ...*collector.Snapshot) *Index {
	x := &Index{clusters: []Cluster{}}
	blind := false
	for _, s := range snapshots {
		if s == nil {
			x.pending++
			continue
		}
		blind = blind || s.Err != nil || s.ListingError != nil
		x.clusters = append(x.clusters, describeCluster(s))
		x.entries = appendEntries(x.entries, s)
	}
	for i := range x.entries {
		e := &x.entries[i]
		e.rank = slices.Index(Verdicts, e.verdict)
		blind = blind || e.incomplete
	}
	slices.SortFunc(x.entries, func(a, b entry) int {
		if order := cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.maxLag, a.maxLag)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.snapshot.Cluster, b.snapshot.Cluster))
	})

	worst := OK
	if len(x.entries) > 0 {
		worst = x.entries[0].verdict
	}
	switch {
	case worst == Page:
		x.verdict = Page
	case blind || x.pending > 0:
		x.verdict = Unknown
	case worst == Warn:
		x.verdict = Warn
	default:
		x.verdict = OK
	}
	return x
}

func appendEntries(entries []entry, s *collector.Snapshot) []entry {
	entries = slices.Grow(entries, len(s.Groups)+len(s.Unmeasured))
	// An expected group may be listed and yet count as missing: it then gets the one row.
	missing := func(name string) bool {
		present, expected := s.Present[name]
		return expected && !present
	}
	for name := range s.Present {
		if missing(name) {
			entries = append(entries, entry{snapshot: s, name: name, verdict: Page})
		}
	}
	for i := range s.Groups {
		g := &s.Groups[i]
		if missing(g.Name) {
			continue
		}
		e := entry{snapshot: s, name: g.Name, measured: g}
		for j := range g.Topics {
			t := &g.Topics[j]
			e.incomplete = e.incomplete || t.Unmeasured > 0
			if t.MaxLag != nil {
				e.maxLag = max(e.maxLag, *t.MaxLag)
			}
		}
		e.verdict = verdictOf(g.Level(), !e.incomplete)
		entries = append(entries, e)
	}
	for i := range s.Unmeasured {
		u := &s.Unmeasured[i]
		e := entry{snapshot: s, name: u.Name, unmeasured: u, verdict: Unknown, incomplete: true}
		if u.Reason == collector.Unsupported {
			e.verdict, e.incomplete = Skipped, false
		}
		if !missing(u.Name) {
			entries = append(entries, e)
		}
	}
	return entries
}
