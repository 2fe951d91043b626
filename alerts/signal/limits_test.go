package signal

import (
	"regexp"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

func TestLeftoversDoNotPageUnlessNamed(t *testing.T) {
	naming := alerts.Policy{Defaults: alerts.Defaults(), Overrides: []alerts.Override{{Match: alerts.Match{Group: regexp.MustCompile(".")}}}}
	byTopic := alerts.Policy{Defaults: alerts.Defaults(), Overrides: []alerts.Override{{Match: alerts.Match{Topic: regexp.MustCompile("")}}}}
	type who struct {
		Group                              string
		MovedOn, Abandoned, CommitsAtClose bool
	}
	level := func(p alerts.Policy, w who) alerts.Level {
		s := subject(p, w.Group, lag.Partition{Overdue: time.Hour})
		s.MovedOn, s.Abandoned, s.Group.CommitsAtClose = w.MovedOn, w.Abandoned, w.CommitsAtClose
		if findings := Judge(s); len(findings) > 0 {
			return findings[0].Level
		}
		return alerts.OK
	}

	for subject, want := range map[who]alerts.Level{
		{Group: "g"}:                       alerts.Page,
		{Group: "console-consumer-1"}:      alerts.OK,
		{Group: "g", MovedOn: true}:        alerts.Warn,
		{Group: "g", Abandoned: true}:      alerts.Warn,
		{Group: "g", CommitsAtClose: true}: alerts.Warn,
	} {
		if unnamed, named := level(byTopic, subject), level(naming, subject); unnamed != want || named != alerts.Page {
			t.Errorf("%+v: %s, and %s when named; want %s and page", subject, unnamed, named, want)
		}
	}

	expecting := alerts.Policy{Defaults: alerts.Defaults(), Expected: []string{"g"}}
	if got := level(expecting, who{Group: "g", Abandoned: true}); got != alerts.Page {
		t.Errorf("an expected group that was abandoned: %s", got)
	}
	if got := level(expecting, who{Group: "g", MovedOn: true}); got != alerts.Warn {
		t.Errorf("a topic that an expected group has left: %s", got)
	}
}

func TestWhatCannotPageStillWarns(t *testing.T) {
	policy := alerts.Policy{Defaults: alerts.Thresholds{Lag: alerts.Threshold[int64]{Warn: alerts.Off, Page: 5}}}
	s := subject(policy, "g")
	s.MovedOn = true
	Judge(s)
	if got := s.Limits.Lag; got != (alerts.Threshold[int64]{Warn: 5}) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatNamesAGroup(t *testing.T) {
	all := alerts.Match{Group: regexp.MustCompile(".*")}
	for name, c := range map[string]struct {
		override           alerts.Override
		abandoned, console alerts.Level
	}{
		"a threshold":     {alerts.Override{Match: all, RunsEvery: new(hour)}, alerts.Page, alerts.Page},
		"only labels":     {alerts.Override{Match: all, Descriptive: true}, alerts.Warn, alerts.OK},
		"max_level: auto": {alerts.Override{Match: all, RunsEvery: new(hour), AutoMaxLevel: true}, alerts.Warn, alerts.OK},
		"max_level: page": {alerts.Override{MaxLevel: new(alerts.Page)}, alerts.Page, alerts.Page},
	} {
		p := overriding(c.override)
		s := subject(p, "g")
		s.Abandoned = true
		abandoned, console := s.ceiling(), subject(p, "console-consumer-1").ceiling()
		if abandoned != c.abandoned || console != c.console {
			t.Errorf("%s: an abandoned group may %s, a console consumer %s", name, abandoned, console)
		}
	}
}
