package collector

import (
	"strconv"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector/exposition"
)

// This file has the series that the alert rules select.

func (s *subjects) emitAlerts(b *exposition.Builder) {
	for _, c := range s.clusters {
		for i := range c.of.Incidents {
			in := &c.of.Incidents[i]
			for j := range in.Groups {
				s.addAlerts(b, c, in, &in.Groups[j])
			}
		}
	}
	b.Emit(groupPrefix+"alert", "The measured value of a signal, while its alert fires.")

	for _, h := range s.health {
		for i := range h.of.Incidents {
			in := &h.of.Incidents[i]
			for _, n := range in.Notices {
				labels := h.labels.WithUnlessEmpty("incident", in.ID, "cause", string(in.Cause), "subject", in.Subject, "level", n.Level.String(),
					"summary", n.Summary, "advice", n.Advice, "runbook_url", n.Routing.RunbookURL)
				b.Add(labels.WithAll(n.Routing.Labels), float64(n.Groups))
			}
		}
	}
	b.Emit("kafka_incident_alert", "How many of a team's groups a shared incident hits, while it notifies that team.")

	for _, h := range s.health {
		for i := range h.of.Incidents {
			if in := &h.of.Incidents[i]; in.Shared {
				b.Add(h.labels.With("incident", in.ID, "cause", string(in.Cause), "subject", in.Subject, "level", in.Level.String(), "state", string(in.State)),
					float64(in.GroupCount()))
			}
		}
	}
	b.Emit("kafka_incident_groups", "How many groups a shared incident has hit, while it is pending or open.")
}

func (s *subjects) addAlerts(b *exposition.Builder, cluster subject[Snapshot], in *incident.Incident, h *incident.Hit) {
	for i := range h.Alerts {
		a := &h.Alerts[i]
		if a.Firing == alerts.OK {
			continue
		}
		labels := cluster.labels.WithUnlessEmpty("consumergroup", h.Group, "topic", h.Topic, "signal", string(a.Signal), "level", a.Firing.String(),
			"cause", string(h.Diagnosis.Cause), "incident", in.ID)
		if a.Folded { // nobody is sent its words
			labels = labels.With("shared", "true")
		} else {
			labels = labels.WithUnlessEmpty("partition", partitionLabel(a.Partition, cluster.of.granularity == ByTopic),
				"summary", a.Summary, "advice", h.Advice, "runbook_url", h.Routing.RunbookURL)
		}
		b.Add(labels.WithAll(h.Routing.Labels), a.Value())
	}
}

// partitionLabel is empty at the granularity ByTopic, which promises no such label.
func partitionLabel(partition int32, byTopic bool) string {
	if partition == alerts.NoPartition || byTopic {
		return ""
	}
	return strconv.Itoa(int(partition))
}

// seniority ranks replicas. It is coarse, so that those of about one age tie and their order does not flicker.
func seniority(watched time.Duration) time.Duration {
	for _, unit := range [...]time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if watched >= unit {
			return min(watched, alerts.FullyWatched).Truncate(unit)
		}
	}
	return watched.Truncate(time.Second)
}
