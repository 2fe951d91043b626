package prometheus

import (
	"hash/crc32"
	"slices"

	"github.com/prometheus/common/model"
)

const laneCount = 64

// Cluster is the history of one cluster. Its groups are split into lanes, each of which is
// run through a whole slice at a time. That uses every core, and keeps a lane in the CPU's cache.
type Cluster struct {
	clock
	Looks    []Look         // of the current slice
	Declared bool           // a label gives its name
	Scope                   // its name may change when another cluster appears
	labels   model.LabelSet // of the first target

	lanes      [laneCount]*Lane // nil until needed
	groupLanes map[string]*Lane
	topicLanes map[string][]*Lane // the topic's own, and those of the groups that read it
}

func newCluster(scope Scope, labels model.LabelSet, declared bool) *Cluster {
	r := &Cluster{Scope: scope, Declared: declared, labels: labels, groupLanes: map[string]*Lane{}, topicLanes: map[string][]*Lane{}}
	r.Step, r.shortestStep = scope.Interval, scope.Interval
	r.lane(0).Expected = scope.Expected
	return r
}

func (r *Cluster) lane(number uint32) *Lane {
	if r.lanes[number] == nil {
		r.lanes[number] = &Lane{}
	}
	return r.lanes[number]
}

// Lanes are those in use.
func (r *Cluster) Lanes() []*Lane {
	return slices.DeleteFunc(slices.Clone(r.lanes[:]), func(l *Lane) bool { return l == nil })
}

func (r *Cluster) lanesOfTopic(topic string) []*Lane {
	if r.topicLanes[topic] == nil {
		r.topicLanes[topic] = []*Lane{r.lane(crc32.ChecksumIEEE([]byte(topic)) % laneCount)}
	}
	return r.topicLanes[topic]
}

// place puts a new group in the lane of its first topic, where that topic's past is known.
func (r *Cluster) place(commit seriesID) {
	lanes := r.lanesOfTopic(commit.topic)
	if r.LaneOf(commit.group) == nil {
		r.groupLanes[commit.group] = lanes[0]
	}
	if l := r.LaneOf(commit.group); !slices.Contains(lanes, l) {
		r.topicLanes[commit.topic] = append(lanes, l)
	}
}

// LaneOf is nil for a group that has had no commit, unless it is expected.
func (r *Cluster) LaneOf(group string) *Lane {
	if slices.Contains(r.lanes[0].Expected, group) {
		return r.lanes[0]
	}
	return r.groupLanes[group]
}

// addSeries gives a series to the lanes that need it. Some of those are known only when
// every commit of the slice has been added, and finish must be called then.
func (r *Cluster) addSeries(id seriesID, target string, stream *model.SampleStream) (finish func()) {
	addTo := func(lanes ...*Lane) {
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
	return func() { addTo(r.LaneOf(id.group)) }
}

// end returns the series of a partition's end, or nil.
func (r *Cluster) end(topic string, partition int) *series {
	for _, l := range r.topicLanes[topic] {
		if t := l.topics[topic]; t != nil && partition < len(t.ends) {
			return &t.ends[partition]
		}
	}
	return nil
}
