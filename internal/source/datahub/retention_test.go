package datahub_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/datahub/datahubtest"
)

// stageDeleted has 900 events, slack at 100 and tags at 700.
func stageDeleted(t *testing.T, start int, busy bool) *datahubtest.Server {
	s := datahubtest.Start(t)
	s.CreateTopic(events, events, 1)
	s.Publish(events, 0, 900, published)
	s.Save(slack, datahubtest.OffsetID(events, 100), saved)
	s.Save(tags, datahubtest.OffsetID(events, 700), saved)
	s.DeleteBelow(events, 0, start, busy)
	return s
}

func TestJumpOfAPollIsLoss(t *testing.T) {
	for start, wantLost := range map[int][2]int64{100: {0, 0}, 101: {1, 0}, 500: {400, 0}, 899: {799, 199}, 900: {800, 200}} {
		s := stageDeleted(t, start, true)
		c := watch(t, s, datahub.Options{RecordTimes: true, Pipelines: []string{slack, tags}})
		for cycle := range 2 {
			for i, g := range c.Collect(t.Context()).Groups {
				topic := g.Topics[0]
				pages := slices.ContainsFunc(topic.Findings, func(f alerts.Finding) bool { return f.Signal == alerts.RecordsLost && f.Level == alerts.Page })
				if p := topic.Partitions[0]; p.Lost() != wantLost[i] || pages != (wantLost[i] > 0) || (start < 900 && p.Age < time.Hour) {
					t.Errorf("start %d, cycle %d: %s is %+v with %v, want %d lost and the age of an old event", start, cycle, g.Name, p, topic.Findings, wantLost[i])
				}
			}
		}
		if n := polls(s, "1"); n > 22 {
			t.Errorf("start %d: %d polls, want at most a bisection for each pipeline", start, n)
		}
	}
}

func TestEmptyPollIsNotRepeatedInEachCycle(t *testing.T) {
	s := stageDeleted(t, 500, false)
	c := watch(t, s, datahub.Options{RecordTimes: true, Groups: func(name string) bool { return name == slack }})
	for range 5 {
		if p := c.Collect(t.Context()).Groups[0].Topics[0].Partitions[0]; p.Window != 800 || !p.Estimated {
			t.Errorf("got %+v, want 800 waiting and no exact age", p)
		}
	}
	if n := polls(s, "1"); n != 1 {
		t.Errorf("%d polls in five cycles, want 1", n)
	}
}
