package causes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/lag"
)

func atEachSight(t *testing.T, story func(*testing.T, sight)) {
	for _, s := range []sight{{true, true}, {true, false}, {false, true}, {false, false}} {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) { story(t, s) })
	}
}

// stoppedWithBacklog has two partitions, each with a commit of 6,000 and 20,000 records waiting.
func stoppedWithBacklog(t *testing.T, sight sight) *script {
	s := newScript(t, 2, 1, 10, 200)
	s.sight = sight
	s.run(10 * time.Minute)
	s.setMembers(0)
	s.each(func(p *scriptedPartition) { p.writeRate, p.end = 0, 26_000 })
	s.run(40 * time.Minute)
	return s
}

func TestResetToLatestWarnsForAnHour(t *testing.T) {
	atEachSight(t, func(t *testing.T, sight sight) {
		s := stoppedWithBacklog(t, sight)
		s.resetToLatest()
		s.run(look)
		s.wantSkipped(alerts.Warn, 40_000, 40_000)
		s.says(alerts.CauseSkippedRecords, `40,000 records skipped.* 0 was at 6000 and 1 was at 6000.*offsets.csv\?group=billing&topic=orders`, "--from-file offsets.csv")
		if s.verdict.CommitRate > 20 {
			t.Errorf("the jump counts as reading, at %v/s", s.verdict.CommitRate)
		}

		s.setMembers(1)
		s.partitions[0].start = 16_000
		s.run(59 * time.Minute)
		s.wantSkipped(alerts.Warn, 40_000, 30_000)
		s.run(time.Minute)
		s.wantSkipped(alerts.OK, 0, 0)
		if s.verdict.Reset == nil {
			t.Error("the offsets from before went with the warning")
		}
	})
}

func TestResetOfAPagingGroupStaysAnIncident(t *testing.T) {
	s := stoppedWithBacklog(t, sight{true, true})
	s.resetToLatest()
	s.run(20 * time.Minute)
	if all := s.snapshot.Incidents; len(all) != 1 || all[0].State != incident.Open || !strings.Contains(all[0].Evidence, "0 was at 6000") {
		t.Errorf("want one open incident with the offsets from before, got %+v", all)
	}

	s.each(func(p *scriptedPartition) { p.writeRate = 10 })
	s.run(15 * time.Minute)
	s.says(alerts.CauseSkippedRecords, "The group has no members", "--from-file")
	s.each(func(p *scriptedPartition) { p.pace = 0 })
	s.setMembers(1)
	s.run(time.Minute)
	s.says(alerts.CauseNotCommitting, "were reset at 09:50 UTC. Before, partition 0 was at 6000", "")
}

func TestShortReplayIsNamedAndRaisesNothing(t *testing.T) {
	s := newScript(t, 1, 1, 10, 20)
	s.run(time.Hour)
	s.partitions[0].reset(s.partitions[0].position - 2000)
	s.run(time.Minute)
	s.says(alerts.CauseReplaying, "will be processed again", "--from-file")
	if s.run(5 * time.Minute); len(s.raised) > 0 || s.verdict.Diagnosis.Cause != "" {
		t.Errorf("it raised %v, and ends as %+v", s.raised, s.verdict.Diagnosis)
	}
}

func TestASecondResetKeepsTheFirstOffsetsAndGoingBackUndoesBoth(t *testing.T) {
	s := stoppedWithBacklog(t, sight{true, true})
	s.partitions[0].reset(7000)
	s.run(time.Minute)
	s.resetToLatest()
	s.run(look)
	want := []lag.Move{{Partition: 0, From: 6000, To: 26_000, Skipped: 20_000}, {Partition: 1, From: 6000, To: 26_000, Skipped: 20_000}}
	if got := s.verdict.Reset.Moves; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	s.partitions[0].reset(6000)
	s.partitions[1].reset(25_000)
	s.run(look)
	s.wantSkipped(alerts.Warn, 19_000, 19_000)
	s.partitions[1].reset(6000)
	if s.run(look); s.verdict.Reset != nil {
		t.Errorf("it was undone, and %+v remains", s.verdict.Reset)
	}
}

func TestJumpOfAConsumerAtItsLimitIsAResetEvenWithNoStopSeen(t *testing.T) {
	for _, members := range []int{0, 1} {
		s := newScript(t, 1, members, 20, 10)
		s.run(time.Hour)
		s.partitions[0].pace = 0
		s.resetToLatest()
		s.run(look)
		s.wantSkipped(alerts.Warn, 36_000, 36_000)
	}
}

func TestAutoOffsetResetPages(t *testing.T) {
	for reads, level := range map[bool]alerts.Level{false: alerts.Page, true: alerts.OK} {
		s := newScript(t, 1, 1, 0, 1000)
		s.setMembers(0)
		s.partitions[0] = scriptedPartition{start: 60, commit: 20, end: 1000, position: 1000, pace: 1000}
		s.run(40 * time.Minute)
		s.says(alerts.CauseStopped, "would also skip all that is left", "--topic=orders:0 --reset-offsets --to-offset 60 ")

		if s.setMembers(1); reads {
			s.partitions[0].position = 60
		}
		if s.run(look); reads {
			s.wantSkipped(level, 0, 0)
			continue
		}
		s.wantSkipped(level, 980, 940)
		s.says(alerts.CauseSkippedRecords, "auto.offset.reset=latest.*980 records skipped, of which 940 can still be read", "--from-file")
	}
}

func TestReplayInTurn(t *testing.T) {
	s := newScript(t, 2, 1, 10, 200)
	s.run(2 * time.Hour)
	s.setMembers(0)
	s.run(look)
	s.each(func(p *scriptedPartition) { p.reset(p.position - 24_500); p.writeRate = 0 })
	s.run(look)
	s.setMembers(1)
	s.partitions[0].pace, s.partitions[1].pace = 10, 0
	s.run(35 * time.Minute)
	s.says(alerts.CauseReplaying, "49,000 records will be processed again: 28,000 to go, and at 10/s that takes 46m", "--from-file")

	s.run(20 * time.Minute) // the first is done, and the second has not begun
	s.partitions[0].writeRate = 1
	s.run(5 * time.Minute)
	s.says(alerts.CauseStuckPartition, "partition 1 has waited at offset 47500", "--to-offset 47501")
}

func TestWhatOnlyLooksLikeAReset(t *testing.T) {
	rounds := func(s *script, round func(*script)) {
		for i := range 6 {
			s.each(func(p *scriptedPartition) { p.writeRate *= float64(1 + 20*(i%2)) })
			round(s)
		}
	}
	for name, story := range map[string]func(*script){
		"a job that commits once, as it leaves": func(s *script) {
			s.setMembers(0)
			rounds(s, func(s *script) {
				s.run(time.Hour)
				s.holdsBack = true
				s.setMembers(1)
				s.run(2 * time.Minute)
				s.holdsBack = false
				s.work()
				s.setMembers(0)
			})
		},
		"a job that comes and goes between two looks": func(s *script) {
			s.setMembers(0)
			rounds(s, func(s *script) {
				s.run(time.Hour)
				s.setMembers(1)
				s.work()
				s.setMembers(0)
			})
		},
		"a consumer that seeks to the end at each start": func(s *script) {
			rounds(s, func(s *script) {
				s.run(10 * time.Minute)
				s.setMembers(0)
				s.run(time.Hour)
				s.setMembers(1)
				s.resetToLatest()
			})
		},
		"Flink, whose checkpoints fail for a while": func(s *script) {
			s.members, s.memberless = 0, true
			rounds(s, func(s *script) {
				s.run(10 * time.Minute)
				s.holdsBack = true
				s.run(time.Hour)
				s.holdsBack = false
			})
		},
		"a crawling consumer that recovers at once": func(s *script) {
			s.run(time.Hour)
			s.each(func(p *scriptedPartition) { p.pace = 0.1 })
			s.run(time.Hour)
			s.each(func(p *scriptedPartition) { p.pace = 1e9 })
		},
		"a last commit that shows only after its member has gone": func(s *script) {
			s.run(time.Hour)
			s.setMembers(0)
			s.run(look)
			s.each(func(p *scriptedPartition) { p.commit += 10 })
		},
		"a small first commit, and then the whole backlog": func(s *script) {
			s.each(func(p *scriptedPartition) { p.end, p.pace = 100_000, 1 })
			s.run(2 * look)
			s.each(func(p *scriptedPartition) { p.pace = 1e9 })
		},
		"an operator who steps over one record": func(s *script) {
			s.run(time.Hour)
			s.setMembers(0)
			s.run(time.Hour)
			s.partitions[0].reset(s.partitions[0].position + 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			atEachSight(t, func(t *testing.T, sight sight) {
				s := newScript(t, 2, 1, 1, 1e9)
				s.sight = sight
				story(s)
				if s.run(time.Minute); s.raised[alerts.OffsetsReset] || s.verdict.Reset != nil {
					t.Errorf("it was taken for a reset: %+v", s.verdict.Reset)
				}
			})
		})
	}
}

func TestMovesThatKeepComingFromOutsideAreTheGroupsWay(t *testing.T) {
	s := stoppedWithBacklog(t, sight{true, true})
	s.each(func(p *scriptedPartition) { p.writeRate = 10 })
	for range 10 {
		s.resetToLatest()
		s.run(time.Minute)
	}
	s.wantSkipped(alerts.OK, 0, 0)
}

func TestALastCommitThatShowsLongAfterItsMemberLeftIsNoReset(t *testing.T) {
	s := newScript(t, 3, 1, 2, 100)
	s.run(10 * time.Minute)
	s.setMembers(0)
	s.run(5 * time.Minute)
	s.each(func(p *scriptedPartition) { p.commit += 2 })
	s.run(time.Minute)
	s.wantSkipped(alerts.OK, 0, 0)
}
