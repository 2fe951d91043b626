//go:build !race

package weeks

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

var clusterSize = flag.Int("cluster", 100, "how many runs to watch as one cluster")

// cluster shows many runs side by side. The names of each have its number in front.
type cluster struct {
	now     time.Time
	members []*clusterMember
}

type clusterMember struct {
	prefix string
	source lag.Source
	next   func() (time.Time, bool)
	at     time.Time // of its next look; zero after its last
}

// newCluster lets all runs begin on one day, so that most of their faults fall on one day too.
func newCluster(t *testing.T, size int) *cluster {
	c, names := &cluster{now: monday}, Kinds()
	for i := range size {
		kind := names[i%len(names)]
		r := newRun(kind, uint64(2_000_000+i), nil)
		for seed := r.Seed; r.tick != minute; r = newRun(kind, seed, nil) {
			seed += uint64(size)
		}
		r.beginAt(r.between(0, hour))
		kinds[kind].script(r)
		r.finish(kinds[kind].faults)
		clear(r.blind)
		w := r.Watch()
		next, stop := iter.Pull(w.Looks)
		t.Cleanup(stop)
		first, _ := next()
		c.members = append(c.members, &clusterMember{fmt.Sprint(string(rune('A'+i/26)), string(rune('a'+i%26)), "/"), w.Source, next, first})
	}
	return c
}

// advance reports whether any run has a look left.
func (c *cluster) advance() bool {
	c.now = c.now.Add(minute)
	for _, m := range c.members {
		if !m.at.IsZero() && m.at.Before(c.now) {
			m.at, _ = m.next()
		}
	}
	return slices.ContainsFunc(c.members, func(m *clusterMember) bool { return !m.at.IsZero() })
}

func (c *cluster) Read(ctx context.Context) (*lag.Reading, error) {
	all := &lag.Reading{Logs: map[string]*lag.Log{}}
	for _, m := range c.members {
		if !m.at.Equal(c.now) {
			continue
		}
		r, err := m.source.Read(ctx)
		if err != nil {
			return nil, err
		}
		all.Logs[m.prefix] = r.Logs[topicName]
		for _, g := range r.Groups {
			g.Name, g.Commits = m.prefix+g.Name, map[string][]lag.Commit{m.prefix: g.Commits[topicName]}
			all.Groups = append(all.Groups, g)
		}
	}
	return all, nil
}

func (c *cluster) Peek(ctx context.Context, probes []lag.Probe) {
	for i := range probes {
		c.members[26*int(probes[i].Topic[0]-'A')+int(probes[i].Topic[1]-'a')].source.Peek(ctx, probes[i:i+1])
	}
}

// No two runs have anything to do with each other, although all their members have the same hosts.
func TestIndependentFaultsAreNotJoined(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	c := newCluster(t, *clusterSize)
	watcher := collector.New(c, collector.Settings{Interval: minute, Policy: alerts.Learning(), WholeHistory: true, Now: func() time.Time { return c.now }}, nil)
	for c.advance() {
		watcher.Collect(t.Context())
	}
	history, joined := watcher.Collect(t.Context()).History, 0
	for _, in := range history {
		run, _, _ := strings.Cut(in.Groups[0].Group, "/")
		if slices.ContainsFunc(in.Groups, func(h incident.Hit) bool { return !strings.HasPrefix(h.Group, run) }) {
			joined++
			t.Logf("%s from %s joins %d groups: %s", in.ID, in.From, in.GroupCount(), in.Evidence)
		}
	}
	t.Logf("%d of %d incidents are wrongly joined", joined, len(history))
	if len(history) < *clusterSize/2 || 100*joined >= 2*len(history) {
		t.Error("want under 2%, and an incident for most runs")
	}
}
