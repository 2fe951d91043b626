package report

import (
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/collector"
)

// Label is one of an override's labels. As in Prometheus, an empty value matches where the label is not set.
type Label struct {
	Name, Value string
}

func (l Label) String() string { return l.Name + "=" + l.Value }

func hasLabels(labels map[string]string, wanted []Label) bool {
	return !slices.ContainsFunc(wanted, func(l Label) bool { return labels[l.Name] != l.Value })
}

// withLabels returns the groups that have the labels, in order. A group that also
// reads another team's topics is shown, counted and ranked without those.
func (x *Index) withLabels(wanted []Label) []entry {
	if len(wanted) == 0 {
		return x.entries
	}
	lacks := func(t collector.GroupTopic) bool { return !hasLabels(t.Routing.Labels, wanted) }
	var entries []entry
	for _, e := range x.entries {
		switch {
		case e.measured == nil || len(e.measured.Topics) == 0:
			if hasLabels(e.routingWithoutTopic().Labels, wanted) {
				entries = append(entries, e)
			}
		case !slices.ContainsFunc(e.measured.Topics, lacks):
			entries = append(entries, e)
		case e.hasTopic(func(t *collector.GroupTopic) bool { return !lacks(*t) }):
			narrowed := *e.measured
			narrowed.Topics = slices.DeleteFunc(slices.Clone(narrowed.Topics), lacks)
			entries = append(entries, measuredEntry(e.snapshot, &narrowed))
		}
	}
	slices.SortFunc(entries, listedBefore)
	return entries
}

// LabelValues has the sorted values of each label that any group has.
func (x *Index) LabelValues() map[string][]string { return x.labelValues() }

func (x *Index) findLabelValues() map[string][]string {
	seen := map[Label]bool{}
	note := func(labels map[string]string) {
		for name, value := range labels {
			if value != "" {
				seen[Label{name, value}] = true
			}
		}
	}
	for i := range x.entries {
		e := &x.entries[i]
		if note(e.routingWithoutTopic().Labels); e.measured != nil {
			for j := range e.measured.Topics {
				note(e.measured.Topics[j].Routing.Labels)
			}
		}
	}
	values := map[string][]string{}
	for label := range seen {
		values[label.Name] = append(values[label.Name], label.Value)
	}
	for sorted := range maps.Values(values) {
		slices.Sort(sorted)
	}
	return values
}
