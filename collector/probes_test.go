package collector

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// halfDenied never answers a probe about the topic "denied", whose groups are furthest behind.
type halfDenied struct{ mostProbes int }

func (*halfDenied) Read(context.Context) (*lag.Reading, error) {
	r := &lag.Reading{Logs: map[string]*lag.Log{}}
	for topic, end := range map[string]int64{"denied": 1000, "readable": 100} {
		r.Logs[topic] = &lag.Log{Partitions: slices.Repeat([]lag.LogPartition{{Stable: end, End: end}}, 500)}
		r.Groups = append(r.Groups, lag.GroupReading{Name: topic, Commits: map[string][]lag.Commit{topic: make([]lag.Commit, 500)}})
	}
	return r, nil
}

func (s *halfDenied) Peek(_ context.Context, probes []lag.Probe) {
	s.mostProbes = max(s.mostProbes, len(probes))
	for i := range probes {
		if probes[i].Topic != "denied" {
			probes[i].First = &lag.Record{Time: time.Now()}
		}
	}
}

func TestProbesAreBoundedAndNoneStarves(t *testing.T) {
	source := &halfDenied{}
	c := New(source, Settings{MaxProbes: 100}, nil)
	var s *Snapshot
	for range 200 {
		s = c.Collect(t.Context())
	}
	want(t, "at most twice the limit", source.mostProbes <= 200, true)
	want(t, "unread where reading is denied", s.Groups[0].Topics[0].Estimated, 500)
	want(t, "unread elsewhere", s.Groups[1].Topics[0].Estimated, 0)
}
