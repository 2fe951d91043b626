package weeks

import (
	"fmt"
	"slices"
	"time"
)

// fault is what goes wrong, and the page that it deserves.
type fault struct {
	name, detail string
	from, mended time.Duration // mended is 0 when it lasts
	act          func(*state)
	ends         [][]int64 // what is written, with the fault

	slows     bool          // it is due when it is late, not when it has stood
	floods    bool          // it is in what is written, so it cannot be mended
	within    time.Duration // it is due this long after it falls behind, however it moves
	lasts     time.Duration // how long the run goes on after the page is due
	retention time.Duration

	causes        []string // any of these is right
	offsetsCauses []string // right as well, where members cannot be seen

	onset, due time.Duration
	recovered  time.Duration // when it is level with its twin again; 0 if never
}

// faults each fill in a fault that begins at f.from, or report that it cannot befall this consumer then.
var faults = map[string]func(*Run, *fault) bool{
	"crash": func(_ *Run, f *fault) bool { return f.crash() },
	"dead-until-retention": func(r *Run, f *fault) bool {
		f.retention = r.between(26*hour, 34*hour)
		f.lasts = f.retention + 4*hour
		return f.crash()
	},
	"missed-run": func(r *Run, f *fault) bool {
		resting := r.plan[r.ticks(f.from)]
		if resting == away {
			return f.crash()
		}
		f.act = func(s *state) { s.mode = paused }
		f.causes, f.offsetsCauses = []string{"not_committing"}, []string{"unknown"}
		return resting == paused
	},
	"hang": (*Run).hang,
	"hang-mid-run": func(r *Run, f *fault) bool {
		for f.from < r.faultFrom+day && slices.Max(during(r, r.plan, f.from-10*minute, f.from+15*minute)) != working {
			f.from += minute
		}
		return f.from < r.faultFrom+day && r.hang(f)
	},
	"poison": func(r *Run, f *fault) bool {
		p := r.random.IntN(len(r.ends))
		f.act, f.causes = func(s *state) { s.limits[p] = 0 }, []string{"stuck_partition"}
		if len(r.heldBy(p%r.members)) == 1 {
			f.causes = append(f.causes, "stuck_member")
		}
		return len(r.ends) > 1 && r.allBusy(f)
	},
	"stuck-member": func(r *Run, f *fault) bool {
		held := r.heldBy(0)
		f.act = func(s *state) {
			for _, p := range held {
				s.limits[p] = 0
			}
		}
		f.causes, f.offsetsCauses = []string{"stuck_member"}, []string{"stuck_partition"}
		return r.members > 1 && len(held) > 1 && r.allBusy(f)
	},
	"crash-loop": func(r *Run, f *fault) bool {
		up, down := r.between(r.tick, 2*r.tick), r.between(r.tick, 2*r.tick)
		f.act = func(s *state) {
			if s.mode = paused; (s.now-f.from)%(up+down) < down {
				s.mode = away
			}
		}
		f.causes, f.offsetsCauses = []string{"crash_loop", "rebalancing"}, []string{"unknown"}
		return true
	},
	"rebalance-storm": func(r *Run, f *fault) bool {
		every := r.between(r.tick, 80*second)
		f.act = func(s *state) { s.mode, s.members = paused, r.members+int((s.now-f.from)/every%2) }
		f.causes, f.offsetsCauses = []string{"rebalancing", "crash_loop"}, []string{"unknown"}
		return true
	},
	"rewind": func(r *Run, f *fault) bool {
		lap, pace := time.Duration(3+r.random.IntN(3))*r.tick, r.meanRate(0, f.from, f.from+hour)/2
		f.act = func(s *state) {
			if s.lapStart == nil {
				s.lapStart = slices.Clone(s.positions)
			}
			if (s.now-f.from)%lap < r.tick {
				copy(s.positions, s.lapStart)
			}
			for p := range s.limits {
				s.limits[p] = pace
			}
		}
		f.slows, f.causes = true, []string{"rewinding", "crash_loop"}
		return pace > 0.2
	},

	"half-speed": func(r *Run, f *fault) bool { return r.slow(f, r.uniform(0.3, 0.6), r.every(), "too_slow") },
	"slow-creep": func(r *Run, f *fault) bool { return r.slow(f, r.uniform(0.75, 0.92), r.every(), "too_slow") },
	"slow-partition": func(r *Run, f *fault) bool {
		p, causes := r.random.IntN(len(r.ends)), []string{"slow_partition"}
		if len(r.heldBy(p%r.members)) == 1 && !r.offsetsOnly {
			causes = append(causes, "slow_member")
		}
		return len(r.ends) > 1 && r.slow(f, r.uniform(0.05, 0.5), []int{p}, causes...)
	},
	"slow-member": func(r *Run, f *fault) bool {
		f.offsetsCauses = []string{"slow_partition", "too_slow"}
		return r.members > 1 && len(r.heldBy(0)) > 1 && r.slow(f, r.uniform(0.25, 0.45), r.heldBy(0), "slow_member")
	},
	"crawl": func(r *Run, f *fault) bool {
		pace := 1 / r.between(30*second, 90*second).Seconds()
		f.act = func(s *state) { s.limits[len(s.limits)-1] = pace }
		f.within, f.causes = 30*minute, []string{"slow_partition"}
		return true
	},
	"hot-partition": func(r *Run, f *fault) bool {
		r.flood(f, []int{r.random.IntN(len(r.ends))}, "hot_partition")
		return len(r.ends) > 2
	},
	"flood": func(r *Run, f *fault) bool {
		r.flood(f, r.every(), "too_slow", "traffic_surge")
		return true
	},
}

func (f *fault) crash() bool {
	f.act = func(s *state) { s.mode = away }
	f.causes, f.offsetsCauses = []string{"stopped"}, []string{"unknown"}
	return true
}

// hang strikes when the consumer next works. Its members stay from then on.
func (r *Run) hang(f *fault) bool {
	f.act = func(s *state) {
		if s.hung = s.hung || s.mode == working; s.hung {
			s.mode = paused
		}
	}
	f.causes, f.offsetsCauses = []string{"not_committing"}, []string{"unknown"}
	if r.noMembership {
		f.causes = append(f.causes, "stopped")
	}
	if !r.allBusy(f) { // partitions with nothing to read look well
		f.causes = append(f.causes, "stuck_partition", "stuck_member")
	}
	return true
}

// slow lets some partitions be read at only a share of the pace that they need.
func (r *Run) slow(f *fault, share float64, partitions []int, causes ...string) bool {
	until := f.from + max(6*hour, 3*r.wait)
	var works float64
	plan := during(r, r.plan, f.from, until)
	for _, m := range plan {
		if m == working {
			works += 1 / float64(len(plan))
		}
	}
	if !r.batch {
		works = 1
	}
	paces := make([]float64, len(partitions))
	for i, p := range partitions {
		paces[i] = share * r.meanRate(p, f.from, until) / works
	}
	f.act = func(s *state) {
		for i, p := range partitions {
			s.limits[p] = min(s.limits[p], paces[i])
		}
	}
	f.slows, f.causes, f.detail = true, causes, fmt.Sprintf("share=%.2f", share)
	return slices.Min(paces)*works > 1/minute.Seconds() // anything slower looks like a stall
}

// flood writes more to some partitions than can be read, to the end of the run.
func (r *Run) flood(f *fault, partitions []int, causes ...string) {
	overload := r.uniform(1.5, 4)
	f.ends, f.floods = slices.Clone(r.ends), true
	for _, p := range partitions {
		f.ends[p] = slices.Clone(r.ends[p])
		for i, part := 0, f.ends[p][r.ticks(f.from)+1:]; i < len(part); i++ {
			part[i] += int64(overload * r.pace * r.moment(i+1).Seconds())
		}
	}
	f.act, f.slows, f.causes, f.detail = func(*state) {}, true, causes, fmt.Sprintf("overload=%.2f", overload)
}

// allBusy reports whether each partition gets records as the fault begins, so that one can be told from the rest.
func (r *Run) allBusy(f *fault) bool {
	return !slices.ContainsFunc(r.every(), func(p int) bool { return r.meanRate(p, f.from, f.from+5*minute) < 1/minute.Seconds() })
}

func (r *Run) every() []int {
	all := make([]int, len(r.ends))
	for p := range all {
		all[p] = p
	}
	return all
}

func (r *Run) heldBy(member int) []int {
	return slices.DeleteFunc(r.every(), func(p int) bool { return p%r.members != member })
}
