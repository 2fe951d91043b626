package signal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/lag"
)

const minute, hour = time.Minute, time.Hour

func watched(usual time.Duration) baseline.Habits {
	return baseline.Habits{UsualWait: usual, LongestWait: usual, Waits: 100, Watched: 2 * hour}
}

func TestCheckpointThresholdFitsTheGroup(t *testing.T) {
	for name, c := range map[string]struct {
		policy alerts.Policy
		habits baseline.Habits
		want   string
	}{
		"no history":      {alerts.Learning(), baseline.Habits{}, "10m0s 30m0s "},
		"not yet trusted": {alerts.Learning(), baseline.Habits{UsualWait: 5 * time.Second, Waits: 999, Watched: 2*hour - 1}, "10m0s 30m0s "},
		"loosens at once": {alerts.Learning(), baseline.Habits{UsualWait: hour}, "1h30m0s 2h30m0s checkpoints every 1h"},
		"prompt":          {alerts.Learning(), watched(5 * time.Second), "3m0s 5m0s checkpoints every 5s"},
		"flink":           {alerts.Learning(), watched(10*minute + 9*time.Second), "15m0s 25m0s checkpoints every 10m"},
		"few waits":       {alerts.Learning(), baseline.Habits{UsualWait: minute, LongestWait: 6 * minute, Waits: 5, Watched: 9 * hour}, "9m0s 15m0s checkpoints every 1m"},
		"not learning":    {alerts.Policy{Defaults: alerts.Defaults()}, watched(hour), "10m0s 30m0s "},
		"runs_every":      {overriding(alerts.Override{RunsEvery: new(24 * hour)}), watched(24 * hour), "25h12m0s 26h24m0s runs_every 1d"},
		"both set":        {overriding(alerts.Override{Checkpoint: alerts.Change[time.Duration]{Warn: new(minute), Page: new(2 * minute)}}), watched(hour), "1m0s 2m0s "},
		"page set":        {overriding(alerts.Override{Checkpoint: alerts.Change[time.Duration]{Page: new(20 * minute)}}), watched(hour), "20m0s 20m0s "},
		"warn set":        {overriding(alerts.Override{Checkpoint: alerts.Change[time.Duration]{Warn: new(20 * minute)}}), watched(minute), "20m0s 20m0s checkpoints every 1m"},
	} {
		s := subject(c.policy, "g")
		s.Habits = c.habits
		l := s.limits()
		if got := fmt.Sprintf("%v %v %s", l.Checkpoint.Warn, l.Checkpoint.Page, l.BasisAt(alerts.CheckpointOverdue, alerts.Page)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLagThresholdAllowsForTraffic(t *testing.T) {
	flink := subject(alerts.Learning(), "g", lag.Partition{})
	flink.Habits, flink.MaxLag = watched(10*minute), 7_000_000
	flink.Reader.Topic.Partitions[0].Samples = []lag.Sample{{First: flink.Now.Add(-hour), Last: flink.Now.Add(-hour)}, {End: 3_600_000, First: flink.Now, Last: flink.Now}}
	if got := flink.limits().Lag.Page; got < 1000*20*60 || got > 1000*30*60 {
		t.Errorf("it pages at %d", got)
	}
	flink.draining = true
	if got := flink.limits().Lag; got.Page != alerts.Off || got.Warn == alerts.Off {
		t.Errorf("while it drains: %+v", got)
	}
	exact := overriding(alerts.Override{Lag: alerts.Change[int64]{Warn: new(int64(5)), Page: new(int64(7))}})
	flink.Rules = new(exact.Rules("", "g", ""))
	if got := flink.limits().Lag; got != (alerts.Threshold[int64]{Warn: 5, Page: 7}) {
		t.Errorf("with numbers set: %+v", got)
	}
}

func TestWhoGetsTheSignalsThatNeedAHistory(t *testing.T) {
	for name, c := range map[string]struct {
		policy alerts.Policy
		want   string
	}{
		"the default":     {alerts.Learning(), "records_lost:page falling_behind:page retention_near:page rebalance_storm:warn "},
		"max_level: warn": {overriding(alerts.Override{MaxLevel: new(alerts.Warn)}), "records_lost:warn falling_behind:warn retention_near:warn rebalance_storm:warn "},
		"max_level: off":  {overriding(alerts.Override{MaxLevel: new(alerts.OK)}), ""},
		"no history":      {alerts.Policy{Defaults: alerts.Defaults()}, ""},
	} {
		var got strings.Builder
		s := subject(c.policy, "g", lag.Partition{Motion: lag.Motion{Delay: 16 * minute, Headroom: 19 * minute}})
		s.Reader.Flow.Loss, s.Seen.Membership.Recent = lag.Loss{Recent: 9, At: s.Now}, slices.Repeat([]lag.Instant{s.Now}, 5)
		s.Reader.Flow.Rewinds, s.Waiting = lag.Rewinds{Count: 3, At: s.Now}, 1
		for _, f := range Judge(s) {
			fmt.Fprintf(&got, "%s:%s ", f.Signal, f.Level)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, &got, c.want)
		}
	}
}
