package sim

import (
	"context"
	"strconv"

	"github.com/lagwatch/lagwatch/lag"
)

// Sight is how much of a day lagwatch is shown.
type Sight string

// OffsetsOnly is what kafka_exporter's history has. FullSight adds members,
// commit times, record times and retention.
const (
	FullSight   Sight = "full sight"
	OffsetsOnly Sight = "offsets only"
)

// Source shows the day as it is at the current look.
func (d *Day) Source(sight Sight) lag.Source { return source{d, sight} }

type source struct {
	*Day
	sight Sight
}

func (s source) Read(context.Context) (*lag.Reading, error) {
	log := &lag.Log{Partitions: make([]lag.LogPartition, len(s.partitions))}
	commits := make([]lag.Commit, len(s.partitions))
	for i := range s.partitions {
		p := &s.partitions[i]
		log.Partitions[i] = lag.LogPartition{Start: p.start, Stable: p.end, End: p.end}
		if s.sight == OffsetsOnly && s.hidesStart {
			log.Partitions[i].Start = lag.Unknown
		}
		commits[i].Offset = p.commit
	}
	group := lag.GroupReading{Name: s.Group, Members: lag.Unknown, Commits: map[string][]lag.Commit{s.Topic: commits}}
	if s.sight == FullSight {
		log.Retention = s.retention
		s.describe(&group, commits)
	}
	return &lag.Reading{Logs: map[string]*lag.Log{s.Topic: log}, Groups: []lag.GroupReading{group}}, nil
}

// owners are the members that any group can have.
var owners = func() (all [8]lag.Owner) {
	for i := range all {
		n := strconv.Itoa(i)
		all[i] = lag.Owner{ClientID: "client-" + n, MemberID: "member-" + n, Host: "/192.0.2." + n}
	}
	return all
}()

func (s source) describe(group *lag.GroupReading, commits []lag.Commit) {
	group.State, group.Type, group.Members = "Empty", "classic", s.members
	group.MemberList, group.Generation = owners[:s.members:s.members], s.generation
	if s.members > 0 {
		group.State, group.ProtocolType = "Stable", "consumer"
	}
	for i := range commits {
		p := &s.partitions[i]
		commits[i].Time, commits[i].Advanced = lag.At(s.Began).Add(p.committed), lag.At(s.Began).Add(p.advanced)
		if s.members > 0 {
			commits[i].Owner = &owners[i%s.members]
		}
	}
}

func (s source) Peek(_ context.Context, probes []lag.Probe) {
	if s.sight != FullSight {
		return
	}
	for i := range probes {
		probe := &probes[i]
		p := &s.partitions[probe.Partition]
		probe.ClearUntil = probe.Until
		for offset := max(probe.From, p.start); offset < probe.Until; offset++ {
			if moment, last := p.written(offset); !s.transactional || !last {
				probe.First, probe.ClearUntil = &lag.Record{Offset: offset, Time: s.Began.Add(moment)}, offset
				break
			}
		}
	}
}
