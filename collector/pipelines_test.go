package collector

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// line is a scripted pipeline over two clusters: in east, clean reads raw and a mirror
// copies what it writes. In west, index reads the copy.
type line struct {
	t          *testing.T
	now        time.Time
	east, west *Collector

	raw, cleaned int64
	hung         bool
	cleanErr     error // why the group clean cannot be read
	eastErr      error
}

// mayFail is a source that fails while its error is set.
type mayFail struct {
	sourceFunc
	err *error
}

func (s mayFail) Read(context.Context) (*lag.Reading, error) { return s.sourceFunc(), *s.err }

func newLine(t *testing.T, overrides ...alerts.Override) *line {
	l := &line{t: t, now: time.Unix(1_700_000_000, 0)}
	log := func(end int64) *lag.Log { return &lag.Log{Partitions: []lag.LogPartition{{Stable: end, End: end}}} }
	group := func(name, topic string, to ...lag.Output) lag.GroupReading {
		return lag.GroupReading{Name: name, Members: 1, Commits: map[string][]lag.Commit{topic: {{Offset: l.cleaned}}}, WritesTo: to}
	}
	policy := alerts.Learning()
	policy.Overrides = overrides
	settings := func(cluster string) Settings {
		return Settings{Cluster: cluster, Policy: policy, Now: func() time.Time { return l.now }}
	}
	l.east = New(mayFail{func() *lag.Reading {
		clean := group("clean", "raw", lag.Output{Topic: "cleaned"})
		clean.Err = l.cleanErr
		return &lag.Reading{
			Logs:   map[string]*lag.Log{"raw": log(l.raw), "cleaned": log(l.cleaned)},
			Groups: []lag.GroupReading{clean, group("mirror", "cleaned", lag.Output{Cluster: "west", Topic: "east.cleaned", From: "cleaned"})},
		}
	}, &l.eastErr}, settings("east"), nil)
	l.west = New(sourceFunc(func() *lag.Reading {
		return &lag.Reading{Logs: map[string]*lag.Log{"east.cleaned": log(l.cleaned)}, Groups: []lag.GroupReading{group("index", "east.cleaned")}}
	}), settings("west"), nil)
	for _, c := range []*Collector{l.east, l.west} {
		c.SeePeers(func() []*Snapshot { return []*Snapshot{l.east.Snapshot(), l.west.Snapshot()} })
	}
	return l
}

// run returns the last stage.
func (l *line) run(span time.Duration) *GroupTopic {
	for range span / interval {
		if l.now, l.raw = l.now.Add(interval), l.raw+100; !l.hung {
			l.cleaned = l.raw
		}
		l.east.Collect(l.t.Context())
		l.west.Collect(l.t.Context())
	}
	return &l.west.Snapshot().Groups[0].Topics[0]
}

func TestHangIsFollowedAcrossAMirror(t *testing.T) {
	l := newLine(t)
	want(t, "fresh while healthy", fresh(l.run(time.Hour)), 1)

	l.hung = true
	last := l.run(time.Hour)
	want(t, "end-to-end delay", last.EndToEnd.Round(time.Minute), time.Hour)
	want(t, "fresh", fresh(last), 0)
	want(t, "level", last.Level(), alerts.OK)
	want(t, "cause", last.Diagnosis.Cause, alerts.CauseUpstream)
	incidents := l.east.Snapshot().Incidents
	if len(incidents) != 1 || incidents[0].Level != alerts.Page || !strings.HasSuffix(incidents[0].Evidence, `It starves "index" and "mirror".`) {
		t.Errorf("got %+v", incidents)
	}

	l.hung = false
	last = l.run(time.Minute)
	want(t, "fresh again", fresh(last), 1)
	want(t, "cause at the end", last.Diagnosis.Cause, "")
}

func TestUnmeasuredStageIsNotFreshAndEndsNoAlert(t *testing.T) {
	for name, blind := range map[string]func(*line, error){
		"the group":   func(l *line, err error) { l.cleanErr = err },
		"its cluster": func(l *line, err error) { l.eastErr = err },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLine(t, alerts.Override{Match: alerts.Match{Group: regexp.MustCompile("index")}, EndToEnd: alerts.Change[time.Duration]{Page: new(2 * time.Minute)}})
			l.run(time.Minute)
			l.hung = true
			want(t, "level just below the threshold", l.run(2*time.Minute).Level(), alerts.OK)
			last := l.run(interval)
			want(t, "level past it", last.Finding(alerts.EndToEnd).Level, alerts.Page)
			want(t, "cause", last.Diagnosis.Cause, alerts.CauseUpstream)

			l.run(10 * time.Minute)
			blind(l, errors.New("down"))
			last = l.run(time.Hour)
			want(t, "end-to-end delay", *last.EndToEnd, lag.Unknown)
			want(t, "fresh", fresh(last), 0)
			want(t, "incidents while blind", len(l.west.Snapshot().Incidents), 1)

			blind(l, nil)
			l.hung = false
			l.run(10 * time.Minute)
			want(t, "incidents at the end", len(l.west.Snapshot().Incidents), 0)
		})
	}
}
