package report

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts/incident"
)

// IncidentList is the shape of /api/v1/incidents.
type IncidentList struct {
	Listing
	Incidents []Incident `json:"incidents,omitzero"` // open, then pending, then closed; the newest first
}

// Incidents answers a query, whose Verdict selects a level. It adds those that closed within since.
func (x *Index) Incidents(q Query, since time.Duration) *IncidentList {
	l := &IncidentList{x.newListing(&q, []Verdict{Page, Warn}), []Incident{}}
	terms := strings.Fields(strings.ToLower(q.Search))
	for _, in := range x.incidents() {
		if in.To != nil && (since == 0 || q.Now.Sub(*in.To) > since) {
			continue
		}
		if in.narrowTo(q.Labels) && in.matches(&q, terms) && l.add(&q, in.Level) {
			l.Incidents = append(l.Incidents, in)
		}
	}
	return l
}

// Incident finds the first incident with the id that had not closed by a time, or with the zero time, the
// newest. An incident's From will not do as its key, since that moves when it opens.
func (x *Index) Incident(cluster, id string, at time.Time) (found *Incident) {
	all := x.incidents()
	for i := range all {
		in := &all[i]
		if in.ID != id || (cluster != "" && in.Cluster != cluster) || (in.To != nil && in.To.Before(at)) {
			continue
		}
		if found = in; at.IsZero() {
			break
		}
	}
	return found
}

func (x *Index) findIncidents() (all []Incident) {
	for _, s := range x.snapshots {
		resets := findResets(s)
		for _, some := range [][]incident.Incident{s.Incidents, s.History} {
			for i := range some {
				all = append(all, DescribeIncident(s.Cluster, &some[i]))
				all[len(all)-1].addResets(resets)
			}
		}
	}
	slices.SortFunc(all, func(a, b Incident) int {
		order := cmp.Compare(slices.Index(statesInOrder, a.State), slices.Index(statesInOrder, b.State))
		if order == 0 && a.To == nil {
			order = cmp.Or(worseFirst(a.Level, b.Level), b.reach()-a.reach())
		}
		return cmp.Or(order, b.From.Compare(a.From), strings.Compare(a.ID, b.ID), strings.Compare(a.Cluster, b.Cluster))
	})
	return all
}

var statesInOrder = []incident.State{incident.Open, incident.Pending, incident.Closed}

// reach ranks shared incidents above a group's own, and by their size's order of magnitude.
func (i *Incident) reach() int {
	if !i.Shared {
		return 0
	}
	return 1 + digits(int64(len(i.Groups)))
}

// narrowTo drops the groups that lack the labels, and reports whether the incident concerns those who have them.
func (i *Incident) narrowTo(labels []Label) bool {
	if len(labels) == 0 || len(i.Groups) == 0 {
		return hasLabels(nil, labels)
	}
	i.Groups = slices.DeleteFunc(slices.Clone(i.Groups), func(g IncidentGroup) bool { return !hasLabels(g.Labels, labels) })
	return len(i.Groups) > 0
}

func (i *Incident) matches(q *Query, terms []string) bool {
	if q.Cluster != "" && q.Cluster != i.Cluster {
		return false
	}
	named := func(g IncidentGroup) bool {
		return (q.Group == nil || *q.Group == g.Group) && (q.Topic == "" || q.Topic == g.Topic)
	}
	if (q.Group != nil || q.Topic != "") && !slices.ContainsFunc(i.Groups, named) {
		return false
	}
	for _, term := range terms {
		has := func(name string) bool { return strings.Contains(strings.ToLower(name), term) }
		if !has(i.Subject) && !has(string(i.Cause)) && !slices.ContainsFunc(i.Groups, func(g IncidentGroup) bool { return has(g.Group) || has(g.Topic) }) {
			return false
		}
	}
	return true
}

// WriteJSON writes the list one incident at a time.
func (l *IncidentList) WriteJSON(w io.Writer) error {
	out, head := newJSONStream(w, true), *l
	head.Incidents = nil
	writeWithList(out, &head, "incidents", slices.Values(l.Incidents), func(i Incident) { out.write(out.encode(i)) })
	out.write([]byte("\n"))
	return out.err
}
