//go:build !race

package incident_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
)

// newChain has the stages first, second and third. The third has the override.
func newChain(t *testing.T, third alerts.Override) *world {
	w := newWorld(t, "first")
	w.add("second", "clean")
	w.add("third", "rich")
	third.Match.Group = regexp.MustCompile("third")
	w.configure(func(p *alerts.Policy) {
		p.Overrides = []alerts.Override{
			{Match: alerts.Match{Group: regexp.MustCompile("first")}, WritesTo: []string{"clean"}, Descriptive: true},
			{Match: alerts.Match{Group: regexp.MustCompile("second")}, WritesTo: []string{"rich"}, Descriptive: true},
			third,
		}
	})
	return w.learn()
}

func (w *world) feedLaterStages(rate float64) {
	w.topics["clean"].write(rate)
	w.topics["rich"].write(rate)
}

func groupsAndLevels(in *incident.Incident) string {
	var all []string
	for _, h := range in.Groups {
		all = append(all, fmt.Sprint(h.Group, " ", h.Level))
	}
	return strings.Join(all, ", ")
}

func TestStarvedStagesAreInTheIncidentOfTheFirst(t *testing.T) {
	for name, c := range map[string]struct {
		third alerts.Override
		pages []string
		level string
	}{
		"by default":           {alerts.Override{}, nil, "ok"},
		"end_to_end":           {alerts.Override{EndToEnd: alerts.Change[time.Duration]{Page: new(minute)}}, []string{"third end_to_end"}, "page"},
		"expect_records_every": {alerts.Override{ExpectRecordsEvery: new(15 * minute)}, []string{"third topic_silent"}, "page"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newChain(t, c.third)
			w.groups["first"].pace = 0
			w.feedLaterStages(0)
			w.run(20 * minute).restart()
			w.run(20 * minute).wantPages(append(c.pages, "first checkpoint_overdue")...)
			groups := "first page, second ok, third " + c.level
			want(t, "groups", groupsAndLevels(w.open("consumer:first")), groups)
			want(t, "incidents", len(w.last.Incidents), 1)
			want(t, "cause", w.verdict("third").Diagnosis.Cause, alerts.CauseUpstream)

			w.groups["first"].pace = 100 * usualRate
			w.feedLaterStages(usualRate)
			w.wantQuietEnd(20 * minute)
			want(t, "closed incidents", len(w.last.History), 1)
			want(t, "groups in the history", groupsAndLevels(&w.last.History[0]), groups)
		})
	}
}

func TestLaterStageWithAFaultOfItsOwnIsNotFolded(t *testing.T) {
	w := newChain(t, alerts.Override{})
	w.groups["third"].crash()
	w.run(minute).groups["first"].pace = 0
	w.feedLaterStages(0)
	w.run(30*minute).wantPages("first checkpoint_overdue", "third checkpoint_overdue")
	want(t, "groups", groupsAndLevels(w.open("consumer:first")), "first page, second ok")
	want(t, "cause", w.open("consumer:third").Cause, alerts.CauseStopped)
}
