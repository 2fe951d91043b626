package backtest

import (
	"hash/crc32"
	"slices"

	"github.com/prometheus/common/model"
)

const laneCount = 64

// replay is the backtest of one cluster. Its groups are split into lanes, each of which is
// run through a whole slice at a time. That uses every core, and keeps a lane in the CPU's cache.
type replay struct {
	clock
	cluster Cluster
	labels  model.LabelSet // of the first target

	lanes      [laneCount]*lane // nil until needed
	groupLanes map[string]*lane
	topicLanes map[string][]*lane // the topic's own, and those of the groups that read it
}

func newReplay(cluster Cluster, labels model.LabelSet) *replay {
	r := &replay{cluster: cluster, labels: labels, groupLanes: map[string]*lane{}, topicLanes: map[string][]*lane{}}
	r.step, r.shortestStep = cluster.Settings.Interval, cluster.Settings.Interval
	r.lane(0)
	return r
}

func (r *replay) lane(number uint32) *lane {
	if r.lanes[number] == nil {
		r.lanes[number] = newLane(&r.cluster, number == 0)
	}
	return r.lanes[number]
}

func (r *replay) usedLanes() []*lane {
	return slices.DeleteFunc(slices.Clone(r.lanes[:]), func(l *lane) bool { return l == nil })
}

func (r *replay) lanesOfTopic(topic string) []*lane {
	if r.topicLanes[topic] == nil {
		r.topicLanes[topic] = []*lane{r.lane(crc32.ChecksumIEEE([]byte(topic)) % laneCount)}
	}
	return r.topicLanes[topic]
}

// place puts a new group in the lane of its first topic, where that topic's past is known.
func (r *replay) place(commit seriesID) {
	lanes := r.lanesOfTopic(commit.topic)
	if r.laneOfGroup(commit.group) == nil {
		r.groupLanes[commit.group] = lanes[0]
	}
	if l := r.laneOfGroup(commit.group); !slices.Contains(lanes, l) {
		r.topicLanes[commit.topic] = append(lanes, l)
	}
}

// laneOfGroup is nil for a group that has had no commit, unless it is expected.
func (r *replay) laneOfGroup(group string) *lane {
	if slices.Contains(r.lanes[0].expected, group) {
		return r.lanes[0]
	}
	return r.groupLanes[group]
}

// addSeries gives a series to the lanes that need it. Some of those are known only when
// every commit of the slice has been added, and finish must be called then.
func (r *replay) addSeries(id seriesID, target string, stream *model.SampleStream) (finish func()) {
	addTo := func(lanes ...*lane) {
		for _, l := range lanes {
			if l != nil {
				l.series(id).add(target, string(stream.Metric["state"]), stream.Values)
			}
		}
	}
	if id.group == "" {
		addTo(r.lanesOfTopic(id.topic)[0])
		return func() { addTo(r.lanesOfTopic(id.topic)[1:]...) }
	}
	if id.metric == commitMetric {
		r.place(id)
	}
	return func() { addTo(r.laneOfGroup(id.group)) }
}

// end returns the series of a partition's end, or nil.
func (r *replay) end(topic string, partition int) *series {
	for _, l := range r.topicLanes[topic] {
		if t := l.topics[topic]; t != nil && partition < len(t.ends) {
			return &t.ends[partition]
		}
	}
	return nil
}
