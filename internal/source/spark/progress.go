package spark

import (
	"maps"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// progress is what a checkpoint directory says at one moment.
type progress struct {
	started bool // the query has written offsets

	resume    offsets       // where a restart would begin; nil if no source is Kafka
	since     time.Time     // resume has had its value since then or earlier
	committed bool          // resume comes from a commit, made at since
	period    time.Duration // the regular gap between the commits that Spark still keeps, or 0

	inFlight        offsets // the end of what was begun and is not committed; nil if nothing is
	inFlightUnknown bool    // a batch may have begun whose file is not written yet, or cannot be read
}

func (p progress) topics() []string {
	topics := map[string]bool{}
	for _, known := range []offsets{p.resume, p.inFlight} {
		for at := range known {
			topics[at.topic] = true
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

// fill sets the commits of a topic's partitions, and returns where the batch in flight ends in each.
func (p progress) fill(topic string, commits []lag.Commit) (inFlight []int64) {
	since := p.since
	if now := time.Now(); since.After(now) { // the store has a clock of its own
		since = now
	}
	inFlight = slices.Repeat([]int64{lag.Unknown}, len(commits))
	for i := range commits {
		at := topicPartition{topic, int32(i)}
		if offset, known := p.resume[at]; known {
			if commits[i] = (lag.Commit{Offset: offset, Advanced: lag.At(since)}); p.committed {
				commits[i].Time = lag.At(since)
			}
			inFlight[i] = offset
		}
		if end, begun := p.inFlight[at]; begun {
			inFlight[i] = end
		}
	}
	return inFlight
}
