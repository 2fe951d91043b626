//go:build !race

package incident_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
)

var errDown = errors.New("down")

// paging returns a world whose one group has crashed and pages.
func paging(t *testing.T) *world {
	w := newWorld(t, "g").learn()
	w.groups["g"].crash()
	w.run(40 * minute).wantPages("g checkpoint_overdue")
	return w
}

func TestANumberThatTheUserSetsIsExact(t *testing.T) {
	// Each letter is a minute: w reaches the warning, p the page, a dot neither, and at a question mark Kafka is unreachable.
	for _, c := range []struct {
		name, minutes, want string
		wait                time.Duration
	}{
		{"too short", "ww.ww.ww", "", 2 * minute},
		{"at once", ".w.", "warn 1-2", 0},
		{"fires and ends", "www....", "warn 2-5", 2 * minute},
		{"a short recovery is no end", "www..w....", "warn 2-8", 2 * minute},
		{"a long wait settles in five minutes", "wwwwwwww.......", "warn 7-13", 7 * minute},
		{"a page takes the place of its warning", "wwwppp....", "warn 2-5, page 5-8", 2 * minute},
		{"and gives it back", "pppwwww", "page 2-5, warn 5-6 open", 2 * minute},
		{"blindness ends nothing", "www??????????w", "warn 2-13 open", 2 * minute},
		{"and starts nothing", "w??????????.", "", 2 * minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, log := newWorld(t, "g"), incident.Log{}
			w.settings.Interval = minute
			w.configure(func(p *alerts.Policy) {
				*p = alerts.Policy{For: &c.wait, Defaults: alerts.Thresholds{Lag: alerts.Threshold[int64]{Warn: 10, Page: 20}}}
			})
			began := w.now
			for _, letter := range c.minutes {
				w.down = map[rune]error{'?': errDown}[letter]
				w.topics["orders"].ends[0] += 100
				w.groups["g"].commits[0] = w.topics["orders"].ends[0] - map[rune]float64{'.': 9, 'w': 10, 'p': 20}[letter]
				w.look()
				log.Add(w.now, w.last.Incidents)
				w.now = w.now.Add(minute)
			}
			var got []string
			for _, s := range log.Spells() {
				got = append(got, fmt.Sprintf("%s %d-%d%s", s.Level, s.From.Sub(began)/minute, s.To.Sub(began)/minute, map[bool]string{true: " open"}[s.Open]))
			}
			want(t, "spells", strings.Join(got, ", "), c.want)
		})
	}
}

func TestAPageIsHeldUntilTheGroupHasRecovered(t *testing.T) {
	w := paging(t)
	from := w.open("consumer:g").From
	w.groups["g"].restart()
	w.run(25 * minute) // the backlog takes 40 minutes
	want(t, "the verdict while it catches up", w.verdict("g").Level(), alerts.Page)
	want(t, "the incident's start", w.open("consumer:g").From, from)

	w.wantQuietEnd(25 * minute)
	in := w.last.History[0]
	want(t, "incidents", len(w.last.History), 1)
	want(t, "in the history", fmt.Sprint(in.State, " ", in.Level, " ", in.Cause, " ", in.Groups[0].WorstDelay.Round(5*minute)), "closed page stopped 40m0s")
}

func TestNoWarningFollowsAPageWhileTheBacklogDrains(t *testing.T) {
	w := newWorld(t, "g").learn()
	w.configure(func(p *alerts.Policy) {
		*p = alerts.Policy{Defaults: alerts.Thresholds{Lag: alerts.Threshold[int64]{Warn: 1000, Page: 20_000}}}
	})
	w.groups["g"].crash()
	w.run(time.Hour).wantPages("g lag")
	w.groups["g"].restart()
	w.wantQuietEnd(70 * minute)
}

func TestAChangeOfSignalOrARelapseIsTheSameIncident(t *testing.T) {
	w := paging(t)
	g := w.groups["g"]
	g.pace, g.members = usualRate/2, 1
	w.run(time.Hour)
	g.pace = 100 * usualRate
	w.run(3 * minute)
	g.crash()
	w.run(20 * minute).wantPages("g checkpoint_overdue")
	want(t, "closed incidents", len(w.last.History), 0)
}

func TestARelapseAfterAQuickEndReopensTheIncident(t *testing.T) {
	w := paging(t)
	from := w.open("consumer:g").From
	w.configure(func(p *alerts.Policy) {
		p.For, p.Defaults.Checkpoint = new(time.Duration), alerts.Threshold[time.Duration]{Page: minute}
	})
	w.groups["g"].pace, w.groups["g"].members = 1000*usualRate, 1
	want(t, "closed incidents", len(w.run(minute).last.History), 1)
	w.groups["g"].crash()
	want(t, "closed incidents after the relapse", len(w.run(2*minute).last.History), 0)
	want(t, "its start", w.open("consumer:g").From, from)
}

func TestOnlyEvidenceEndsAPage(t *testing.T) {
	upsets := []func(*world){
		(*world).restart,
		func(w *world) { w.configure(func(*alerts.Policy) {}) },
		func(w *world) { w.now = w.now.Add(time.Hour) },
		func(w *world) { w.now = w.now.Add(-time.Hour) },
		func(w *world) { w.down = errDown; w.run(20 * minute); w.down = nil },
		func(w *world) { w.down = errDown; w.restart(); w.run(minute); w.down = nil },
		func(w *world) { w.groups["g"].err = errDown; w.run(20 * minute); w.groups["g"].err = nil },
	}
	for seed := range uint64(8) {
		w, random := paging(t), rand.New(rand.NewPCG(seed, 1))
		from := w.open("consumer:g").From
		if seed%2 == 1 { // it moves again, but gains nothing
			w.groups["g"].pace, w.groups["g"].members = usualRate*0.9, 1
		}
		for range 8 {
			upsets[random.IntN(len(upsets))](w)
			w.run(time.Duration(random.IntN(40)) * interval)
		}
		w.wantPages("g checkpoint_overdue")
		want(t, fmt.Sprint("its start, with seed ", seed), w.open("consumer:g").From, from)
	}
}

func TestWhatEndsAPage(t *testing.T) {
	for name, end := range map[string]func(*world){
		"the group is deleted":                   func(w *world) { delete(w.groups, "g") },
		"it is muted":                            func(w *world) { w.mute(time.Time{}) },
		"it is muted while Kafka is unreachable": func(w *world) { w.down = errDown; w.mute(time.Time{}) },
		"the user sets higher numbers": func(w *world) {
			w.configure(func(p *alerts.Policy) { p.Defaults.Checkpoint = alerts.Threshold[time.Duration]{Page: 24 * time.Hour} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := paging(t)
			end(w)
			w.run(alerts.Settle + interval)
			want(t, "it pages", w.firing["page g checkpoint_overdue"], false)
			w.wantPages("g checkpoint_overdue")
		})
	}
}

func (w *world) mute(until time.Time) {
	w.configure(func(p *alerts.Policy) {
		p.Overrides = append(p.Overrides, alerts.Override{Match: alerts.Match{Group: regexp.MustCompile("g")}, MaxLevel: new(alerts.OK), Until: until})
	})
}

func TestAMuteEndsByItself(t *testing.T) {
	w := newWorld(t, "g").learn()
	w.mute(w.now.Add(time.Hour))
	w.groups["g"].crash()
	want(t, "alerts while it is muted", len(w.run(59*minute).sent), 0)
	w.run(4 * minute).wantPages("g checkpoint_overdue")
}

func TestADeletedGroupPagesOnlyIfItIsExpected(t *testing.T) {
	w := newWorld(t, "expected", "scratch")
	w.configure(func(p *alerts.Policy) { p.Expected = []string{"expected"} })
	w.run(minute)
	clear(w.groups)
	w.run(time.Hour).wantPages("expected group_missing")
	w.add("expected", "orders")
	w.wantQuietEnd(minute)
}

func TestOnlyMaintenanceMutesAMissingGroup(t *testing.T) {
	for lasts, pagesAt := range map[time.Duration]time.Duration{0: 6 * minute, time.Hour: 66 * minute} {
		w, until := newWorld(t), time.Time{}
		w.configure(func(p *alerts.Policy) { p.Expected = []string{"g"} })
		if lasts > 0 {
			until = w.now.Add(lasts)
		}
		w.mute(until)
		w.run(pagesAt - 2*minute).wantPages()
		w.run(2 * minute).wantPages("g group_missing")
	}
}

func TestWatchedTimeSurvivesARestartAndStandsWhileBlind(t *testing.T) {
	w := newWorld(t, "g").run(10 * minute)
	watched := w.last.Watched
	w.restart()
	w.down = errDown
	want(t, "watched", w.run(time.Hour).last.Watched, watched)
	w.down = nil
	want(t, "watched", w.run(interval).last.Watched, watched+interval)
}

func TestTheHistoryKeepsPagesBeforeWarningsAndSurvivesARestart(t *testing.T) {
	w := paging(t)
	delete(w.groups, "g")
	w.configure(func(p *alerts.Policy) {
		*p = alerts.Policy{For: new(time.Duration), Defaults: alerts.Thresholds{Lag: alerts.Threshold[int64]{Warn: 1}}}
	})
	for round := range 3 {
		for i := range alerts.HistoryIncidents / 2 {
			w.groups[fmt.Sprint(round, "/", i)] = &group{topic: "orders"}
		}
		w.run(interval)
		clear(w.groups)
	}
	w.run(interval).restart()
	history := w.run(interval).last.History
	want(t, "incidents", len(history), alerts.HistoryIncidents)
	want(t, "the oldest", history[0].ID, "consumer:g")
	want(t, "in order", slices.IsSortedFunc(history, func(a, b incident.Incident) int { return a.To.Compare(b.To) }), true)

	w.now = w.now.Add(alerts.HistoryKept)
	want(t, "after a month", len(w.run(interval).last.History), 0)
}
