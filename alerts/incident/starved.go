package incident

import (
	"slices"

	"github.com/lagwatch/lagwatch/alerts"
)

// This file puts the later stages of a pipeline in the incident of the stage that holds them up.

func (l *Look) noteStarved(s *Stage) {
	if r := s.reader; r.StarvedBy != "" {
		l.starved = append(l.starved, Hit{
			Group: s.Group, Topic: s.Topic, Routing: r.Routing, WorstDelay: s.EndToEnd, StarvedBy: r.StarvedBy, Diagnosis: r.Diagnosis,
		})
	}
}

// starved tells a hit whose alerts an earlier stage accounts for.
func (h Hit) starved() bool {
	return h.StarvedBy != "" && h.StarvedBy != h.Group && !slices.ContainsFunc(h.Alerts, func(a Alert) bool { return !followsUpstream(a.Signal) })
}

func followsUpstream(s alerts.Signal) bool { return s == alerts.EndToEnd || s == alerts.TopicSilent }

// gatherStarved takes the starved hits that have alerts, and adds the look's others. The
// user asked for those alerts, so they make an incident even if the earlier stage has none.
func (t *Tracker) gatherStarved(all map[string]*gathering, alerting []Hit) {
	for _, h := range slices.Concat(alerting, t.look.starved) {
		id := ownID(h.StarvedBy)
		if g := t.Groups[h.StarvedBy]; all[id] == nil && g != nil && g.Cause != nil && all[g.Cause.ID] != nil {
			id = g.Cause.ID
		}
		if all[id] == nil {
			if len(h.Alerts) == 0 {
				continue
			}
			all[id] = &gathering{Incident: Incident{ID: id, Subject: h.StarvedBy, Diagnosis: h.Diagnosis}}
		}
		in := all[id]
		if i, found := slices.BinarySearchFunc(in.Groups, h, compareHits); found {
			in.Groups[i].WorstDelay = max(in.Groups[i].WorstDelay, h.WorstDelay)
		} else {
			in.Groups = slices.Insert(in.Groups, i, h)
		}
	}
}
