//go:build !race

// A world runs on one goroutine, so the race detector would only make it ten times slower.

package incident_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/store"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	interval   = 15 * time.Second
	minute     = time.Minute
	partitions = 6
	brokers    = 3
	usualRate  = 10 // records a second on each partition
)

// world is a scripted cluster of three brokers, watched by a real collector.
type world struct {
	t        testing.TB
	now      time.Time
	settings collector.Settings
	watcher  *collector.Collector
	last     *collector.Snapshot

	topics  map[string]*topic
	groups  map[string]*group
	offsets replicas
	down    error // of the whole source

	firing map[string]bool
	sent   []string // each alert as it begins, which is what notifies somebody
}

// replicas says what is wrong with all of a topic's partitions, or with those that a missing broker leads.
type replicas struct {
	missing []int32
	offline bool
}

type topic struct {
	replicas
	rates, ends [partitions]float64
	heldAt      *[partitions]float64 // by an open transaction
}

type group struct {
	topic, host string
	pace        float64 // the most that it reads of each partition a second
	members     int
	every       time.Duration // how often it commits; 0 for at each look
	stuck       [partitions]bool
	commits     [partitions]float64
	err         error
}

// newWorld has groups on the topic orders. One that is named team-number has that team as a label.
func newWorld(t testing.TB, names ...string) *world {
	w := &world{t: t, now: time.Date(2026, 1, 5, 6, 0, 0, 0, time.UTC), topics: map[string]*topic{}, groups: map[string]*group{}}
	w.settings = collector.Settings{Cluster: "k", Interval: interval, Policy: alerts.Learning(), Now: func() time.Time { return w.now }}
	w.settings.Policy.Overrides = []alerts.Override{{
		Match:   alerts.Match{Group: regexp.MustCompile(`^(\w+)-\d+$`)},
		Routing: &alerts.Routing{Labels: map[string]string{"team": "$1"}}, Descriptive: true,
	}}
	for _, name := range names {
		w.add(name, "orders")
	}
	w.watcher = collector.New(w, w.settings, nil)
	return w
}

func teams(size int, names ...string) (groups []string) {
	for _, team := range names {
		for i := range size {
			groups = append(groups, fmt.Sprint(team, "-", i))
		}
	}
	return groups
}

func (w *world) add(name, on string) {
	if w.topics[on] == nil {
		w.topics[on] = new(topic)
		w.topics[on].write(usualRate)
	}
	w.groups[name] = &group{topic: on, host: "/host-of-" + name, pace: 2 * usualRate, members: 1, commits: w.topics[on].ends}
}

func (t *topic) write(rate float64) {
	t.rates = [partitions]float64(slices.Repeat([]float64{rate}, partitions))
}

func (g *group) crash()   { g.pace, g.members = 0, 0 }
func (g *group) restart() { g.pace, g.members, g.stuck = 2*usualRate, 1, [partitions]bool{} }

func (w *world) configure(change func(*alerts.Policy)) {
	change(&w.settings.Policy)
	w.watcher.Configure(w.settings)
}

// restart replaces the collector with one that has only its state file.
func (w *world) restart() {
	var file bytes.Buffer
	next := collector.New(w, w.settings, nil)
	if err := store.From(w.watcher)(&file); err != nil {
		w.t.Fatal(err)
	}
	if err := store.Into(next)(&file); err != nil {
		w.t.Fatal(err)
	}
	w.watcher = next
}

func (w *world) run(span time.Duration) *world {
	for range span / interval {
		w.step()
		w.look()
	}
	return w
}

// learn watches for long enough to know that the consumers are prompt.
func (w *world) learn() *world { return w.run(20 * minute) }

func (r *replicas) blocks(partition int) bool {
	return len(r.missing) > 0 && (!r.offline || slices.Contains(r.missing, int32(partition%brokers)))
}

func (w *world) step() {
	w.now = w.now.Add(interval)
	for _, t := range w.topics {
		for p := range t.ends {
			if !t.blocks(p) {
				t.ends[p] += t.rates[p] * interval.Seconds()
			}
		}
	}
	for name, g := range w.groups {
		t, every := w.topics[g.topic], max(g.every, interval)
		if w.now.Unix()%int64(every.Seconds()) != 0 {
			continue
		}
		for p := range g.commits {
			if !g.stuck[p] && !w.offsets.blocks(lag.OffsetsPartition(name, partitions)) && (!t.offline || !t.blocks(p)) {
				g.commits[p] = min(t.stable()[p], g.commits[p]+g.pace*every.Seconds())
			}
		}
	}
}

func (t *topic) stable() *[partitions]float64 {
	if t.heldAt != nil {
		return t.heldAt
	}
	return &t.ends
}

func (w *world) look() {
	w.last = w.watcher.Collect(context.Background())
	firing := map[string]bool{}
	for _, in := range w.last.Incidents {
		for _, n := range in.Notices {
			firing[strings.TrimSpace(fmt.Sprint(n.Level, " ", in.ID, " ", n.Routing.Labels["team"]))] = true
		}
		for _, h := range in.Groups {
			for _, a := range h.Alerts {
				if a.Firing != alerts.OK && !a.Folded {
					firing[fmt.Sprint(a.Firing, " ", h.Group, " ", a.Signal)] = true
				}
			}
		}
	}
	for _, alert := range slices.Sorted(maps.Keys(firing)) {
		if !w.firing[alert] {
			w.sent = append(w.sent, alert)
		}
	}
	w.firing = firing
}

func (t *topic) log() *lag.Log {
	log := &lag.Log{MinInSync: brokers, OpenedBy: map[int32]int64{0: 77}}
	for p, end := range t.ends {
		partition := lag.LogPartition{Stable: int64(t.stable()[p]), End: int64(end), Leader: int32(p % brokers), Replicas: []int32{0, 1, 2}, InSync: brokers}
		if t.blocks(p) {
			if partition.Missing, partition.InSync = t.missing, brokers-len(t.missing); t.offline {
				partition.Leader, partition.Missing = -1, []int32{int32(p % brokers)}
				partition.Start, partition.Stable, partition.End = lag.Unknown, lag.Unknown, lag.Unknown
			}
		}
		log.Partitions = append(log.Partitions, partition)
	}
	return log
}

func (w *world) Read(context.Context) (*lag.Reading, error) {
	r := &lag.Reading{Logs: map[string]*lag.Log{}, Brokers: make([]lag.Broker, brokers), OffsetsLog: (&topic{replicas: w.offsets}).log()}
	for name, t := range w.topics {
		r.Logs[name] = t.log()
	}
	for name, g := range w.groups {
		p := lag.OffsetsPartition(name, partitions)
		read := lag.GroupReading{Name: name, Type: "classic", Err: g.err, Members: g.members, Coordinator: new(int32(p % brokers))}
		if w.offsets.offline && w.offsets.blocks(p) {
			r.ListingError = errDown
			continue
		}
		commits := make([]lag.Commit, partitions)
		for p := range commits {
			commits[p].Offset = int64(g.commits[p])
		}
		read.Commits, read.MemberList = map[string][]lag.Commit{g.topic: commits}, slices.Repeat([]lag.Owner{{Host: g.host}}, g.members)
		r.Groups = append(r.Groups, read)
	}
	return r, w.down
}

func (*world) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From}
	}
}

// wantPages holds every page so far against those wanted, in any order.
func (w *world) wantPages(want ...string) {
	w.t.Helper()
	var got []string
	for _, alert := range w.sent {
		if page, ok := strings.CutPrefix(alert, "page "); ok {
			got = append(got, page)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.t.Fatalf("the pages are %q, want %q", got, want)
	}
}

// open returns the incident, which must be open.
func (w *world) open(id string) *incident.Incident {
	w.t.Helper()
	i := slices.IndexFunc(w.last.Incidents, func(in incident.Incident) bool { return in.ID == id && in.State == incident.Open })
	if i < 0 {
		w.t.Fatalf("%s is not open; sent %q, and %d incidents are active", id, w.sent, len(w.last.Incidents))
	}
	return &w.last.Incidents[i]
}

// wantQuietEnd lets things recover, which must end every incident and send nothing.
func (w *world) wantQuietEnd(within time.Duration) {
	w.t.Helper()
	sent := len(w.sent)
	if w.run(within); len(w.last.Incidents) > 0 || len(w.sent) > sent {
		w.t.Fatalf("after the recovery, %q was sent and %d incidents are active", w.sent[sent:], len(w.last.Incidents))
	}
}

func (w *world) verdict(name string) *collector.GroupTopic {
	return &w.last.Groups[slices.IndexFunc(w.last.Groups, func(g collector.Group) bool { return g.Name == name })].Topics[0]
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
