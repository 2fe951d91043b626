package rules

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	scriptMinutes    = 100
	scriptPartitions = 2
)

var scriptStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// scene is one group and its own topic at one minute. It starts healthy, and a fault then changes it.
type scene struct {
	rate    int64 // records a minute, on each partition
	atFault int64 // the end of the log when the fault began
	minutes int64 // since then
	log     *lag.Log
	group   *lag.GroupReading
	commits []lag.Commit
}

func (s *scene) commitAll(offset int64) {
	for p := range s.commits {
		s.commits[p].Offset = offset
	}
}

var faults = []struct {
	name  string
	apply func(*scene)
}{
	{"healthy", func(*scene) {}},
	{"stuck", func(s *scene) { s.commits[1].Offset = s.atFault }},
	{"slow", func(s *scene) { s.commitAll(s.atFault + s.minutes*s.rate/4) }},
	{"draining", func(s *scene) { s.commitAll(min(s.commits[0].Offset, s.atFault-60*s.rate+3*s.minutes*s.rate)) }},
	{"ahead", func(s *scene) { s.commits[0].Offset += 500 }},
	{"expiring", func(s *scene) {
		s.commitAll(s.atFault)
		s.group.Members, s.group.State, s.group.OffsetsExpire = 0, "Empty", scriptStart.Add(20*time.Hour)
	}},
	{"outrun", func(s *scene) {
		s.commitAll(s.atFault + s.minutes*s.rate/4)
		s.log.Retention = 30 * time.Minute
		for p := range s.log.Partitions {
			s.log.Partitions[p].Start = s.log.Partitions[p].End - 30*s.rate
		}
	}},
	{"held", func(s *scene) { s.log.Partitions[0].Stable, s.commits[0].Offset = s.atFault, s.atFault }},
	{"silent", func(s *scene) {
		s.commitAll(s.atFault)
		for p := range s.log.Partitions {
			s.log.Partitions[p].Stable, s.log.Partitions[p].End = s.atFault, s.atFault
		}
	}},
	{"rebalancing", func(s *scene) {
		s.commitAll(s.atFault)
		s.group.Generation += 2 * int32(s.minutes)
	}},
	{"reset", func(s *scene) {
		s.group.Members, s.group.State, s.group.ProtocolType = 0, "Empty", "consumer"
		if s.commitAll(s.atFault); s.minutes >= 10 {
			s.commitAll(s.atFault + 10*s.rate)
		}
	}},
	{"leaderless", func(s *scene) {
		s.commitAll(s.atFault)
		s.log.Partitions[0] = lag.LogPartition{Start: lag.Unknown, Stable: lag.Unknown, End: lag.Unknown, Leader: -1}
	}},
}

// owners are the prefixes of groups' names. scriptPolicy treats each in another way.
var owners = []string{"plain", "team", "exact", "lenient", "console-consumer"}

func scriptPolicy() alerts.Policy {
	policy := alerts.Learning()
	match := func(group string) alerts.Match { return alerts.Match{Group: regexp.MustCompile("^" + group + "$")} }
	policy.Expected = []string{"team-missing", "lenient-missing"}
	policy.Overrides = []alerts.Override{
		{Match: match("(team|exact)-.*"), Routing: &alerts.Routing{Labels: map[string]string{"team": "$1"}}, Descriptive: true},
		{Match: match("(team|lenient)-silent"), ExpectRecordsEvery: new(10 * time.Minute)},
		{Match: match("exact-stuck"), WritesTo: []string{"exact-healthy"}},
		{Match: match("exact-healthy"), EndToEnd: alerts.Change[time.Duration]{Warn: new(5 * time.Minute), Page: new(15 * time.Minute)}},
		{Match: match("lenient-.*"), MaxLevel: new(alerts.Warn)},
		{
			Match:      match("exact-.*"),
			Lag:        alerts.Change[int64]{Warn: new(int64(alerts.Off)), Page: new(int64(600))},
			LagSeconds: alerts.Change[time.Duration]{Warn: new(5 * time.Minute), Page: new(10 * time.Minute)},
			Checkpoint: alerts.Change[time.Duration]{Warn: new(3 * time.Minute), Page: new(time.Duration(alerts.Off))},
		},
	}
	return policy
}

// script is a lag.Source in which each owner has a group with each fault. The rates,
// and when each fault begins and ends, are drawn from a fixed seed.
type script struct {
	minute int64
	rates  map[string]int64 // by topic
}

// backlogMinutes is how long the topics were written before the script starts.
const backlogMinutes = 100

func (s *script) now() time.Time { return scriptStart.Add(time.Duration(s.minute) * time.Minute) }

func (s *script) Read(context.Context) (*lag.Reading, error) {
	random := rand.New(rand.NewPCG(0, 0))
	reading := &lag.Reading{Logs: map[string]*lag.Log{}}
	for _, owner := range owners {
		for _, fault := range faults {
			name := fmt.Sprint(owner, "-", fault.name)
			rate, from := []int64{4, 60, 1000, 20_000}[random.IntN(4)], 2+random.Int64N(20)
			until := from + 30 + random.Int64N(scriptMinutes)
			end := (backlogMinutes + s.minute) * rate
			c := scene{rate: rate, atFault: (backlogMinutes + from) * rate, minutes: s.minute - from, log: &lag.Log{}}
			for range scriptPartitions {
				c.log.Partitions = append(c.log.Partitions, lag.LogPartition{Stable: end, End: end})
				c.commits = append(c.commits, lag.Commit{Offset: end, Time: lag.At(s.now())})
			}
			c.group = &lag.GroupReading{Name: name, State: "Stable", Members: 1, Generation: 1, Commits: map[string][]lag.Commit{name: c.commits}}
			if from <= s.minute && s.minute < until {
				fault.apply(&c)
			}
			s.rates[name], reading.Logs[name], reading.Groups = rate, c.log, append(reading.Groups, *c.group)
		}
	}
	return reading, nil
}

func (s *script) Peek(_ context.Context, probes []lag.Probe) {
	for i, p := range probes {
		written := time.Duration(p.From)*time.Minute/time.Duration(s.rates[p.Topic]) - backlogMinutes*time.Minute
		probes[i].First = &lag.Record{Offset: p.From, Time: scriptStart.Add(written)}
	}
}

// play returns a snapshot for each minute of the script.
func play(ctx context.Context, settings collector.Settings) (snapshots []*collector.Snapshot) {
	source := &script{rates: map[string]int64{}}
	settings.Interval, settings.Now = time.Minute, source.now
	c := collector.New(source, settings, slog.New(slog.DiscardHandler))
	for ; source.minute < scriptMinutes; source.minute++ {
		snapshots = append(snapshots, c.Collect(ctx))
	}
	return snapshots
}
