package kafka

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// outputIdleLimit is how long a group may go on committing without writing to a topic before that is
	// no longer its output. Only its commits run this clock, so a stage that hangs keeps its outputs.
	outputIdleLimit = 24 * time.Hour
	// outputLifetime is how long an output outlives its last write in any case: as long as idle commits do, by default.
	outputLifetime = 7 * 24 * time.Hour
)

// outputs has, by group and topic, the last write that was found through a producer's id.
// It outlives that id, which changes when the application restarts.
type outputs map[string]map[string]lastWrite

type lastWrite struct {
	topicID string
	at      time.Time
}

func (o outputs) add(writes []logs.Write, topics map[string]*lag.Log) {
	for _, w := range writes {
		if strings.HasPrefix(w.Topic, w.Group+"-") && strings.HasSuffix(w.Topic, "-changelog") {
			continue // a Streams application's own state
		}
		if o[w.Group] == nil {
			o[w.Group] = map[string]lastWrite{}
		}
		if w.At.After(o[w.Group][w.Topic].at) {
			o[w.Group][w.Topic] = lastWrite{topics[w.Topic].ID, w.At}
		}
	}
}

// report forgets what has expired, and adds the rest to each group's WritesTo.
func (o outputs) report(r *lag.Reading, now time.Time) {
	for group, topics := range o {
		maps.DeleteFunc(topics, func(topic string, w lastWrite) bool {
			return r.Logs[topic] == nil || r.Logs[topic].ID != w.topicID || now.Sub(w.at) > outputLifetime
		})
		if len(topics) == 0 {
			delete(o, group)
		}
	}
	for i := range r.Groups {
		g := &r.Groups[i]
		if topics := o[g.Name]; topics != nil {
			advanced := lastAdvance(g)
			maps.DeleteFunc(topics, func(_ string, w lastWrite) bool { return advanced.Sub(w.at) > outputIdleLimit })
			for topic := range topics {
				g.WritesTo = append(g.WritesTo, lag.Output{Topic: topic})
			}
		}
		slices.SortFunc(g.WritesTo, func(a, b lag.Output) int {
			return cmp.Or(strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Topic, b.Topic))
		})
		g.WritesTo = slices.Compact(g.WritesTo)
	}
}

func lastAdvance(g *lag.GroupReading) (last time.Time) {
	for _, commits := range g.Commits {
		for i := range commits {
			if commits[i].Advanced.After(last) {
				last = commits[i].Advanced
			}
		}
	}
	return last
}
