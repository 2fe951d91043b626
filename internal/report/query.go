package report

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/collector"
)

// Query selects groups. The zero value selects them all.
type Query struct {
	Cluster string  // the exact name
	Group   *string // the exact name, which Kafka allows to be empty
	Topic   string  // the exact name of a topic that the group reads
	Search  string  // words, each part of the group's name or of a topic's, in any case
	Labels  []Label // only the topics that have them all are shown
	Verdict Verdict

	Page, PerPage int // Page counts from 1. With PerPage 0 there is one page.

	Now time.Time // when the answer is read. With the zero time, only a cluster that is down is stale.
}

// Selection is the answer to a query.
type Selection struct {
	Document

	entries []*entry
	now     time.Time
}

// Select answers a query. A page past the last one has no groups.
func (x *Index) Select(q Query) *Selection {
	s := &Selection{now: q.Now, Document: Document{Verdict: x.verdict, Listing: x.newListing(&q, Verdicts)}}
	if s.Verdict != Page && slices.ContainsFunc(s.Clusters, func(c Cluster) bool { return c.Stale }) {
		s.Verdict = Unknown
	}
	terms := strings.Fields(strings.ToLower(q.Search))
	entries := x.withLabels(q.Labels)
	for i := range entries {
		if e := &entries[i]; e.matches(&q, terms) && s.add(&q, e.verdict) {
			s.entries = append(s.entries, e)
		}
	}
	return s
}

// Listing describes the clusters, and counts nothing.
func (x *Index) Listing(now time.Time) Listing { return x.newListing(&Query{Now: now}, nil) }

func (x *Index) newListing(q *Query, counted []Verdict) Listing {
	l := Listing{Clusters: []Cluster{}, PendingClusters: x.pending, Counts: map[Verdict]int{}, Page: max(q.Page, 1), Pages: 1}
	for _, snapshot := range x.snapshots {
		l.Clusters = append(l.Clusters, describeCluster(snapshot, q.Now))
	}
	for _, v := range counted {
		l.Counts[v] = 0
	}
	return l
}

// add counts an item that has passed the other filters, and reports whether it is on the page that was asked for.
func (l *Listing) add(q *Query, verdict Verdict) bool {
	l.Counts[verdict]++
	if q.Verdict != "" && q.Verdict != verdict {
		return false
	}
	if q.PerPage > 0 {
		l.Pages = l.Total/q.PerPage + 1
	}
	l.Total++
	return l.Pages == l.Page
}

// Each describes the groups of the selected page, one at a time.
func (s *Selection) Each() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		for _, e := range s.entries {
			if !yield(e.describe(s.now)) {
				return
			}
		}
	}
}

func (e *entry) matches(q *Query, terms []string) bool {
	if q.Cluster != "" && q.Cluster != e.snapshot.Cluster || q.Group != nil && *q.Group != e.name {
		return false
	}
	if q.Topic != "" && !e.hasTopic(func(t *collector.GroupTopic) bool { return t.Topic == q.Topic }) {
		return false
	}
	for _, term := range terms {
		has := func(name string) bool { return strings.Contains(strings.ToLower(name), term) }
		if !has(e.name) && !e.hasTopic(func(t *collector.GroupTopic) bool { return has(t.Topic) }) {
			return false
		}
	}
	return true
}

func (e *entry) hasTopic(wanted func(*collector.GroupTopic) bool) bool {
	if e.measured == nil {
		return false
	}
	for i := range e.measured.Topics {
		if wanted(&e.measured.Topics[i]) {
			return true
		}
	}
	return false
}
