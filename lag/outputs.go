package lag

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// outputIdleLimit is how long a group may go on committing without writing to a topic before that is
	// no longer its output. Only its commits run this clock, so a stage that hangs keeps its outputs.
	outputIdleLimit = 24 * time.Hour
	// outputLifetime is how long an output outlives its last write in any case: as long as idle commits do, by default.
	outputLifetime = 7 * 24 * time.Hour
)

// KnownOutput is an Output that is remembered. It outlives its evidence, such as a producer id that changes at a restart.
type KnownOutput struct {
	Output
	TopicID string // of a topic in the group's own cluster
}

// observeOutputs adds the reading's evidence, and forgets what has expired.
func (g *GroupMemory) observeOutputs(reading *GroupReading, logs map[string]*Log, now Instant) {
	if reading.SharesProducer {
		g.Outputs = nil
	}
	for _, found := range reading.WritesTo {
		i, known := slices.BinarySearchFunc(g.Outputs, found, func(a KnownOutput, b Output) int {
			return cmp.Or(strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Topic, b.Topic), strings.Compare(a.From, b.From))
		})
		if !known {
			g.Outputs = slices.Insert(g.Outputs, i, KnownOutput{Output: found})
		}
		o := &g.Outputs[i]
		if o.Written = max(o.Written, cmp.Or(found.Written, now)); o.Cluster == "" && logs[o.Topic] != nil {
			o.TopicID = logs[o.Topic].ID
		}
	}
	if len(g.Outputs) == 0 {
		return
	}
	advanced := g.lastAdvance(reading)
	g.Outputs = slices.DeleteFunc(g.Outputs, func(o KnownOutput) bool {
		deleted := o.Cluster == "" && (logs[o.Topic] == nil || differ(logs[o.Topic].ID, o.TopicID))
		return deleted || advanced.Since(o.Written) > outputIdleLimit || now.Since(o.Written) > outputLifetime
	})
}

func (g *GroupMemory) lastAdvance(reading *GroupReading) (last Instant) {
	for _, r := range g.Readers.All() {
		last = max(last, r.Flow.ReadAt)
	}
	for _, commits := range reading.Commits {
		for i := range commits {
			last = max(last, commits[i].Advanced)
		}
	}
	return last
}
