package prometheus

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

const (
	clusterLabel  = "kafka_cluster"
	maxPartitions = 100_000 // a higher partition label is taken for rubbish
)

var (
	// seriesLabels come from the exporter. The rest of a series' labels name its target.
	seriesLabels = []model.LabelName{model.MetricNameLabel, "consumergroup", "topic", "partition"}
	infoLabels   = []model.LabelName{"state", "type", "protocol_type"}

	// replicaLabels differ between the replicas of an exporter or of Prometheus, or change with a restart.
	replicaLabels = []model.LabelName{
		"instance", "pod", "pod_name", "kubernetes_pod_name", "node", "kubernetes_node", "replica", "prometheus_replica",
		"pod_template_hash", "controller_revision_hash", "statefulset_kubernetes_io_pod_name", "apps_kubernetes_io_pod_index",
	}
)

// target is what one scrape target has in one slice.
type target struct {
	labels  model.LabelSet
	streams []*model.SampleStream
}

// History sorts series into clusters.
type History struct {
	options  *Options
	reader   reader
	Clusters []*Cluster
	byTarget map[string]*Cluster
	found    map[string]bool // the metrics that had samples
}

func (c *History) add(streams model.Matrix) {
	targets := map[model.Fingerprint]*target{}
	for _, stream := range streams {
		if len(stream.Values) == 0 {
			continue
		}
		labels := without(model.LabelSet(stream.Metric), seriesLabels)
		if stream.Metric[model.MetricNameLabel] == infoMetric {
			labels = without(labels, infoLabels)
		}
		key := labels.FastFingerprint()
		if targets[key] == nil {
			targets[key] = &target{labels: labels}
		}
		targets[key].streams = append(targets[key].streams, stream)
	}

	// The order of appearance decides which target a cluster is compared by and named after.
	var later []func()
	for _, t := range slices.SortedFunc(maps.Values(targets), compareTargets) {
		name := t.labels.String()
		if c.byTarget[name] == nil {
			c.byTarget[name] = c.clusterOf(t)
		}
		r := c.byTarget[name]
		for _, stream := range t.streams {
			id, ok := identify(stream.Metric)
			c.found[id.metric] = c.found[id.metric] || ok
			if !ok || (id.group != "" && !r.Groups(id.group)) || (id.topic != "" && !r.Topics(id.topic)) {
				continue
			}
			r.add(stream.Values, id.metric == commitMetric)
			later = append(later, r.addSeries(id, name, stream))
		}
	}
	for _, finish := range later {
		finish()
	}
}

func compareTargets(a, b *target) int {
	return cmp.Or(cmp.Compare(a.streams[0].Values[0].Timestamp, b.streams[0].Values[0].Timestamp), cmp.Compare(a.labels.String(), b.labels.String()))
}

func identify(metric model.Metric) (id seriesID, ok bool) {
	id = seriesID{metric: string(metric[model.MetricNameLabel]), group: string(metric["consumergroup"]), topic: string(metric["topic"])}
	switch id.metric {
	case membersMetric, infoMetric:
		return seriesID{metric: id.metric, group: id.group}, id.group != ""
	case startMetric, endMetric:
		id.group = ""
	}
	partition, err := strconv.Atoi(string(metric["partition"]))
	id.partition = partition
	return id, err == nil && partition >= 0 && partition < maxPartitions && id.topic != "" && (id.metric != commitMetric || id.group != "")
}

// clusterOf finds the cluster of a target that is seen for the first time, or adds one.
func (c *History) clusterOf(t *target) *Cluster {
	name, declared := c.nameOf(t.labels)
	var namesakes []*Cluster
	for _, r := range c.Clusters {
		if other, _ := c.nameOf(r.labels); other == name {
			if declared || r.isReplica(t) {
				return r
			}
			namesakes = append(namesakes, r)
		}
	}
	// One job often scrapes the exporters of several clusters. Only all their labels tell them apart.
	for _, r := range namesakes {
		r.Scope = c.options.Scope(describe(r.labels))
		name = describe(t.labels)
	}
	c.Clusters = append(c.Clusters, newCluster(c.options.Scope(name), t.labels, declared))
	return c.Clusters[len(c.Clusters)-1]
}

// nameOf also reports whether a label declares the name.
func (c *History) nameOf(labels model.LabelSet) (name string, declared bool) {
	var values []string
	for _, label := range c.options.ClusterLabels {
		if value := labels[model.LabelName(label)]; value != "" {
			values = append(values, string(value))
		}
	}
	name = cmp.Or(strings.Join(values, "/"), string(labels[clusterLabel]))
	return cmp.Or(name, describe(without(labels, replicaLabels))), name != ""
}

// isReplica reports whether a target shows the same log ends as this cluster.
func (r *Cluster) isReplica(t *target) bool {
	ends, shared, fitting := 0, 0, 0
	for _, stream := range t.streams {
		id, ok := identify(stream.Metric)
		sample := stream.Values[len(stream.Values)/2]
		if !ok || id.metric != endMetric || sample.Value <= 0 || !r.Topics(id.topic) {
			continue
		}
		ends++
		if end := r.end(id.topic, id.partition); end != nil {
			if shared++; end.fits(sample) {
				fitting++
			}
		}
	}
	return ends == 0 || len(r.topicLanes) == 0 || (shared > 0 && fitting*10 >= shared*9)
}

func without(labels model.LabelSet, names []model.LabelName) model.LabelSet {
	kept := maps.Clone(labels)
	maps.DeleteFunc(kept, func(name model.LabelName, _ model.LabelValue) bool { return slices.Contains(names, name) })
	return kept
}

func describe(labels model.LabelSet) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, string(name)+"="+string(labels[name]))
	}
	return cmp.Or(strings.Join(pairs, ","), "kafka")
}
