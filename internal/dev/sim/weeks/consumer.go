package weeks

import (
	"math"
	"slices"
	"time"
)

// mode is what a consumer does in one tick.
type mode uint8

const (
	working     mode = iota
	uncommitted      // it reads, but its commits fail
	paused           // its members are there, but it neither reads nor commits
	away             // it has no members
)

// consumer is how a healthy group behaves.
type consumer struct {
	plan    []mode // by tick
	created time.Duration
	members int
	pace    float64 // the most records a second that it reads of one partition
	sized   bool    // the kind has set the pace, so it is not fitted to the load

	batch        bool          // each spell of work reads what waited at its start, and takes all of the spell
	commitsAtEnd bool          // of a batch
	holdsBack    time.Duration // it reads no record younger than this
	wakesAfter   time.Duration // it is scaled to zero when idle, and takes this long to come back
	coolsDown    time.Duration // how long it idles before that

	commitEvery   time.Duration // 0 for every few seconds
	commitRecords int64         // the commit moves only by this many or more
	commitWithin  time.Duration // or when a partition has had no commit for this long, if it is set
	trails        float64       // the share of a tick's reading that is not yet committed at the look
	recommits     bool          // an offset that has not changed is committed again
	commitsShort  bool          // it commits the last offset read, not the next one

	noMembership bool
	commitPeriod time.Duration // the regular gap that the source finds in the history of commits
	runsEvery    time.Duration // as the user declares it
	schedule     string        // as the user declares it
}

// track is all that a consumer did, by tick.
type track struct {
	ends    [][]int64 // by partition first
	commits [][]int64
	members []int8
	active  []bool // it sent commits
}

// state is a consumer at one tick. A fault changes it before the consumer acts on it.
type state struct {
	now       time.Duration
	mode      mode
	members   int
	limits    []float64 // by partition: the most records a second
	positions []float64

	hung     bool
	lapStart []float64 // the positions that a consumer in a loop goes back to
}

func (r *Run) play(ends [][]int64, f *fault) *track {
	length, count := len(ends[0]), len(ends)
	t := &track{ends: ends, commits: make([][]int64, count), members: make([]int8, length), active: make([]bool, length)}
	s := state{limits: make([]float64, count), positions: make([]float64, count)}
	for p := range ends {
		t.commits[p] = make([]int64, length)
		t.commits[p][0], s.positions[p] = ends[p][0], float64(ends[p][0])
	}
	var scaler autoscaler
	committed := make([]time.Duration, count)
	var spellFrom, spellUntil int
	seconds, heldTicks := r.tick.Seconds(), r.ticks(r.holdsBack)
	for i := 1; i < length; i++ {
		s.now, s.mode, s.members = r.moment(i), r.plan[i], r.members
		if r.wakesAfter > 0 && !scaler.awake(r, s.now, t.waits(i)) {
			s.mode = away
		}
		if r.batch && s.mode == working && i >= spellUntil {
			for spellFrom, spellUntil = i, i; spellUntil < length && r.plan[spellUntil] == working; {
				spellUntil++
			}
		}
		for p := range s.limits {
			s.limits[p] = r.pace
		}
		if f != nil && s.now >= f.from && (f.mended == 0 || s.now < f.mended) {
			f.act(&s)
		}
		if s.mode != away {
			t.members[i] = int8(s.members)
		}
		t.active[i] = s.mode == working && (r.commitEvery == 0 || s.now%r.commitEvery < r.tick) && (!r.commitsAtEnd || i == spellUntil-1)

		for p := range ends {
			var read float64
			switch {
			case s.mode >= paused:
			case r.batch:
				read = (float64(ends[p][spellFrom]) - s.positions[p]) / float64(max(spellUntil-i, 1))
			default:
				read = float64(ends[p][max(i-heldTicks, 0)]) - s.positions[p]
			}
			read = max(0, min(read, s.limits[p]*seconds))
			s.positions[p] += read
			t.commits[p][i] = t.commits[p][i-1]
			if !t.active[i] {
				continue
			}
			offset := int64(math.Round(s.positions[p] - read*r.trails))
			if r.commitRecords == 0 || offset >= t.commits[p][i]+r.commitRecords || r.commitWithin > 0 && s.now-committed[p] >= r.commitWithin {
				t.commits[p][i], committed[p] = offset, s.now
			}
		}
	}
	return t
}

// waits reports whether any record is uncommitted as a tick begins.
func (t *track) waits(tick int) bool {
	for p := range t.ends {
		if t.ends[p][tick] > t.commits[p][tick-1] {
			return true
		}
	}
	return false
}

// autoscaler starts a consumer when records wait, and stops it when none have for a while.
type autoscaler struct{ from, until time.Duration }

func (a *autoscaler) awake(r *Run, now time.Duration, work bool) bool {
	if work {
		if now > a.until {
			a.from = now + r.wakesAfter
		}
		a.until = now + r.coolsDown
	}
	return now >= a.from && now <= a.until
}

// playHealthy gives the consumer the capacity that it needs to be healthy under its load.
func (r *Run) playHealthy() {
	if r.sized {
		r.twin = r.play(r.ends, nil)
		return
	}
	var busiest float64
	for from := time.Duration(0); from+hour < r.end; from += hour {
		busiest = max(busiest, r.meanRate(0, from, from+hour))
	}
	r.pace = max(r.pace, 1, busiest*r.uniform(1.1, 3))
	for range 20 {
		if r.twin = r.play(r.ends, nil); r.unexplained(r.twin) <= r.worstDelay {
			return
		}
		r.pace *= 1.6
	}
}

// unexplained is the worst delay outside of habits and of trouble that was staged.
func (r *Run) unexplained(t *track) time.Duration {
	return r.worst(t, func(i int) bool { return !r.habit[i] && !r.ungraded[i] })
}

// worst is the longest delay at the ticks that count, to within a tick. Commits must not go back.
func (r *Run) worst(t *track, counts func(tick int) bool) time.Duration {
	var worst int
	for p, ends := range t.ends {
		written := 0
		for i, commit := range t.commits[p] {
			for written < i && ends[written] <= commit {
				written++
			}
			if i-written > worst && counts(i) {
				worst = i - written
			}
		}
	}
	return r.moment(worst)
}

// delay is how long the first uncommitted record of a partition has been in the log.
func (r *Run) delay(t *track, p, tick int) time.Duration {
	written, _ := slices.BinarySearch(t.ends[p][:tick], t.commits[p][tick]+1)
	return r.moment(tick - written)
}
