package collector

import (
	"context"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// tieredSource reads no record of partition 0, and gives only the time of a later one.
type tieredSource struct {
	sourceFunc
	now *time.Time
}

func (s tieredSource) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		if p := &probes[i]; p.Partition == 0 {
			p.WrittenBy = s.now.Add(-5 * time.Hour)
		} else {
			p.First = &lag.Record{Offset: p.From, Time: *s.now}
		}
	}
}

func TestHeadroomIsAbsentWhileARemoteRecordIsUnread(t *testing.T) {
	for name, looks := range map[string][][2]int64{
		"beside a local partition":         {{10, 10}},
		"though it was seen to be written": {{0, 0}, {10, 0}, {10, 0}},
	} {
		now := time.Unix(1_700_000_000, 0)
		var ends [2]int64
		c := New(tieredSource{func() *lag.Reading {
			log := &lag.Log{Retention: 24 * time.Hour, Partitions: []lag.LogPartition{{Stable: ends[0], End: ends[0]}, {Stable: ends[1], End: ends[1]}}}
			return &lag.Reading{Logs: map[string]*lag.Log{"t": log}, Groups: []lag.GroupReading{{Name: "g", Commits: map[string][]lag.Commit{"t": {{}, {}}}}}}
		}, &now}, Settings{Now: func() time.Time { return now }}, nil)
		for _, ends = range looks {
			now = now.Add(interval)
			c.Collect(t.Context())
		}
		if topic := c.Snapshot().Groups[0].Topics[0]; topic.Headroom != lag.Unknown || topic.MaxAge < 5*time.Hour {
			t.Errorf("%s: a record %v old has a headroom of %v", name, topic.MaxAge, topic.Headroom)
		}
	}
}
