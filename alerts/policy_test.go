package alerts_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

func TestEachLevelComesFromTheFirstMatchThatHasIt(t *testing.T) {
	policy := alerts.Policy{Defaults: alerts.Defaults(), Overrides: []alerts.Override{
		{Match: alerts.Match{Cluster: regexp.MustCompile("other")}, Lag: alerts.Change[int64]{Warn: new(int64(1))}},
		{Match: alerts.Match{Topic: regexp.MustCompile("orders")}, Lag: alerts.Change[int64]{Warn: new(int64(2))}},
		{Lag: alerts.Change[int64]{Warn: new(int64(3)), Page: new(int64(4))}, Checkpoint: alerts.Change[time.Duration]{Page: new(time.Duration(alerts.Off))}},
	}}
	want := alerts.Defaults()
	want.Lag, want.Checkpoint.Page = alerts.Threshold[int64]{Warn: 2, Page: 4}, alerts.Off
	if got := policy.Limits(alerts.Subject{Cluster: "prod", Group: "g", Topic: "orders"}); got.Thresholds != want {
		t.Errorf("got %+v, want %+v", got.Thresholds, want)
	}
}

func TestLeftoversDoNotPageUnlessNamed(t *testing.T) {
	naming := alerts.Policy{Defaults: alerts.Defaults(), Overrides: []alerts.Override{{Match: alerts.Match{Group: regexp.MustCompile(".")}}}}
	byTopic := alerts.Policy{Defaults: alerts.Defaults(), Overrides: []alerts.Override{{Match: alerts.Match{Topic: regexp.MustCompile("")}}}}
	stalled := []alerts.Partition{{Overdue: time.Hour}}
	level := func(p alerts.Policy, s alerts.Subject) alerts.Level {
		if findings := p.Limits(s).Judge(stalled, nil); len(findings) > 0 {
			return findings[0].Level
		}
		return alerts.OK
	}

	for subject, want := range map[alerts.Subject]alerts.Level{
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
	if got := level(expecting, alerts.Subject{Group: "g", Abandoned: true}); got != alerts.Page {
		t.Errorf("an expected group that was abandoned: %s", got)
	}
	if got := level(expecting, alerts.Subject{Group: "g", MovedOn: true}); got != alerts.Warn {
		t.Errorf("a topic that an expected group has left: %s", got)
	}
}

func TestWhatCannotPageStillWarns(t *testing.T) {
	policy := alerts.Policy{Defaults: alerts.Thresholds{Lag: alerts.Threshold[int64]{Warn: alerts.Off, Page: 5}}}
	if got := policy.Limits(alerts.Subject{MovedOn: true}).Lag; got != (alerts.Threshold[int64]{Warn: 5}) {
		t.Errorf("got %+v", got)
	}
}
