package prometheus

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/lag"
)

// firstMadeUpEnd leaves room below it for any backlog.
const firstMadeUpEnd = 1 << 40

// topicSeries is one topic. Once a reader has only sums, the topic is shown as one partition with made-up
// offsets. It stays so, since a change back would look like a jump of the commits.
type topicSeries struct {
	name         string
	starts, ends []series // by partition
	written      series
	summed       bool
	base         int64    // the made-up end less written. It goes on from the first partition's real end, if that was shown
	derived      bool     // its ends are commits plus lags
	log          *lag.Log // at the current look; nil while it has no partition

	shownAt    model.Time
	wasLeftOut bool // of the look before that
}

// readerSeries is one group on one topic.
type readerSeries struct {
	topic *topicSeries

	commits  []series // by partition
	previous []sample // by partition: the last commit that was not -1

	progress, waiting, overdue series
	position                   int64 // the made-up commit; 0 before the first
	moved                      bool  // since position was set

	fresh    bool
	seen     model.Time
	lastHole model.Time   // the last look that lacked something that was there shortly before
	shown    []lag.Commit // lent to each reading

	measured bool       // at some look
	lostAt   model.Time // when it was last measured before the first long spell in which only its topic was
	lastRead model.Time // when it was last measured
}

func (t *topicSeries) series(id seriesID) *series {
	switch id.figure {
	case start:
		return element(&t.starts, id.partition)
	case end:
		return element(&t.ends, id.partition)
	default:
		return &t.written
	}
}

func (r *readerSeries) series(id seriesID) *series {
	switch id.figure {
	case commit:
		return element(&r.commits, id.partition)
	case waiting:
		return &r.waiting
	case overdue:
		return &r.overdue
	default:
		return &r.progress
	}
}

func advanceAll(list []series, l Look) (fresh bool, seen model.Time) {
	for i := range list {
		list[i].advance(l)
		fresh, seen = fresh || list[i].fresh, max(seen, list[i].seen)
	}
	return fresh, seen
}

func (t *topicSeries) advance(l Look) {
	advanceAll(t.starts, l)
	advanceAll(t.ends, l)
	t.written.count(l)
}

func (r *readerSeries) advance(l Look) {
	r.fresh, r.seen = advanceAll(r.commits, l)
	if r.progress.streams == nil {
		return
	}
	r.progress.count(l)
	r.waiting.advance(l)
	r.overdue.advance(l)
	t := r.topic
	if !t.summed && r.progress.fresh && !l.lately(r.seen) &&
		(r.progress.grew || r.measured || !slices.ContainsFunc(t.ends, func(s series) bool { return s.awaited() || l.lately(s.seen) })) {
		t.summed, t.base = true, firstMadeUpEnd
		if len(t.ends) > 0 && t.ends[0].value > 0 && t.log != nil {
			t.base = t.ends[0].value - t.written.value
		}
	}
	if r.moved = r.moved || r.progress.grew; t.summed {
		r.fresh, r.seen = r.progress.fresh && r.waiting.fresh, r.waiting.seen
	}
}

func (t *topicSeries) read(l Look) *lag.Log {
	if t.summed {
		end := t.written.number()
		if end != lag.Unknown {
			end += t.base
		}
		return &lag.Log{Partitions: []lag.LogPartition{{Start: lag.Unknown, Stable: end, End: end}}}
	}
	// The last partitions may be added later in the slice, or have gone when the topic was created anew.
	count, scraped := len(t.ends), false
	for i := range t.ends {
		scraped = scraped || t.ends[i].fresh
	}
	for count > 0 && (t.ends[count-1].seen == 0 || (scraped && !l.lately(t.ends[count-1].seen))) {
		count--
	}
	if count == 0 {
		return nil
	}
	log := &lag.Log{Partitions: make([]lag.LogPartition, count)}
	for i := range log.Partitions {
		start, end := int64(lag.Unknown), t.ends[i].number()
		if t.derived && scraped && t.ends[i].seen == 0 {
			end = 0 // no group has a commit there. As an unknown partition it would keep the others from recovering
		}
		if i < len(t.starts) {
			start = t.starts[i].number()
		}
		if end == 0 || (end > 0 && start > end) {
			start = end
		}
		p := &log.Partitions[i]
		p.Start, p.Stable, p.End = start, end, end
	}
	return log
}

// read needs the topic's log of this look.
func (r *readerSeries) read(l Look) []lag.Commit {
	partitions := r.topic.log.Partitions
	element(&r.shown, len(partitions)-1)
	shown := r.shown[:len(partitions)]
	if r.topic.summed {
		shown[0].Offset = r.madeUpCommit(l, partitions[0].End)
	} else {
		r.readPartitions(l, partitions, shown)
	}

	measured, written := false, false
	for i := range shown {
		written = written || partitions[i].End >= 0
		measured = measured || (partitions[i].End >= 0 && shown[i].Offset != lag.Unknown)
	}
	switch {
	case measured:
		r.measured, r.lastRead = true, l.At
	case r.measured && r.lostAt == 0 && (written || r.fresh) && l.At.Sub(max(r.lastRead, l.resumed)) > l.LongestHole():
		r.lostAt = r.lastRead
	}
	return shown
}

func (r *readerSeries) readPartitions(l Look, partitions []lag.LogPartition, shown []lag.Commit) {
	element(&r.commits, len(partitions)-1)
	element(&r.previous, len(partitions)-1)
	for i := range partitions {
		partition, s, previous := &partitions[i], &r.commits[i], &r.previous[i]
		offset := s.number()
		switch {
		case partition.End == 0 && r.topic.ends[i].seen == 0:
			offset = lag.NoCommit
		case offset >= 0:
			// kafka_exporter reads the ends first, so a prompt consumer seems to be past the end.
			// It really is only if the end has not even reached the commit of the look before.
			if partition.End >= previous.value {
				offset = min(offset, partition.End)
			}
			*previous = sample{l.At, s.value}
		case l.lately(previous.at): // a -1 among real commits is a failed read
			r.lastHole = l.At
		case s.fresh && partition.Start >= 0:
			offset = lag.NoCommit
		case slices.ContainsFunc(r.commits, func(s series) bool { return s.number() >= 0 }):
			// Its lag cannot be told. As an unknown partition it would keep the others from having
			// a trend, so it is shown as drained, which raises nothing.
			offset = partition.End
		}
		if partition.End < 0 && l.lately(r.topic.ends[i].seen) {
			r.lastHole = l.At
		}
		shown[i].Offset = offset
	}
}

// madeUpCommit trails the end by what waits. It moves only when the group's progress says so, since the
// end may come from another scrape; and not while work stands on some partition, which a sum would hide.
func (r *readerSeries) madeUpCommit(l Look, end int64) int64 {
	if !r.fresh || end == lag.Unknown || r.waiting.value < 0 {
		if l.lately(r.lastRead) {
			r.lastHole = l.At
		}
		return lag.Unknown
	}
	stands := r.overdue.fresh && time.Duration(min(r.overdue.value, 1<<30))*time.Second > l.At.Sub(r.lastRead)+l.Step/2
	switch behind := max(1, end-r.waiting.value); {
	case r.position == 0 || r.waiting.value == 0:
		r.position = behind
	case r.moved && !stands:
		r.position = min(max(behind, r.position+1), end)
	}
	r.moved = false
	return r.position
}
