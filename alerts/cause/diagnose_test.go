package cause

import (
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

var noon = time.Date(2026, time.March, 6, 12, 0, 0, 0, time.UTC)

// atWork is the evidence about three members, each of which keeps up with one partition.
func atWork() *Evidence {
	e := &Evidence{
		Now: noon, Group: "billing", Topic: "orders", Findings: []alerts.Finding{{Signal: alerts.Lag, Level: alerts.Warn}},
		Members: 3, HadMembers: true, CommitsShown: true, Trend: alerts.Steady,
	}
	for id := range int32(3) {
		e.Partitions = append(e.Partitions, Partition{ID: id, Committed: true, FirstWaiting: 700, Waiting: 5, WriteRate: 5, Moved: noon})
	}
	return e
}

func (e *Evidence) stand(ids ...int) {
	const wait = 8 * time.Minute
	for _, id := range ids {
		p := &e.Partitions[id]
		p.Standing, p.Behind, p.Overdue, p.Moved = true, true, wait, noon.Add(-wait)
	}
}

func (e *Evidence) fallBehind(ids ...int) {
	e.Trend, e.WriteRate, e.CommitRate = alerts.FallingBehind, 15, 7.5
	for _, id := range ids {
		e.Partitions[id].Behind = true
	}
}

func TestEachCauseFromTheLeastEvidence(t *testing.T) {
	member := &Member{ClientID: "worker", Host: "/192.0.2.1", MemberID: "worker-1"}
	for name, c := range map[string]struct {
		change func(*Evidence)
		want   alerts.Cause
		says   string
	}{
		"the members went": {
			func(e *Evidence) { e.stand(0, 1, 2); e.Members, e.EmptySince = 0, noon.Add(-7*time.Minute) },
			alerts.CauseStopped, "no members since 11:53 UTC (7m).",
		},
		"the members went just now": {
			func(e *Evidence) { e.stand(0, 1, 2); e.Members, e.EmptySince = 0, noon },
			alerts.CauseStopped, "no members since 12:00 UTC.",
		},
		"it never has members": {
			func(e *Evidence) { e.stand(0, 1, 2); e.Members, e.HadMembers = 0, false },
			alerts.CauseStopped, "no checkpoint since 11:52 UTC",
		},
		"members, and no move": {func(e *Evidence) { e.stand(0, 1, 2) }, alerts.CauseNotCommitting, "look alike"},
		"the same offset is committed again": {
			func(e *Evidence) { e.stand(0, 1, 2); e.Members, e.Partitions[0].LastCommit = -1, noon },
			alerts.CauseNotCommitting, "commits still arrive",
		},
		"one partition stands": {
			func(e *Evidence) { e.stand(1); e.Server = "kafka:9092" },
			alerts.CauseStuckPartition, "--topic=orders:1 --reset-offsets --to-offset 701",
		},
		"one member's partitions stand": {
			func(e *Evidence) { e.stand(0, 1); e.Partitions[0].Owner, e.Partitions[1].Owner = member, member },
			alerts.CauseStuckMember, `member "worker-1" (client "worker" at /192.0.2.1)`,
		},
		"rebalances keep coming": {func(e *Evidence) { e.stand(0, 1, 2); e.Rebalances = 4 }, alerts.CauseRebalancing, "4 times"},
		"the commit goes back": {
			func(e *Evidence) { e.Rewind = &Rewind{Low: 640, High: 700, Times: 2} },
			alerts.CauseRewinding, "gone back twice, between offsets 640 and 700",
		},
		"one partition gets the most": {
			func(e *Evidence) { e.fallBehind(2); e.Partitions[2].WriteRate = 30 },
			alerts.CauseHotPartition, "6.0 times as fast",
		},
		"too few members":    {func(e *Evidence) { e.fallBehind(0, 1, 2); e.Members = 1 }, alerts.CauseTooSlow, "2 would keep up"},
		"too few partitions": {func(e *Evidence) { e.fallBehind(0, 1, 2) }, alerts.CauseTooSlow, "the limit is its 3 partitions"},
		"the backlog shrinks": {
			func(e *Evidence) { e.Trend, e.Drain, e.Headroom = alerts.CatchingUp, new(time.Hour), new(5*time.Hour) },
			alerts.CauseCatchingUp, "drained in 1h; retention leaves 5h",
		},
		"a transaction is open": {func(e *Evidence) { e.Partitions[0].HeldBack = time.Hour }, alerts.CauseOpenTransaction, "for 1h"},
		"no commit ever":        {func(e *Evidence) { e.Partitions = []Partition{{}} }, alerts.CauseNeverCommitted, "max_level: off"},
		"one record behind":     {func(e *Evidence) { e.RestsOnLastRead = true }, alerts.CauseCommitsLastRead, "the last offset read"},
		"state is restored":     {func(e *Evidence) { e.LeftToRestore, e.Restoring = 9000, true }, alerts.CauseRestoring, "9,000 records"},
		"a task failed":         {func(e *Evidence) { e.Connector = &Connector{Tasks: 2, Failed: 1} }, alerts.CauseTaskFailed, "2 tasks, of which 1 failed"},
		"a task is paused":      {func(e *Evidence) { e.Connector = &Connector{Tasks: 2, Paused: 2} }, alerts.CauseTaskPaused, "2 paused"},
	} {
		e := atWork()
		c.change(e)
		d := Diagnose(e)
		if text := d.Evidence + " " + d.NextStep + " " + d.Command; d.Cause != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %s, want %s with %q in: %s", name, d.Cause, c.want, c.says, text)
		}
	}
}

func TestThinEvidenceNamesNoCause(t *testing.T) {
	for name, change := range map[string]func(*Evidence){
		"a level backlog":                       func(*Evidence) {},
		"nothing was measured":                  func(e *Evidence) { e.Partitions = nil },
		"all stand, and members are unknown":    func(e *Evidence) { e.stand(0, 1, 2); e.Members = -1 },
		"rebalances that hold nothing up":       func(e *Evidence) { e.Rebalances = 9 },
		"it falls behind at unknown rates":      func(e *Evidence) { e.Trend = alerts.FallingBehind },
		"a transaction on some other partition": func(e *Evidence) { e.Partitions[2].HeldBack = time.Hour },
	} {
		e := atWork()
		change(e)
		if d := Diagnose(e); d.Cause != alerts.CauseUnknown {
			t.Errorf("%s: got %s: %s", name, d.Cause, d.Evidence)
		}
	}
}
