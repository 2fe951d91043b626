package wait

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

func partition(start, commit, end int64) lag.Partition {
	o := lag.Offsets{Start: start, Stable: end, End: end, Commit: commit}
	return lag.Partition{Offsets: o, Lag: o.Lag(), Window: o.Window(0, lag.ReadCommitted)}
}

func look(second int64, topicID string, partitions ...lag.Partition) *collector.Snapshot {
	return &collector.Snapshot{
		LastSuccess: time.Unix(second, 0),
		Topics:      []collector.Topic{{Name: "t", Log: &lag.Log{ID: topicID}}},
		Groups:      []collector.Group{{Group: lag.Group{Name: "g"}, Topics: []collector.GroupTopic{{Progress: lag.Progress{Topic: "t", Partitions: partitions}}}}},
	}
}

func TestDoneOnlyOnEvidence(t *testing.T) {
	type partitions = []lag.Partition
	for _, c := range []struct {
		name         string
		first, later partitions
		done         bool
	}{
		{"reached", partitions{partition(0, 1, 9)}, partitions{partition(0, 9, 50)}, true},
		{"empty with no commit", partitions{partition(7, -1, 7)}, partitions{partition(7, -1, 7)}, true},
		{"no partitions", nil, nil, false},
		{"a partition cannot be read", partitions{partition(0, 1, 9), {Lag: lag.Unknown}}, partitions{partition(0, 9, 9), {Lag: lag.Unknown}}, false},
		{"a partition goes", partitions{partition(0, 1, 9), partition(0, 1, 9)}, partitions{partition(0, 9, 9)}, false},
		{"rewound after it was reached", partitions{partition(0, 9, 9), partition(0, 1, 9)}, partitions{partition(0, 2, 9), partition(0, 9, 9)}, false},
		{"emptied by retention", partitions{partition(0, 1, 9)}, partitions{partition(9, 1, 9)}, false},
		{"emptied with no commit", partitions{partition(0, -1, 9)}, partitions{partition(9, -1, 9)}, false},
	} {
		var goal Goal
		_, _ = goal.Update(look(0, "", c.first...))
		if status, err := goal.Update(look(1, "", c.later...)); err != nil || status.Done() != c.done {
			t.Errorf("%s: got %#v, %v", c.name, status, err)
		}
	}
}

func TestATopicCreatedAnewFails(t *testing.T) {
	var goal Goal
	_, _ = goal.Update(look(0, "old", partition(0, 1, 9)))
	if _, err := goal.Update(look(1, "new", partition(0, 0, 0))); err == nil {
		t.Error("no error")
	}
}

// The slower partition reads 10 records a second and commits each 5 s, while both are written faster than that.
func TestDrainTimeIsThatOfTheSlowestPartition(t *testing.T) {
	var goal Goal
	update := func(second, worked int64) Status {
		committed := (worked + 3) / 5 * 5
		status, _ := goal.Update(look(second, "", partition(0, 10*committed, 1000+50*second), partition(0, 20*committed, 1000+50*second)))
		return status
	}
	for second := range int64(90) {
		switch status, want := update(second, second), time.Duration(97-second)*time.Second; {
		case second < 7 && status.Drain != lag.Unknown:
			t.Errorf("at %d s: %v before two checkpoints", second, status)
		case second >= 7 && (status.Drain == lag.Unknown || (status.Drain-want).Abs() > time.Second):
			t.Errorf("at %d s: %v, want %v", second, status, want)
		}
	}
	if status := update(120, 89); status.Drain != lag.Unknown {
		t.Errorf("a group that stands still: %v", status)
	}
}
