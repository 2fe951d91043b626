package alerts_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

func TestBoundariesOfEverySignal(t *testing.T) {
	limits := alerts.Limits{Ceiling: alerts.Page, Thresholds: alerts.Thresholds{
		Lag:        alerts.Threshold[int64]{Warn: 10, Page: 20},
		LagSeconds: alerts.Threshold[time.Duration]{Warn: 10, Page: 20},
		Checkpoint: alerts.Threshold[time.Duration]{Warn: 10, Page: 20},
	}}
	for value, want := range map[int64]alerts.Level{9: alerts.OK, 10: alerts.Warn, 11: alerts.Warn, 19: alerts.Warn, 20: alerts.Page, 21: alerts.Page} {
		for signal, p := range map[alerts.Signal]alerts.Partition{
			alerts.Lag: {ID: 7, Lag: value}, alerts.LagSeconds: {ID: 7, Age: time.Duration(value)}, alerts.CheckpointOverdue: {ID: 7, Overdue: time.Duration(value)},
		} {
			got := limits.Judge([]alerts.Partition{{ID: 0}, p, {ID: 9}}, nil)
			if want == alerts.OK && len(got) == 0 {
				continue
			}
			if len(got) != 1 || got[0].Level != want || got[0].Signal != signal || got[0].Partition != 7 {
				t.Errorf("%s at %d: got %v, want %s on partition 7", signal, value, got, want)
			}
		}
	}
}

// The oracle grades each partition alone from a table of values, and takes the worst.
func TestAgainstGradingEachPartition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		threshold := alerts.Threshold[int64]{Warn: random.Int64N(8), Page: random.Int64N(8)}
		var grades [10]alerts.Level
		for _, step := range []struct {
			from  int64
			level alerts.Level
		}{{threshold.Warn, alerts.Warn}, {threshold.Page, alerts.Page}} {
			if step.from != alerts.Off {
				copy(grades[step.from:], slices.Repeat([]alerts.Level{step.level}, len(grades)))
			}
		}

		values, want := make([]int64, random.IntN(5)), alerts.OK
		for i := range values {
			values[i] = random.Int64N(int64(len(grades)))
			want = max(want, grades[values[i]])
		}
		if got := threshold.Judge(values...); got != want {
			t.Fatalf("%+v on %v: got %s, want %s", threshold, values, got, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for threshold, valid := range map[alerts.Threshold[int64]]bool{
		{Warn: 5, Page: 5}: true, {Warn: 5, Page: alerts.Off}: true, {Warn: alerts.Off, Page: 5}: true,
		{Warn: 6, Page: 5}: false, {Warn: -1, Page: 5}: false,
	} {
		if err := threshold.Validate(); (err == nil) != valid {
			t.Errorf("%+v: %v", threshold, err)
		}
	}
}

func TestSignalsWithoutThresholds(t *testing.T) {
	tomorrow, later := 24*time.Hour, 24*time.Hour+time.Second
	for _, c := range []struct {
		partition alerts.Partition
		expiresIn *time.Duration
		want      string
	}{
		{alerts.Partition{Lost: 1}, nil, "page: retention deleted up to 1 record of partition 0 ahead of the checkpoint"},
		{alerts.Partition{Ahead: 490}, nil, "warn: the commit on partition 0 is 490 past the end, so records will be skipped"},
		{alerts.Partition{Age: 400 * time.Hour, Headroom: new(time.Hour)}, nil, "warn: retention may delete unread records of partition 0 in 1h"},
		{alerts.Partition{Age: 400 * time.Hour, Headroom: new(-time.Hour)}, nil, "warn: retention may delete unread records of partition 0 at any moment"},
		{alerts.Partition{Age: 400 * time.Hour, Headroom: new(time.Hour + time.Second)}, nil, ""},
		{alerts.Partition{OpenTransaction: 20 * time.Minute}, nil, "warn: an open transaction has held partition 0 back for 20m"},
		{alerts.Partition{OpenTransaction: 20*time.Minute - time.Second}, nil, ""},
		{alerts.Partition{Overdue: time.Hour}, &tomorrow, "warn: the group has stopped with a backlog, and the broker may drop its commits in 1d"},
		{alerts.Partition{Overdue: time.Hour}, &later, ""},
		{alerts.Partition{Overdue: time.Minute}, &tomorrow, ""},
	} {
		var reasons []string
		for _, f := range (alerts.Policy{}).Limits(alerts.Subject{Retention: 5 * time.Hour}).Judge([]alerts.Partition{c.partition}, c.expiresIn) {
			reasons = append(reasons, f.Level.String()+": "+f.String())
		}
		if got := strings.Join(reasons, "; "); got != c.want {
			t.Errorf("%+v:\n got %q\nwant %q", c.partition, got, c.want)
		}
	}
}
