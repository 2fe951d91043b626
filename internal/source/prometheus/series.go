package prometheus

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/lag"
)

// replicaLag is how far one replica's figures may trail another's.
const replicaLag = time.Minute

// series is one figure of a cluster, such as a commit, merged from every target that reports it.
type series struct {
	streams []*stream

	fresh  bool // the current look has a new sample
	grew   bool // and, for a counter, it is higher
	value  int64
	seen   model.Time // when value was sampled; 0 before the first sample
	source *stream    // where value came from
}

// stream is one series as Prometheus has it.
type stream struct {
	pending     []sample // not replayed yet
	first, last sample   // of those that were
	figure      figure
	target      string
	variant     string
	state       string
}

func (s *series) add(f *found) {
	s.streams = slices.DeleteFunc(s.streams, func(st *stream) bool { return len(st.pending) == 0 && s.seen.Sub(st.last.at) > time.Hour })
	i := slices.IndexFunc(s.streams, func(st *stream) bool { return st.target == f.target.key && st.variant == f.variant })
	if i < 0 {
		i, s.streams = len(s.streams), append(s.streams, &stream{figure: f.figure, target: f.target.key, variant: f.variant, state: f.state, first: f.samples[0]})
	}
	if st := s.streams[i]; len(st.pending) == 0 {
		st.pending = f.samples
	} else {
		st.pending = slices.Concat(st.pending, f.samples)
	}
}

// advance uses up the samples until the look, so that none is replayed twice. Of the replicas
// the highest value wins, since offsets rise and a lower one is most likely just older.
func (s *series) advance(l Look) {
	var best *stream
	sameSourceAnswered := false
	for _, st := range s.streams {
		if !st.take(l) {
			continue
		}
		sameSourceAnswered = sameSourceAnswered || st == s.source
		if best == nil || st.last.value > best.last.value || (st.last.value == best.last.value && st.last.at > best.last.at) {
			best = st
		}
	}
	s.fresh = best != nil
	if s.fresh && best.last.value < s.value && !sameSourceAnswered && l.At.Sub(s.seen) <= l.Step+replicaLag {
		s.fresh = false // the replica that led is silent, and this one has yet to catch up with it
	}
	if s.fresh {
		s.value, s.seen, s.source = best.last.value, best.last.at, best
	}
}

// count is advance for a counter, which each replica starts anew. It follows one of them for as long
// as that answers, and adds up its growth. Where nothing tells the growth, the series is not fresh.
func (s *series) count(l Look) {
	var best *stream
	var growth int64
	for _, st := range s.streams {
		before := st.last
		if !st.take(l) || (s.seen != 0 && (before.at == 0 || st.last.value < before.value)) {
			continue
		}
		if best == nil || st == s.source {
			best, growth = st, st.last.value-before.value
		}
	}
	if s.seen == 0 {
		growth = 0
	}
	if s.fresh, s.grew = best != nil, growth > 0; s.fresh {
		s.value, s.seen, s.source = min(s.value+growth, 1<<61), best.last.at, best
	}
}

// take moves on to the newest sample until the look, and reports whether there is one that is not too old.
func (st *stream) take(l Look) bool {
	taken := 0
	for taken < len(st.pending) && st.pending[taken].at <= l.At {
		taken++
	}
	if taken == 0 {
		return false
	}
	if st.last, st.pending = st.pending[taken-1], st.pending[taken:]; len(st.pending) == 0 {
		st.pending = nil // lets go of the slice
	}
	return l.At.Sub(st.last.at) <= l.Step*3/2
}

// number is the value at the current look, or lag.Unknown.
func (s *series) number() int64 {
	if !s.fresh || s.value < 0 {
		return lag.Unknown
	}
	return s.value
}

// awaited reports whether the series has samples to come in this slice.
func (s *series) awaited() bool {
	return slices.ContainsFunc(s.streams, func(st *stream) bool { return len(st.pending) > 0 })
}

// fits reports whether an offset from another target lies between this series' values of a little
// earlier and a little later, as a replica's would. With no later one, it must be within reach.
func (s *series) fits(f figure, other sample) (fits, known bool) {
	low, high, reach := int64(0), int64(math.MaxInt64), 0.0
	for _, st := range s.streams {
		if st.figure != f {
			continue
		}
		newest := st.last
		for _, own := range slices.Concat([]sample{st.last}, st.pending) {
			apart := own.at.Sub(other.at)
			if own.at == 0 || own.value < 0 {
				continue
			}
			if known = true; apart > replicaLag {
				high = min(high, own.value)
				break
			}
			if newest = own; apart < -replicaLag {
				low = max(low, own.value)
			}
		}
		reach = max(reach, st.reach(newest, other.at))
	}
	return low <= other.value && other.value <= high && (high < math.MaxInt64 || float64(other.value) <= reach), known
}

// reach is the highest that an offset can believably be at a later time: ten times its pace so far, with some slack.
func (st *stream) reach(from sample, at model.Time) float64 {
	if from.at.Sub(st.first.at) < replicaLag {
		return math.Inf(1)
	}
	pace := max(0, float64(from.value-st.first.value)) / from.at.Sub(st.first.at).Seconds()
	return 1.01*float64(from.value) + 1000 + 10*pace*(at.Sub(from.at)+5*replicaLag).Seconds()
}
