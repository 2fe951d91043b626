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

// waiting is what is usual for a group with the given checkpoints and thresholds.
func waiting(usual, warn, page time.Duration) baseline.Usual {
	return baseline.Usual{Habit: baseline.Habit{Kind: baseline.Checkpoints, Wait: usual, Warn: warn, Page: page}}
}

func TestNumbersThatTheUserSetStayExact(t *testing.T) {
	hourly, prompt := waiting(hour, 110*minute, 140*minute), waiting(minute, 3*minute, 5*minute)
	checkpoint := func(warn, page *time.Duration) alerts.Policy {
		return overriding(alerts.Override{Checkpoint: alerts.Change[time.Duration]{Warn: warn, Page: page}})
	}
	for name, c := range map[string]struct {
		policy alerts.Policy
		usual  baseline.Usual
		want   string
	}{
		"auto":         {alerts.Learning(), hourly, "1h50m0s 2h20m0s checkpoints every 1h"},
		"not learning": {alerts.Policy{Defaults: alerts.Defaults()}, hourly, "10m0s 30m0s "},
		"both set":     {checkpoint(new(minute), new(2*minute)), hourly, "1m0s 2m0s "},
		"page set":     {checkpoint(nil, new(20*minute)), hourly, "20m0s 20m0s "},
		"warn set":     {checkpoint(new(20*minute), nil), prompt, "20m0s 20m0s checkpoints every 1m"},
	} {
		s := subject(c.policy, "g")
		s.Usual = c.usual
		Judge(s)
		l := &s.Limits
		if got := fmt.Sprintf("%v %v %s", l.Checkpoint.Warn, l.Checkpoint.Page, l.BasisAt(alerts.CheckpointOverdue, alerts.Page)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLagThresholdAllowsForTraffic(t *testing.T) {
	flink := subject(alerts.Learning(), "g", lag.Partition{})
	flink.Usual, flink.MaxLag = waiting(10*minute, 20*minute, 25*minute), 7_000_000
	flink.Reader.Topic.Partitions[0].Samples = []lag.Sample{{First: flink.Now.Add(-hour), Last: flink.Now.Add(-hour)}, {End: 3_600_000, First: flink.Now, Last: flink.Now}}
	if got := flink.fit().Lag; got.Warn < 1000*30*60 || got.Warn > 1000*33*60 || got.Page != alerts.Off {
		t.Errorf("got %+v, want a warning at half an hour's records, and no page", got)
	}
	exact := overriding(alerts.Override{Lag: alerts.Change[int64]{Warn: new(int64(5)), Page: new(int64(7))}})
	flink.Rules = new(exact.Rules("", "g", ""))
	if got := flink.fit().Lag; got != (alerts.Threshold[int64]{Warn: 5, Page: 7}) {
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
