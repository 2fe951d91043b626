package prometheus

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// replicaLag is how far one replica's figures may trail another's.
const replicaLag = time.Minute

// series is one figure of a cluster, such as a commit, merged from every target that reports it.
type series struct {
	streams []*stream

	fresh  bool // the current look has a new sample
	value  int64
	seen   model.Time // when value was sampled; 0 before the first sample
	source *stream    // where value came from
}

// stream is one series as Prometheus has it.
type stream struct {
	target  string
	state   string             // the label of kafka_consumergroup_info
	pending []model.SamplePair // not replayed yet
	last    model.Time         // of the last sample that was
}

func (s *series) add(target, state string, samples []model.SamplePair) {
	i := slices.IndexFunc(s.streams, func(st *stream) bool { return st.target == target && st.state == state })
	if i < 0 {
		i, s.streams = len(s.streams), append(s.streams, &stream{target: target, state: state})
	}
	s.streams[i].pending = slices.Concat(s.streams[i].pending, samples)
}

// advance uses up the samples until the look, so that none is replayed twice. Of the replicas
// the highest value wins, since offsets rise and a lower one is most likely just older.
func (s *series) advance(l Look) {
	var best model.SamplePair
	var source *stream
	sameSourceAnswered := false
	for _, st := range s.streams {
		sample, ok := st.take(l)
		if !ok {
			continue
		}
		sameSourceAnswered = sameSourceAnswered || st == s.source
		if source == nil || sample.Value > best.Value || (sample.Value == best.Value && sample.Timestamp > best.Timestamp) {
			best, source = sample, st
		}
	}
	s.fresh = source != nil
	if s.fresh && int64(best.Value) < s.value && !sameSourceAnswered && l.At.Sub(s.seen) <= l.Step+replicaLag {
		s.fresh = false // the replica that led is silent, and this one has yet to catch up with it
	}
	if s.fresh {
		s.value, s.seen, s.source = int64(best.Value), best.Timestamp, source
	}
	if len(s.streams) > 1 {
		s.streams = slices.DeleteFunc(s.streams, func(st *stream) bool { return len(st.pending) == 0 && l.At.Sub(st.last) > time.Hour })
	}
}

// take returns the newest sample until the look, unless it is too old or no number.
func (st *stream) take(l Look) (sample model.SamplePair, ok bool) {
	for len(st.pending) > 0 && st.pending[0].Timestamp <= l.At {
		sample, st.pending = st.pending[0], st.pending[1:]
		st.last, ok = sample.Timestamp, true
	}
	if len(st.pending) == 0 {
		st.pending = nil // lets go of the slice
	}
	return sample, ok && l.At.Sub(sample.Timestamp) <= l.Step*3/2 && sample.Value > -1<<62 && sample.Value < 1<<62
}

// gone reports whether the series has had no sample for a span, and has none to come in this slice.
func (s *series) gone(now model.Time, span time.Duration) bool {
	return now.Sub(s.seen) > span && !slices.ContainsFunc(s.streams, func(st *stream) bool { return len(st.pending) > 0 })
}

// fits reports whether a sample from another target lies between this series' values
// of a little earlier and a little later, as a replica's would.
func (s *series) fits(sample model.SamplePair) bool {
	low, high := model.SampleValue(s.value), model.SampleValue(1<<62)
	for _, st := range s.streams {
		for _, known := range st.pending {
			if apart := known.Timestamp.Sub(sample.Timestamp); apart < -replicaLag {
				low = known.Value
			} else if apart > replicaLag {
				high = known.Value
				break
			}
		}
	}
	return low <= sample.Value && sample.Value <= high
}
