package report

import (
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/collector"
)

// Query selects groups. The zero value selects them all.
type Query struct {
	Cluster string  // the exact name
	Group   *string // the exact name, which Kafka allows to be empty
	Topic   string  // the exact name of a topic that the group reads
	Search  string  // words, each part of the group's name or of a topic's, in any case
	Verdict Verdict

	Page, PerPage     int // Page counts from 1. With PerPage 0 there is one page.
	WithoutPartitions bool
}

// Select answers a query. A page past the last one has no groups.
func (x *Index) Select(q Query) *Document {
	d := &Document{
		Verdict: x.verdict, Clusters: x.clusters, PendingClusters: x.pending,
		Counts: map[Verdict]int{}, Groups: []Group{}, Page: max(q.Page, 1), Pages: 1,
	}
	for _, v := range Verdicts {
		d.Counts[v] = 0
	}
	terms := strings.Fields(strings.ToLower(q.Search))
	for i := range x.entries {
		e := &x.entries[i]
		if !e.matches(&q, terms) {
			continue
		}
		d.Counts[e.verdict]++
		if q.Verdict != "" && q.Verdict != e.verdict {
			continue
		}
		if q.PerPage > 0 {
			d.Pages = d.Total/q.PerPage + 1
		}
		if d.Pages == d.Page {
			d.Groups = append(d.Groups, e.describe(!q.WithoutPartitions))
		}
		d.Total++
	}
	return d
}

func (e *entry) matches(q *Query, terms []string) bool {
	if q.Cluster != "" && q.Cluster != e.snapshot.Cluster || q.Group != nil && *q.Group != e.name {
		return false
	}
	if q.Topic != "" && !e.reads(func(topic string) bool { return topic == q.Topic }) {
		return false
	}
	for _, term := range terms {
		has := func(name string) bool { return strings.Contains(strings.ToLower(name), term) }
		if !has(e.name) && !e.reads(has) {
			return false
		}
	}
	return true
}

func (e *entry) reads(wanted func(topic string) bool) bool {
	return e.measured != nil &&
		slices.ContainsFunc(e.measured.Topics, func(t collector.GroupTopic) bool { return wanted(t.Topic) })
}
