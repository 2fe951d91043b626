package weeks

import (
	"context"
	"iter"
	"strconv"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

const topicName = "events"

// Watch is all that a judge is given.
type Watch struct {
	Source   lag.Source
	Looks    iter.Seq[time.Time] // moves the source on to each look
	Interval time.Duration

	// What the user declares about Group, if anything. The schedule is in UTC.
	Group     string
	RunsEvery time.Duration
	Schedule  string

	Restarts func(time.Time) bool                        // whether lagwatch restarts before a look; may be nil
	Detailed func(time.Time) bool                        // whether Changed is told of a look although nothing changed; may be nil
	Changed  func(now time.Time, verdict, detail string) // is told each change of verdict; may be nil
}

// Watch shows the run from its first look to its last.
func (r *Run) Watch() Watch { return r.watch(1) }

// watch shows the run with each record made into so many.
func (r *Run) watch(factor int64) Watch {
	count := len(r.ends)
	s := &source{Run: r, factor: factor, advanced: make([]time.Duration, count), commits: map[string]map[string][]lag.Commit{}}
	return Watch{Source: s, Looks: s.looks, Interval: r.tick, Group: r.group, RunsEvery: r.runsEvery, Schedule: r.schedule}
}

type source struct {
	*Run
	factor int64

	now        int // the tick
	generation int32
	committed  time.Duration
	advanced   []time.Duration
	commits    map[string]map[string][]lag.Commit // by group, to use again
}

func (s *source) looks(yield func(time.Time) bool) {
	t := s.played
	for s.now = 1; s.moment(s.now) <= s.end; s.now++ {
		now := s.moment(s.now)
		if t.members[s.now] != t.members[s.now-1] {
			s.generation++
		}
		if t.active[s.now] && s.recommits {
			s.committed = now
		}
		for p, commits := range t.commits {
			if commits[s.now] != commits[s.now-1] {
				s.advanced[p] = now
			}
		}
		if now >= s.began && !s.blind[s.now] && !yield(monday.Add(now)) {
			return
		}
	}
}

func (s *source) Read(context.Context) (*lag.Reading, error) {
	now := s.moment(s.now)
	log := &lag.Log{Partitions: make([]lag.LogPartition, len(s.ends))}
	for p, ends := range s.played.ends {
		end := ends[s.now] * s.factor
		if s.markers {
			end++
		}
		log.Partitions[p] = lag.LogPartition{Start: s.start(p), Stable: end, End: end}
	}
	if !s.offsetsOnly {
		log.Retention = s.retention
	}
	reading := &lag.Reading{Logs: map[string]*lag.Log{topicName: log}, Groups: make([]lag.GroupReading, 0, 1+len(s.others))}
	if now >= s.created {
		reading.Groups = append(reading.Groups, s.readGroup())
	}
	for _, b := range s.others {
		if now >= b.created && (b.deleted == 0 || now < b.deleted) {
			reading.Groups = append(reading.Groups, s.readBystander(b))
		}
	}
	return reading, nil
}

// start follows retention, which deletes an hour's records at a time.
func (s *source) start(p int) int64 {
	return s.played.ends[p][s.ticks(max(0, s.moment(s.now)-s.retention).Truncate(hour))] * s.factor
}

func (s *source) readGroup() lag.GroupReading {
	members := int(s.played.members[s.now])
	if s.noMembership {
		members = 0
	}
	group := s.describe(s.group, members, s.generation, func(p int) (int64, time.Duration, time.Duration) {
		offset := s.played.commits[p][s.now] * s.factor
		if s.commitsShort {
			offset = max(offset-1, s.played.ends[p][0]*s.factor)
		}
		return offset, max(s.committed, s.advanced[p]), s.advanced[p]
	})
	if !s.offsetsOnly {
		group.NoMembership = s.noMembership
		if s.commitPeriod > 0 {
			group.CommitPeriods = group.CommitPeriods.With(topicName, new(s.commitPeriod))
		}
	}
	return group
}

func (s *source) readBystander(b bystander) lag.GroupReading {
	last, members := s.ticks(b.stops), 0
	if s.now <= last {
		last, members = s.now, 1
	}
	return s.describe(b.name, members, int32(1-members), func(p int) (int64, time.Duration, time.Duration) {
		return s.played.ends[p][last] * s.factor, s.moment(last), s.moment(last)
	})
}

// owners are the members that any group can have.
var owners = func() (all [8]lag.Owner) {
	for i := range all {
		n := strconv.Itoa(i)
		all[i] = lag.Owner{ClientID: "client-" + n, MemberID: "member-" + n, Host: "/192.0.2." + n}
	}
	return all
}()

func (s *source) describe(name string, members int, generation int32, commit func(p int) (offset int64, sent, advanced time.Duration)) lag.GroupReading {
	if s.commits[name] == nil {
		s.commits[name] = map[string][]lag.Commit{topicName: make([]lag.Commit, len(s.ends))}
	}
	group := lag.GroupReading{Name: name, Members: lag.Unknown, Commits: s.commits[name]}
	commits := group.Commits[topicName]
	for p := range commits {
		offset, sent, advanced := commit(p)
		if commits[p] = (lag.Commit{Offset: offset}); s.offsetsOnly {
			continue
		}
		commits[p].Time, commits[p].Advanced = lag.At(monday).Add(sent), lag.At(monday).Add(advanced)
		if members > 0 {
			commits[p].Owner = &owners[p%members]
		}
	}
	if !s.offsetsOnly {
		group.State, group.Type, group.Members = "Empty", "classic", members
		group.MemberList, group.Generation = owners[:members:members], generation+1
		if members > 0 {
			group.State, group.ProtocolType = "Stable", "consumer"
		}
	}
	return group
}

func (s *source) Peek(_ context.Context, probes []lag.Probe) {
	if s.offsetsOnly {
		return
	}
	for i := range probes {
		probe := &probes[i]
		ends := s.played.ends[probe.Partition]
		offset := max(probe.From, s.start(int(probe.Partition)))
		if probe.ClearUntil = probe.Until; offset >= min(probe.Until, ends[s.now]*s.factor) {
			continue
		}
		probe.First, probe.ClearUntil = &lag.Record{Offset: offset, Time: monday.Add(s.writtenAt(ends, offset/s.factor))}, offset
		if probe.Arrival {
			probe.First.Previous = monday.Add(s.writtenAt(ends, (offset-1)/s.factor))
		}
	}
}
