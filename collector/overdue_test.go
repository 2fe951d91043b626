package collector

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func TestQuietNight(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write(10, time.Now())
		w.commitTo(10)
		_, p := w.watch(8 * time.Hour)
		want(t, "overdue when idle", p.Overdue, 0)
		want(t, "seconds when idle", p.Age == 0, true)

		w.write(1, time.Now().AddDate(-1, 0, 0))
		_, p = w.watch(interval)
		want(t, "overdue for a record stamped last year", p.Overdue, interval)
		topic, _ := w.watch(30*time.Minute - interval)
		want(t, "never consumed", level(topic), alerts.Page)
	})
}

func TestRecordFromTheFutureStillWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		w.commitTo(0)
		w.write(1, time.Now().Add(48*time.Hour))
		_, p := w.watch(time.Hour)
		want(t, "seconds", p.Age, time.Hour)
		want(t, "marked as a lower bound", p.AgeAtLeast, true)
		want(t, "overdue", p.Overdue, time.Hour)
	})
}

func TestRestartDuringAStall(t *testing.T) {
	inWorld(t, func(w *world) {
		w.commitTo(0)
		time.Sleep(30 * time.Minute)
		w.write(5, time.Now())
		time.Sleep(90 * time.Minute)
		_, p := w.look()
		want(t, "overdue", p.Overdue, 90*time.Minute)

		w.noTimes = true
		w.restart()
		_, p = w.watch(time.Minute)
		want(t, "overdue with no commit times", p.Overdue, time.Minute)
		want(t, "a restart passes for a commit", p.LastCommit, 0)

		w.noTimes = false
		_, p = w.look()
		want(t, "overdue once they have loaded", p.Overdue, 91*time.Minute)
	})
}

func TestSlowProgressIsNotOverdue(t *testing.T) {
	inWorld(t, func(w *world) {
		w.noTimes = true
		w.write(100, time.Now().Add(-time.Hour))
		for offset := range int64(50) {
			w.commitTo(offset)
			_, p := w.watch(time.Minute)
			want(t, "overdue", p.Overdue, time.Minute)
			if offset > 0 {
				want(t, "age of the commit that was seen", time.Since(p.LastCommit.Time()), time.Minute)
			}
		}
		w.commitTo(20)
		topic, p := w.look()
		want(t, "overdue after a rewind", p.Overdue, 0)
		want(t, "forward moves", topic.Committed, 49)
	})
}

func TestBrokerClockBehindDoesNotPage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write(100, time.Now().Add(-5*time.Hour))
		w.commitTo(1)
		w.look()
		time.Sleep(interval)
		w.commit = lag.Commit{Offset: 2, Time: lag.At(time.Now().Add(-time.Hour)), Advanced: lag.At(time.Now().Add(-time.Hour))}
		_, p := w.look()
		want(t, "overdue", p.Overdue, interval)
	})
}

func TestWaitHoldsWhenRetentionDeletesEverything(t *testing.T) {
	inWorld(t, func(w *world) {
		w.commitTo(0)
		w.write(3, time.Now())
		w.watch(time.Minute)
		w.start = 3
		topic, p := w.watch(time.Minute)
		want(t, "window", p.Window, 0)
		want(t, "overdue", p.Overdue, 2*time.Minute)
		want(t, "a small loss that was seen to be records", topic.ConfirmedLost, 3)
	})
}

func TestDeletedMarkersAreNoLoss(t *testing.T) {
	for name, c := range map[string]struct {
		markers int
		noRead  bool
	}{"a small gap that cannot be read": {10, true}, "a large gap that was read": {500, false}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.noRead = c.noRead
				w.look()
				w.write(10, time.Now())
				w.markers(c.markers)
				w.commitTo(10)
				topic, _ := w.watch(3 * time.Hour)
				want(t, "verdict", level(topic), alerts.OK)

				w.start = int64(len(w.log))
				topic, _ = w.watch(time.Hour)
				want(t, "lost", topic.Lost, int64(c.markers))
				want(t, "verdict once they are deleted", level(topic), alerts.OK)

				w.write(1, time.Now())
				topic, p := w.watch(time.Minute)
				want(t, "overdue once the gap grows", p.Overdue, time.Minute)
				want(t, "confirmed loss", topic.ConfirmedLost, 0)
			})
		})
	}
}

func TestUnreadGapPastTheLimitWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		w.noRead = true
		w.markers(11)
		w.commitTo(0)
		_, p := w.watch(time.Minute)
		want(t, "overdue", p.Overdue, time.Minute)
		want(t, "seconds are known before the samples reach", p.Age, lag.Unknown)

		w.noRead = false
		_, p = w.look()
		want(t, "overdue once it proves to be markers", p.Overdue, 0)
	})
}

func TestEstimatedSecondsStayNearTheTruth(t *testing.T) {
	inWorld(t, func(w *world) {
		w.noRead = true
		w.commitTo(0)
		for range 2000 {
			w.look()
			time.Sleep(interval)
			w.write(15, time.Now())
		}
		w.commitTo(int64(len(w.log)) - 7200)
		_, p := w.look()
		want(t, "estimated", p.Estimated, true)
		want(t, "within an interval of two hours", (p.Age-2*time.Hour).Abs() <= interval, true)
		want(t, "samples kept", len(w.collector.meter.Topics["t"].Partitions[0].Samples), 32)
	})
}

func TestStandingCommitIsReadOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write(5, time.Now())
		w.commitTo(2)
		w.watch(time.Hour)
		want(t, "reads", w.reads, 1)

		w.compacted, w.log[2] = true, nil
		_, p := w.look()
		want(t, "window once compaction took the first record", p.Window, 2)
	})
}

func TestRecreatedTopicStartsAfresh(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write(5, time.Now())
		w.commitTo(0)
		w.watch(time.Hour)
		w.id, w.log = "second", nil
		w.write(9, time.Now())
		_, p := w.look()
		want(t, "seconds", p.Age, 0)
	})
}

func TestOnlyAGroupThatWasLongDeadAtFirstSightIsAbandoned(t *testing.T) {
	for deadFor, expected := range map[time.Duration]alerts.Level{24*time.Hour - time.Minute: alerts.Page, 24 * time.Hour: alerts.Warn} {
		inWorld(t, func(w *world) {
			w.members = 0
			w.commitTo(0)
			w.write(5, time.Now())
			time.Sleep(deadFor)
			for range 3 {
				topic, _ := w.look()
				want(t, "verdict", level(topic), expected)
				time.Sleep(24 * time.Hour)
			}
		})
	}
}

// The oracle knows when each record was really written and each commit moved.
func TestOverdueAgainstAnOmniscientModel(t *testing.T) {
	for seed := range uint64(40) {
		inWorld(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 5))
			w.commitTo(0)
			for range 200 {
				switch random.IntN(6) {
				case 0:
					w.write(1+random.IntN(20), time.Now())
				case 1:
					w.markers(1 + random.IntN(20))
				case 2:
					w.commitTo(random.Int64N(int64(len(w.log)) + 1))
				case 3:
					w.commitTo(int64(len(w.log)))
				case 4:
					w.restart()
				}
				time.Sleep(time.Duration(1+random.IntN(600)) * time.Second)

				var overdue, age time.Duration
				var window int64
				for _, r := range w.log[w.commit.Offset:] {
					if r != nil && window == 0 {
						window, age = int64(len(w.log))-r.Offset, time.Since(r.Time)
						overdue = min(age, time.Since(w.commit.Advanced.Time()))
					}
				}
				if _, p := w.look(); p.Window != window || p.Age != age || p.Overdue != overdue {
					t.Fatalf("seed %d: window %d, age %v, overdue %v; want %d, %v, %v", seed, p.Window, p.Age, p.Overdue, window, age, overdue)
				}
			}
		})
	}
}
