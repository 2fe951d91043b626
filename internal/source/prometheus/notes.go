package prometheus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// remarks is what became of each group on each topic. It outlives their series, so that none is left out in silence.
type remarks map[groupTopic]remark

type groupTopic struct{ group, topic string } // the topic is empty for a group that has none

type remark struct {
	measured, summed bool
	lostAt           model.Time
}

func (r *remarks) update(key groupTopic, with remark) {
	if *r == nil {
		*r = remarks{}
	}
	was := (*r)[key]
	(*r)[key] = remark{was.measured || with.measured, was.summed || with.summed, cmp.Or(was.lostAt, with.lostAt)}
}

func (r *remarks) unmeasured(group, topic string) { r.update(groupTopic{group, topic}, remark{}) }

func (r *remarks) review(group *groupSeries) {
	r.unmeasured(group.name, "")
	for _, reader := range group.readers {
		r.update(groupTopic{group.name, reader.topic.name}, remark{reader.measured, reader.topic.summed, reader.lostAt})
	}
}

// Measured returns how many groups had a commit and an end at some look.
func (c *Cluster) Measured() int { return len(c.measuredGroups()) }

func (c *Cluster) measuredGroups() map[string]bool {
	groups := map[string]bool{}
	for key, r := range c.remarks {
		if r.measured {
			groups[key.group] = true
		}
	}
	return groups
}

// Notes name the groups that were left out, for the whole range or a part.
func (c *Cluster) Notes() []string {
	var never, lost, summed []string
	measured := c.measuredGroups()
	for key, r := range c.remarks {
		name := strconv.Quote(key.group)
		switch onTopic := name + " on " + strconv.Quote(key.topic); {
		case !measured[key.group]:
			never = append(never, name)
		case key.topic == "":
		case !r.measured:
			never = append(never, onTopic)
		case r.lostAt != 0:
			lost = append(lost, onTopic+" after "+r.lostAt.Time().UTC().Format(time.RFC3339))
		}
		if r.measured && r.summed && !c.coarse {
			summed = append(summed, name)
		}
	}
	return slices.Concat(
		note("In "+c.Name+", these were not judged, since they never have both a commit and an end", never),
		note("In "+c.Name+", these groups' series stop while the cluster's go on. Either they were deleted, or the exporter hides dead consumers and a page is missing here", lost),
		note("In "+c.Name+", these have only sums for each topic, so trouble on one partition may show late or with another cause", summed))
}

func note(text string, names []string) []string {
	if slices.Sort(names); len(names) == 0 {
		return nil
	}
	return []string{text + ": " + strings.Join(slices.Compact(names), ", ") + "."}
}

// Notes say what limits the result, beside those of each cluster.
func (h *History) Notes() []string {
	var unplaced []string
	for group := range maps.Keys(h.unplaced) {
		unplaced = append(unplaced, strconv.Quote(group))
	}
	notes := note("Series of these were left out, since their labels fit more than one cluster. "+
		"Name the label that tells clusters apart with --prometheus.cluster-label, or choose one with --prometheus.selector", unplaced)
	if !h.found[start] && !h.options.Coarse {
		notes = append(notes, "The history has no log start offsets, so retention, lost records and partitions with no commit were not judged.")
	}
	if !h.found[members] && !h.options.Coarse {
		notes = append(notes, "The history has no counts of members, so a consumer that stopped cannot be told from one that hangs.")
	}
	return notes
}

// WhyEmpty explains a history with no group to judge. For any other it returns nil.
func (h *History) WhyEmpty() error {
	if slices.ContainsFunc(h.Clusters, func(c *Cluster) bool { return c.Measured() > 0 }) {
		return nil
	}
	o, usual := h.options, exporters[0].partitions
	between := fmt.Sprintf("from %s to %s", o.From.UTC().Format(time.RFC3339), o.To.UTC().Format(time.RFC3339))
	var lacking []string
	for _, m := range usual[:2] {
		if !h.found[m.figure] && !h.found[writtenTotal] {
			lacking = append(lacking, m.name+strings.TrimSuffix("{"+o.Selector+"}", "{}"))
		}
	}
	if len(lacking) > 0 {
		return fmt.Errorf("found no samples of %s %s, nor of what lagwatch, KMinion, Burrow, kafka-lag-exporter or AWS have in their place",
			strings.Join(lacking, " or "), between)
	}
	return fmt.Errorf("no group has both a commit and an end %s: the filters leave none, or their labels put the two in different clusters, "+
		"which --prometheus.cluster-label mends", between)
}
