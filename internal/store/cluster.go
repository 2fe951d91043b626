package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// A cluster's part is lines of JSON: one for the cluster, then one for each topic, then one for each group,
// then one for the incidents.
// Times are Unix milliseconds, and spans nanoseconds.
//
// To store one more field, add it to its type here and to that type's link. A file that lacks it loads
// it as zero, so that needs no new version. Never change a JSON name, or what it means.
type line struct {
	Cluster *cluster           `json:"cluster,omitzero"`
	Name    string             `json:"name,omitzero"`
	Topic   *topic             `json:"topic,omitzero"`
	Group   *group             `json:"group,omitzero"`
	Readers map[string]*reader `json:"readers,omitzero"` // the group's, by topic

	Incidents *incidents `json:"incidents,omitzero"`
}

// cluster is what is stored of the cluster as a whole.
type cluster struct {
	Format int    `json:"format,omitzero"` // absent in format 1
	ID     string `json:"cluster_id,omitzero"`

	ListedAt lag.Instant `json:"listed_at,omitzero"`
}

func (s *cluster) link(l *link, m memory) {
	keep(l, &s.ID, &m.measured.ClusterID)
	keep(l, &s.ListedAt, &m.measured.ListedAt)
}

type reader struct {
	Measured measured `json:"measured"`
	Judged   judged   `json:"judged,omitzero"`
}

// Keeper is whoever's memory is stored, such as a collector.
type Keeper interface {
	// WithMemory lends the memory between two cycles.
	WithMemory(func(*lag.Memory, judge.Memory))
	Restore(*lag.Memory, judge.Memory)
	WithIncidents(func(*incident.Memory))
}

type memory struct {
	measured *lag.Memory
	judged   judge.Memory
}

// From returns a function that writes the keeper's part. It borrows the memory for one line at a time, so cycles go
// on meanwhile, and a later line may be from a later cycle. Topics come first: if one is created anew
// during the save, its old id voids its readers at the next start.
func From(keeper Keeper) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		var buffer bytes.Buffer
		l, encoder := &link{saving: true}, json.NewEncoder(&buffer)
		write := func(lineOf func(memory) line) {
			if err != nil {
				return
			}
			l.columns = l.columns[:0]
			keeper.WithMemory(func(measured *lag.Memory, judged judge.Memory) {
				err = encoder.Encode(lineOf(memory{measured, judged}))
			})
			if err == nil {
				_, err = buffer.WriteTo(w)
			}
		}

		var topics, groups []string
		write(func(m memory) line {
			topics, groups = slices.Collect(maps.Keys(m.measured.Topics)), slices.Collect(maps.Keys(m.measured.Groups))
			saved := &cluster{Format: version}
			saved.link(l, m)
			return line{Cluster: saved}
		})
		for _, name := range topics {
			write(func(m memory) line { return m.topicLine(l, name) })
		}
		for _, name := range groups {
			write(func(m memory) line { return m.groupLine(l, name) })
		}
		saved := line{Incidents: new(incidents)}
		keeper.WithIncidents(func(m *incident.Memory) { saved.Incidents.link(l, m) })
		return cmp.Or(err, json.NewEncoder(w).Encode(saved))
	}
}

// topicLine is empty if the topic has gone since the save began.
func (m memory) topicLine(l *link, name string) (saved line) {
	if t := m.measured.Topics[name]; t != nil {
		saved = line{Name: name, Topic: new(topic)}
		saved.Topic.link(l, t)
	}
	return saved
}

func (m memory) groupLine(l *link, name string) line {
	g := m.measured.Groups[name]
	if g == nil {
		return line{}
	}
	saved := line{Name: name, Group: new(group), Readers: map[string]*reader{}}
	saved.Group.link(l, g)
	for topic, r := range g.Readers.All() {
		if r.Topic == m.measured.Topics[topic] { // an unmeasured group may still hold the reader of a topic that has gone
			s := new(reader)
			s.Measured.link(l, r)
			s.Judged.link(l, cmp.Or(m.judged[name].Get(topic), new(judge.Reader)))
			saved.Readers[topic] = s
		}
	}
	return saved
}

// Into returns a function that reads a cluster's part, of any format, into the keeper. After an error the keeper is as it was.
func Into(keeper Keeper) func(io.Reader) error {
	return func(r io.Reader) error {
		l, m, decoder := new(link), memory{lag.NewMemory(), judge.Memory{}}, json.NewDecoder(r)
		var tracked incident.Memory
		for decode := decodeLine; ; {
			next, err := decode(decoder)
			if errors.Is(err, io.EOF) {
				m.measured.Restored = true
				keeper.Restore(m.measured, m.judged)
				keeper.WithIncidents(func(m *incident.Memory) { *m = tracked })
				return nil
			}
			if err != nil {
				return fmt.Errorf("saved state: %w", err)
			}
			if next.Incidents != nil {
				next.Incidents.link(l, &tracked)
			}
			if m.load(l, next); next.Cluster != nil && next.Cluster.Format == 0 {
				decode = decodeLine1
			}
		}
	}
}

func decodeLine(decoder *json.Decoder) (next line, err error) {
	err = decoder.Decode(&next)
	return next, err
}

func (m memory) load(l *link, saved line) {
	switch {
	case saved.Cluster != nil:
		saved.Cluster.link(l, m)
	case saved.Topic != nil:
		m.measured.Topics[saved.Name] = new(lag.TopicMemory)
		saved.Topic.link(l, m.measured.Topics[saved.Name])
	case saved.Group != nil:
		g, verdicts := new(lag.GroupMemory), lag.ByTopic[judge.Reader]{}
		saved.Group.link(l, g)
		for name, s := range saved.Readers {
			if topic := m.measured.Topics[name]; s != nil && topic != nil {
				measured, judged := &lag.Reader{Topic: topic}, new(judge.Reader)
				s.Measured.link(l, measured)
				s.Judged.link(l, judged)
				g.Readers, verdicts = g.Readers.With(name, measured), verdicts.With(name, judged)
			}
		}
		m.measured.Groups[saved.Name], m.judged[saved.Name] = g, verdicts
	}
}
