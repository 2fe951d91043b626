package report

import (
	"iter"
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

	index   *Index
	entries []*entry
	now     time.Time
}

// Select answers a query. A page past the last one has no groups.
func (x *Index) Select(q Query) *Selection {
	s := &Selection{index: x, now: q.Now, Document: Document{
		Verdict: x.verdict, Clusters: []Cluster{}, PendingClusters: x.pending,
		Counts: map[Verdict]int{}, Page: max(q.Page, 1), Pages: 1,
	}}
	for _, snapshot := range x.snapshots {
		c := describeCluster(snapshot, q.Now)
		if c.Stale && s.Verdict != Page {
			s.Verdict = Unknown
		}
		s.Clusters = append(s.Clusters, c)
	}
	for _, v := range Verdicts {
		s.Counts[v] = 0
	}
	terms := strings.Fields(strings.ToLower(q.Search))
	entries := x.withLabels(q.Labels)
	for i := range entries {
		e := &entries[i]
		if !e.matches(&q, terms) {
			continue
		}
		s.Counts[e.verdict]++
		if q.Verdict != "" && q.Verdict != e.verdict {
			continue
		}
		if q.PerPage > 0 {
			s.Pages = s.Total/q.PerPage + 1
		}
		if s.Pages == s.Page {
			s.entries = append(s.entries, e)
		}
		s.Total++
	}
	return s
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
