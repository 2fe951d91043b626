package cause

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

var noon = lag.At(time.Date(2026, time.March, 6, 12, 0, 0, 0, time.UTC))

// scene is what Diagnose is given.
type scene struct {
	signal.Subject
	brokers []lag.Broker
}

// atWork has three members, each of which keeps up with one partition.
func atWork() *scene {
	e := &scene{Subject: signal.Subject{Trend: alerts.Steady, Drain: lag.Unknown, StallAfter: time.Minute, LateAfter: time.Minute, Measurement: &lag.Measurement{
		Now: noon, Group: &lag.GroupReading{Name: "billing", Type: "classic", Members: 3}, Seen: &lag.GroupMemory{Membership: lag.Membership{HadMembers: true}},
		Reader:   &lag.Reader{Topic: &lag.TopicMemory{Partitions: make([]lag.LogHistory, 3)}, Flow: lag.Flow{Cycle: time.Second}},
		Progress: lag.Progress{Topic: "orders", Headroom: lag.Unknown},
	}}}
	for id := range 3 {
		e.Partitions = append(e.Partitions, lag.Partition{Offsets: lag.Offsets{Commit: 700}, Window: 5, Motion: lag.Motion{ID: int32(id), FirstWaiting: 700, Moved: noon}})
		e.write(id, 5)
	}
	return e
}

func (e *scene) write(id int, perSecond int64) {
	e.Reader.Topic.Partitions[id].Samples = []lag.Sample{{First: noon.Add(-time.Hour), Last: noon.Add(-time.Hour)}, {End: 3600 * perSecond, First: noon, Last: noon}}
}

func (e *scene) rebalance(times int) {
	e.Seen.Membership.Recent = slices.Repeat([]lag.Instant{noon}, times)
}

func (e *scene) holdBack(id int) {
	e.Partitions[id].Window, e.Partitions[id].OpenTransaction = 0, time.Hour
}

func (e *scene) diagnose() alerts.Diagnosis {
	return Diagnose(&e.Subject, []alerts.Finding{{Signal: alerts.Lag, Level: alerts.Warn}}, e.brokers)
}

func (e *scene) stand(ids ...int) {
	const wait = 8 * time.Minute
	for _, id := range ids {
		p := &e.Partitions[id]
		p.Delay, p.Overdue, p.Moved = wait, wait, noon.Add(-wait)
	}
}

func (e *scene) fallBehind(ids ...int) {
	e.Trend, e.WriteRate, e.CommitRate = alerts.FallingBehind, 15, 7.5
	for _, id := range ids {
		e.Partitions[id].Delay, e.Partitions[id].CommitRate = time.Hour, 2.5
	}
	e.Reader.Topic.Total.Samples = []lag.Sample{{First: noon.Add(-time.Hour), Last: noon.Add(-time.Hour)}, {End: 3600 * 15, First: noon, Last: noon}}
}

func TestEachCauseFromTheLeastEvidence(t *testing.T) {
	member := &lag.Owner{ClientID: "worker", Host: "/192.0.2.1", MemberID: "worker-1"}
	for name, c := range map[string]struct {
		change func(*scene)
		want   alerts.Cause
		says   string
	}{
		"the members went": {
			func(e *scene) {
				e.stand(0, 1, 2)
				e.Group.Members, e.Seen.Membership.EmptySince = 0, noon.Add(-7*time.Minute)
			},
			alerts.CauseStopped, "no members since 11:53 UTC (7m).",
		},
		"the members went just now": {
			func(e *scene) { e.stand(0, 1, 2); e.Group.Members, e.Seen.Membership.EmptySince = 0, noon },
			alerts.CauseStopped, "no members since 12:00 UTC.",
		},
		"it never has members": {
			func(e *scene) { e.stand(0, 1, 2); e.Group.Members, e.Seen.Membership.HadMembers = 0, false },
			alerts.CauseStopped, "no checkpoint since 11:52 UTC",
		},
		"members, and no move": {func(e *scene) { e.stand(0, 1, 2) }, alerts.CauseNotCommitting, "has hung, or its commits are failing"},
		"the same offset is committed again": {
			func(e *scene) { e.stand(0, 1, 2); e.Group.Members, e.Partitions[0].LastCommit = -1, noon },
			alerts.CauseNotCommitting, "commits still arrive",
		},
		"one partition stands": {
			func(e *scene) { e.stand(1); e.brokers = []lag.Broker{{Address: "kafka:9092"}} },
			alerts.CauseStuckPartition, "--topic=orders:1 --reset-offsets --to-offset 701",
		},
		"one partition stands, and the others commit during the only look": {
			func(e *scene) {
				e.stand(1)
				for _, id := range []int{0, 2} {
					e.Partitions[id].Moved, e.Partitions[id].LastCommit = 0, noon
				}
			},
			alerts.CauseStuckPartition, "1 of 3 partitions",
		},
		"one member's partitions stand": {
			func(e *scene) { e.stand(0, 1); e.Partitions[0].Owner, e.Partitions[1].Owner = member, member },
			alerts.CauseStuckMember, `member "worker-1" (client "worker" at /192.0.2.1)`,
		},
		"rebalances keep coming": {func(e *scene) { e.stand(0, 1, 2); e.rebalance(4) }, alerts.CauseRebalancing, "4 times"},
		"the commit goes back": {
			func(e *scene) { e.Reader.Flow.Rewinds = lag.Rewinds{Low: 640, High: 700, Count: 2, At: noon} },
			alerts.CauseRewinding, "gone back twice, between offsets 640 and 700",
		},
		"one partition gets the most": {
			func(e *scene) { e.fallBehind(2); e.write(2, 30); e.Partitions[2].CommitRate = 10 },
			alerts.CauseHotPartition, "6.0 times as fast",
		},
		"too few members":    {func(e *scene) { e.fallBehind(0, 1, 2); e.Group.Members = 1 }, alerts.CauseTooSlow, "3 would keep up"},
		"too few partitions": {func(e *scene) { e.fallBehind(0, 1, 2) }, alerts.CauseTooSlow, "the limit is its 3 partitions"},
		"the backlog shrinks": {
			func(e *scene) { e.Trend, e.Drain, e.Headroom = alerts.CatchingUp, time.Hour, 5*time.Hour },
			alerts.CauseCatchingUp, "drained in 1h; retention leaves 5h",
		},
		"a transaction is open": {func(e *scene) { e.holdBack(0) }, alerts.CauseOpenTransaction, "for 1h"},
		"no commit ever":        {func(e *scene) { e.Partitions = []lag.Partition{{Offsets: lag.Offsets{Commit: lag.NoCommit}}} }, alerts.CauseNeverCommitted, "max_level: off"},
		"one record behind":     {func(e *scene) { e.RestsOnLastRead = true }, alerts.CauseCommitsLastRead, "the last offset read"},
		"state is restored":     {func(e *scene) { e.Group.LeftToRestore, e.Seen.Restore.FellAt = new(int64(9000)), noon }, alerts.CauseRestoring, "9,000 records"},
		"a task failed":         {func(e *scene) { e.Group.Connector = &lag.Connector{Tasks: 2, Failed: 1} }, alerts.CauseTaskFailed, "2 tasks, of which 1 failed"},
		"a task is paused":      {func(e *scene) { e.Group.Connector = &lag.Connector{Tasks: 2, Paused: 2} }, alerts.CauseTaskPaused, "2 paused"},
	} {
		e := atWork()
		c.change(e)
		d := e.diagnose()
		if text := d.Evidence + " " + d.NextStep + " " + d.Command; d.Cause != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %s, want %s with %q in: %s", name, d.Cause, c.want, c.says, text)
		}
	}
}

func TestThinEvidenceNamesNoCause(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"a level backlog":                       func(*scene) {},
		"nothing was measured":                  func(e *scene) { e.Partitions = nil },
		"all stand, and members are unknown":    func(e *scene) { e.stand(0, 1, 2); e.Group.Members = -1 },
		"rebalances that hold nothing up":       func(e *scene) { e.rebalance(9) },
		"it falls behind at unknown rates":      func(e *scene) { e.Trend = alerts.FallingBehind },
		"a transaction on some other partition": func(e *scene) { e.holdBack(2) },
	} {
		e := atWork()
		change(e)
		if d := e.diagnose(); d.Cause != alerts.CauseUnknown {
			t.Errorf("%s: got %s: %s", name, d.Cause, d.Evidence)
		}
	}
}
