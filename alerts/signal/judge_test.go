package signal

import (
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func TestBoundariesOfEverySignal(t *testing.T) {
	policy := alerts.Policy{Defaults: alerts.Thresholds{
		Lag:        alerts.Threshold[int64]{Warn: 10, Page: 20},
		LagSeconds: alerts.Threshold[time.Duration]{Warn: 10, Page: 20},
		Checkpoint: alerts.Threshold[time.Duration]{Warn: 10, Page: 20},
	}}
	for value, want := range map[int64]alerts.Level{9: alerts.OK, 10: alerts.Warn, 11: alerts.Warn, 19: alerts.Warn, 20: alerts.Page, 21: alerts.Page} {
		for signal, p := range map[alerts.Signal]lag.Partition{
			alerts.Lag: {Lag: value}, alerts.LagSeconds: {Age: time.Duration(value)}, alerts.CheckpointOverdue: {Overdue: time.Duration(value)},
		} {
			got := Judge(subject(policy, "g", lag.Partition{}, p, lag.Partition{}))
			if want == alerts.OK && len(got) == 0 {
				continue
			}
			if len(got) != 1 || got[0].Level != want || got[0].Signal != signal || got[0].Partition != 1 {
				t.Errorf("%s at %d: got %v, want %s on partition 1", signal, value, got, want)
			}
		}
	}
}

func TestSignalsWithoutThresholds(t *testing.T) {
	tomorrow, later := 24*time.Hour, 24*time.Hour+time.Second
	for _, c := range []struct {
		partition lag.Partition
		expiresIn *time.Duration
		want      string
	}{
		{lag.Partition{Motion: lag.Motion{ConfirmedLost: 1}}, nil, "page: retention deleted up to 1 record of partition 0 ahead of the checkpoint"},
		{lag.Partition{Offsets: lag.Offsets{Commit: 490}}, nil, "warn: the commit on partition 0 is 490 past the end, so records will be skipped"},
		{lag.Partition{Age: 400 * time.Hour, Motion: lag.Motion{Headroom: time.Hour}}, nil, "warn: retention may delete unread records of partition 0 in 1h"},
		{lag.Partition{Age: 400 * time.Hour, Motion: lag.Motion{Headroom: -time.Hour}}, nil, "warn: retention may delete unread records of partition 0 at any moment"},
		{lag.Partition{Age: 400 * time.Hour, Motion: lag.Motion{Headroom: time.Hour + time.Second}}, nil, ""},
		{lag.Partition{Motion: lag.Motion{OpenTransaction: 20 * time.Minute}}, nil, "warn: an open transaction has held partition 0 back for 20m"},
		{lag.Partition{Motion: lag.Motion{OpenTransaction: 20*time.Minute - time.Second}}, nil, ""},
		{lag.Partition{Overdue: time.Hour}, &tomorrow, "warn: the group has stopped with a backlog, and the broker may drop its commits in 1d"},
		{lag.Partition{Overdue: time.Hour}, &later, ""},
		{lag.Partition{Overdue: time.Minute}, &tomorrow, ""},
	} {
		var reasons []string
		s := subject(alerts.Policy{}, "g", c.partition)
		if s.Retention = 5 * time.Hour; c.expiresIn != nil {
			s.Group.OffsetsExpire = s.Now.Add(*c.expiresIn).Time()
		}
		for _, f := range Judge(s) {
			reasons = append(reasons, f.Level.String()+": "+f.String())
		}
		if got := strings.Join(reasons, "; "); got != c.want {
			t.Errorf("%+v:\n got %q\nwant %q", c.partition, got, c.want)
		}
	}
}
