package alerts_test

import (
	"fmt"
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
	if got := policy.Rules("prod", "g", "orders"); got.Thresholds != want {
		t.Errorf("got %+v, want %+v", got.Thresholds, want)
	}
}

func TestRoutingTakesCapturesAsText(t *testing.T) {
	p := alerts.Policy{Overrides: []alerts.Override{
		{Match: alerts.Match{Topic: regexp.MustCompile("^orders$")}, Routing: &alerts.Routing{Labels: map[string]string{"tier": "$$1"}}},
		{Match: alerts.Match{Group: regexp.MustCompile(`^(?<team>.*)\.(x)?`)}, Routing: &alerts.Routing{
			Labels: map[string]string{"team": "${team}", "part": "$2", "tier": "2"}, RunbookURL: "https://wiki.example.com/$1/lag",
		}},
	}}
	if got := fmt.Sprint(p.Rules("", "a/b #ü.app", "orders").Routing); got != "{map[team:a/b #ü tier:$1] https://wiki.example.com/a%2Fb%20%23%C3%BC/lag}" {
		t.Error(got)
	}
	if got := fmt.Sprint(p.GroupRouting("", "pay.x").Labels); got != "map[part:x team:pay tier:2]" {
		t.Error(got)
	}
}
