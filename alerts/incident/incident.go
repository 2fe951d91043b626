// Package incident is the one stage that sees all of a cluster's groups. It decides when a
// finding becomes an alert and when that ends, and gathers the alerts of one cause into one incident.
package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// State is where an incident is in its life. It follows from its alerts: see Alert.
type State string

// The states.
const (
	Pending State = "pending" // no alert fires yet
	Open    State = "open"
	Closed  State = "closed" // no alert fires any more
)

// Incident is one cause, and the groups that it hits. Once published, it is never changed.
type Incident struct {
	ID      string // the kind of cause and its subject, so that replicas and shards agree on it
	Subject string // a group's name, or what several groups share, such as "broker 3"
	Shared  bool   // the cause is not a group's own
	alerts.Diagnosis

	State State
	Level alerts.Level // as it stands; once closed, the highest that it reached
	From  time.Time    // when it opened, or else when it became pending
	Paged time.Time    // when it first paged; zero if it has not
	To    time.Time    // when it closed; zero until then

	Groups  []Hit    // by group and topic, with those that have recovered
	Notices []Notice // what is sent in place of the alerts that are Folded
}

// Hit is one group on one topic in an incident.
type Hit struct {
	Group, Topic string // the topic is empty for a missing group
	Routing      alerts.Routing
	Level        alerts.Level  // the highest at which it has fired
	Muted        bool          // it may not page now
	WorstDelay   time.Duration // may be lag.Unknown
	StarvedBy    string        // the earlier stage that holds it up, if that is the cause

	// These are empty once it has recovered.
	Alerts    []Alert
	Diagnosis alerts.Diagnosis
	Advice    string // the diagnosis in one text, which changes seldom
}

// GroupCount counts a group with several topics once.
func (in *Incident) GroupCount() (n int) {
	for i := range in.Groups {
		if i == 0 || in.Groups[i].Group != in.Groups[i-1].Group {
			n++
		}
	}
	return n
}

// Firing is the highest level at which an alert fires now.
func (h *Hit) Firing() (level alerts.Level) {
	for i := range h.Alerts {
		level = max(level, h.Alerts[i].Firing)
	}
	return level
}

// Alert returns the alert of a signal, or nil.
func (h *Hit) Alert(signal alerts.Signal) *Alert {
	for i := range h.Alerts {
		if h.Alerts[i].Signal == signal {
			return &h.Alerts[i]
		}
	}
	return nil
}

// past returns what is kept of a hit that has recovered.
func (h *Hit) past() Hit {
	return Hit{Group: h.Group, Topic: h.Topic, Routing: h.Routing, Level: h.Level, Muted: h.Muted, WorstDelay: h.WorstDelay, StarvedBy: h.StarvedBy}
}

func compareHits(a, b Hit) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic))
}

// find searches incidents that are sorted by id. It returns nil if there is none.
func find(sorted []Incident, id string) *Incident {
	i, found := slices.BinarySearchFunc(sorted, id, func(in Incident, id string) int { return cmp.Compare(in.ID, id) })
	if !found {
		return nil
	}
	return &sorted[i]
}

// ownID leaves the cause out, since a group's own trouble is one incident however its cause changes.
func ownID(group string) string { return "consumer:" + group }
