package collector

import (
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector/exposition"
	"github.com/lagwatch/lagwatch/lag"
)

// SeePeers lets pipelines be followed from one cluster to the next. Call it before the first cycle.
// The snapshots may include nil, and the collector's own.
func (c *Collector) SeePeers(snapshots func() []*Snapshot) { c.peers = snapshots }

func (c *cycle) surroundings(s *Snapshot) incident.Surroundings {
	around := incident.Surroundings{Cluster: c.settings.Cluster}
	for _, u := range s.Unmeasured {
		around.Unmeasured = append(around.Unmeasured, u.Name)
	}
	if c.peers == nil {
		return around
	}
	for _, peer := range c.peers() {
		if peer == nil || peer.Cluster == around.Cluster {
			continue
		}
		stale := c.now.Time().Sub(peer.LastSuccess) > peer.StaleAfter()
		for _, stage := range peer.Pipelines.Own(peer.Cluster) {
			if stale {
				stage.Delay, stage.AtFault = lag.Unknown, false
			}
			around.Peers = append(around.Peers, stage)
		}
	}
	return around
}

func (s *subjects) emitOutputs(b *exposition.Builder) {
	type edge struct {
		group string
		to    incident.Place
	}
	for _, c := range s.clusters {
		if len(c.of.Groups) == 0 { // the cluster may be out of reach
			continue
		}
		emitted := map[edge]bool{}
		for _, stage := range c.of.Pipelines.Own(c.of.Cluster) {
			for _, to := range stage.WritesTo {
				if emitted[edge{stage.Group, to}] {
					continue
				}
				emitted[edge{stage.Group, to}] = true
				labels := c.labels.With("consumergroup", stage.Group, "topic", to.Topic)
				if to.Cluster != stage.Cluster {
					labels = labels.With("to_cluster", to.Cluster)
				}
				b.Add(labels, 1)
			}
		}
	}
	b.Emit(groupPrefix+"output_topic_info", "A topic that the group writes.")
}
