package causes

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// healthy has kept up with 10 records a second on each partition for three hours, to offset 108,000.
func healthy(t *testing.T, partitions, members int) *script {
	s := newScript(t, partitions, members, 10, 30)
	s.run(3 * time.Hour)
	return s
}

func TestSkipIsOfferedOnlyForOneBadRecord(t *testing.T) {
	const skip = "--topic=orders:1 --reset-offsets --to-offset 108001 "
	stuck := func(partitions, members int) *script {
		s := healthy(t, partitions, members)
		s.partitions[1].pace = 0
		s.run(15 * time.Minute)
		return s
	}

	s := stuck(3, 1)
	s.says(alerts.CauseStuckPartition, "1 of 3 partitions stands.*first stop every member", skip)
	s.setMembers(0)
	for range 40 {
		s.run(time.Minute)
		s.says(alerts.CauseStuckPartition, "1 of 3 partitions stood.*keep the group stopped", skip)
	}

	stuck(3, 0).says(alerts.CauseStuckPartition, "offset 108000", "") // Flink would not heed the commit

	s = stuck(3, 3)
	s.says(alerts.CauseStuckPartition, "may simply hang", "")
	s.setMembers(2)
	s.run(time.Minute)
	s.says(alerts.CauseStuckPartition, "offset 108000", skip)

	s = stuck(3, 1)
	s.partitions[1].start = 108_040
	s.run(time.Minute)
	s.says(alerts.CauseStuckPartition, "oldest record", "--topic=orders:1 --reset-offsets --to-offset 108040 ")

	s = healthy(t, 3, 1)
	s.partitions[1].pace, s.partitions[2].pace = 0, 0
	s.run(15 * time.Minute)
	s.says(alerts.CauseStuckPartition, "2 of 3 partitions stand", "")

	s = healthy(t, 2, 1) // it takes a backlog one partition at a time
	s.each(func(p *scriptedPartition) { p.end += 100_000 })
	s.partitions[1].pace = 0
	s.run(15 * time.Minute)
	s.says(alerts.CauseStuckPartition, "offset 108000", "")
}

func TestCrashLoop(t *testing.T) {
	for _, backOff := range []time.Duration{look, 4 * time.Minute} {
		s := healthy(t, 3, 1)
		s.partitions[1].pace = 0
		s.each(func(p *scriptedPartition) { p.pace *= 10 })
		for round := range 30 {
			s.setMembers(0)
			s.run(backOff)
			if round > 25 {
				s.says(alerts.CauseCrashLoop, "offset 108000 of partition 1", "--topic=orders:1 --reset-offsets --to-offset 108001 ")
			}
			s.setMembers(1)
			s.run(look)
		}
		s.says(alerts.CauseCrashLoop, "offset 108000 of partition 1", "--to-offset 108001 ")
	}
}

func TestWhoIsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		members int
		change  func([]scriptedPartition)
		cause   alerts.Cause
		words   string
	}{
		"two hot keys": {6, func(p []scriptedPartition) { p[1].writeRate, p[4].writeRate = 120, 120 }, alerts.CauseHotPartition, "partitions 1 and 4.*will not help"},
		"a hot key that drags down its member": {
			3, func(p []scriptedPartition) { p[1].writeRate, p[4].pace = 120, 3 }, alerts.CauseHotPartition, "on partition 1,",
		},
		"one partition creeps": {
			2, func(p []scriptedPartition) {
				p[0].writeRate, p[0].pace, p[1].writeRate, p[1].pace = 1, 1.0/60, 5000, 9000
			}, alerts.CauseSlowPartition, `partition 0, written at 1/s and read at 1/min`,
		},
		"one member at a third":               {3, func(p []scriptedPartition) { p[1].pace, p[4].pace = 3.3, 3.3 }, alerts.CauseSlowMember, `"worker-1".*partitions 1 and 4`},
		"one member with one partition":       {6, func(p []scriptedPartition) { p[2].pace = 3.3 }, alerts.CauseSlowMember, `"worker-2"`},
		"one member with more than its share": {5, func(p []scriptedPartition) { p[0].pace, p[5].pace = 5.2, 5.2 }, alerts.CauseTooSlow, "late"},
		"all of them": {
			2, func(p []scriptedPartition) {
				for i := range p {
					p[i].pace = 5
				}
			}, alerts.CauseTooSlow, `the group is \d+m.* late`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := healthy(t, 6, c.members)
			c.change(s.partitions)
			s.run(45 * time.Minute)
			for range 8 {
				s.run(look)
				if s.says(c.cause, c.words, ""); !s.verdict.Diagnosis.Since.IsZero() {
					t.Error("work that moves is said to have waited since", s.verdict.Diagnosis.Since)
				}
			}
		})
	}
}

func TestJobWhoseRunsFallShortIsNotCatchingUp(t *testing.T) {
	s := newScript(t, 2, 1, 10, 100)
	for round := range 40 {
		if round == 25 {
			s.each(func(p *scriptedPartition) { p.pace = 20 })
		}
		s.setMembers(0)
		s.run(15 * time.Minute)
		s.setMembers(1)
		s.run(5 * time.Minute)
	}
	s.says(alerts.CauseTooSlow, "Each run leaves more behind", "")
}

func TestMembersThatDidNotHelpAreNotAdvisedAgain(t *testing.T) {
	s := healthy(t, 12, 2)
	s.each(func(p *scriptedPartition) { p.pace = 5 })
	s.run(45 * time.Minute)
	s.says(alerts.CauseTooSlow, "Add members", "")
	s.setMembers(4)
	s.run(45 * time.Minute)
	s.says(alerts.CauseTooSlow, "adding members has brought next to nothing", "")
}

func TestAdviceFollowsTheEndOfAFlood(t *testing.T) {
	s := healthy(t, 6, 1)
	s.each(func(p *scriptedPartition) { p.writeRate = 100 })
	s.run(40 * time.Minute)
	s.says(alerts.CauseTrafficSurge, "add consumers", "")
	s.each(func(p *scriptedPartition) { p.writeRate = 10 })
	for range 20 {
		s.run(look)
		s.says(alerts.CauseCatchingUp, "Let it run", "")
	}
}
