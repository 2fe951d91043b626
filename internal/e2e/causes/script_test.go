package causes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

const look = 15 * time.Second

// script is a source with one group on one topic, for stories that take hours at the default settings.
type script struct {
	t         *testing.T
	collector *collector.Collector
	now       time.Time
	snapshot  *collector.Snapshot
	verdict   *collector.GroupTopic
	raised    map[alerts.Signal]bool // at any look

	partitions []scriptedPartition
	members    int
	generation int32
	memberless bool // it commits without joining, as Flink does
	holdsBack  bool // it reads, and does not commit
	sight      sight
}

// sight is which evidence of a reset the broker and the client give.
type sight struct{ generation, epochs bool }

type scriptedPartition struct {
	writeRate, pace float64 // records a second
	end, position   float64
	start, commit   int64
	fetched         bool
}

func newScript(t *testing.T, partitions, members int, writeRate, pace float64) *script {
	s := &script{
		t: t, now: time.Date(2026, time.March, 6, 9, 0, 0, 0, time.UTC), raised: map[alerts.Signal]bool{},
		partitions: slices.Repeat([]scriptedPartition{{writeRate: writeRate, pace: pace}}, partitions),
		members:    members, generation: 1, memberless: members == 0, sight: sight{true, true},
	}
	s.collector = collector.New(s, collector.Settings{Interval: look, Policy: alerts.Learning(), Now: func() time.Time { return s.now }}, nil)
	return s
}

func (s *script) each(change func(*scriptedPartition)) {
	for i := range s.partitions {
		change(&s.partitions[i])
	}
}

func (s *script) setMembers(n int) { s.members, s.generation = n, s.generation+1 }

// reset moves a commit as Kafka's tool does.
func (p *scriptedPartition) reset(to float64) {
	p.position, p.commit, p.fetched = to, int64(to), false
}

func (s *script) resetToLatest() { s.each(func(p *scriptedPartition) { p.reset(p.end) }) }

func (s *script) run(span time.Duration) {
	for range span / look {
		s.work()
		s.now = s.now.Add(look)
		s.snapshot = s.collector.Collect(s.t.Context())
		s.verdict = &s.snapshot.Groups[0].Topics[0]
		for _, f := range s.verdict.Findings {
			s.raised[f.Signal] = true
		}
	}
}

func (s *script) work() {
	s.each(func(p *scriptedPartition) {
		if p.end += p.writeRate * look.Seconds(); s.members == 0 && !s.memberless {
			return
		}
		before := p.position
		if p.position = min(p.end, p.position+p.pace*look.Seconds()); !s.holdsBack && int64(p.position) != p.commit {
			p.commit, p.fetched = int64(p.position), p.position > before && !s.memberless
		}
	})
}

func (s *script) Peek(context.Context, []lag.Probe) {}

func (s *script) Read(context.Context) (*lag.Reading, error) {
	g := lag.GroupReading{Name: "billing", Type: "classic", Members: s.members}
	if !s.memberless {
		g.ProtocolType = "consumer"
	}
	if s.sight.generation && !s.memberless {
		g.Generation = s.generation
	}
	for i := range s.members {
		g.MemberList = append(g.MemberList, lag.Owner{ClientID: "worker", Host: "192.0.2.1", MemberID: fmt.Sprint("worker-", i)})
	}
	log, commits := &lag.Log{}, make([]lag.Commit, len(s.partitions))
	for i, p := range s.partitions {
		log.Partitions = append(log.Partitions, lag.LogPartition{Start: p.start, Stable: int64(p.end), End: int64(p.end)})
		if commits[i] = (lag.Commit{Offset: p.commit, Fetched: p.fetched && s.sight.epochs}); s.members > 0 {
			commits[i].Owner = &g.MemberList[i%s.members]
		}
	}
	g.Commits = map[string][]lag.Commit{"orders": commits}
	return &lag.Reading{Brokers: []lag.Broker{{Address: "kafka:9092"}}, Logs: map[string]*lag.Log{"orders": log}, Groups: []lag.GroupReading{g}}, nil
}

// says checks the cause, its words, and its command, of which an empty pattern means that there is none.
func (s *script) says(cause alerts.Cause, words, command string) {
	s.t.Helper()
	d := s.verdict.Diagnosis
	if d.Cause != cause || !regexp.MustCompile(words).MatchString(d.Evidence+" "+d.NextStep) ||
		(command == "") != (d.Command == "") || !regexp.MustCompile(command).MatchString(d.Command) {
		s.t.Errorf("want %s, with %q and the command %q; got %+v, for %v", cause, words, command, d, s.verdict.Findings)
	}
}

func (s *script) wantSkipped(level alerts.Level, records, readable int64) {
	s.t.Helper()
	var got alerts.Finding
	for _, f := range s.verdict.Findings {
		if f.Signal == alerts.OffsetsReset {
			got = f
		}
	}
	if got.Level != level || got.Measured != records || got.Readable != readable {
		s.t.Errorf("got %+v, want %s for %d records, of which %d readable", got, level, records, readable)
	}
}
