package web

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

func TestOffsetsAreThoseOfTheLastResetOfOneGroup(t *testing.T) {
	now := time.Date(2026, time.March, 6, 12, 0, 0, 0, time.UTC)
	topic := func(name string, ago time.Duration, from int64) collector.GroupTopic {
		reset := &lag.Reset{At: lag.At(now.Add(-ago)), Moves: []lag.Move{{Partition: 2, From: from, To: 900, Skipped: 900 - from}}}
		return collector.GroupTopic{Progress: lag.Progress{Topic: name, Reset: reset}, Verdict: judge.Verdict{Limits: new(signal.Limits)}}
	}
	cluster := func(name string) *collector.Snapshot {
		return &collector.Snapshot{Cluster: name, Groups: []collector.Group{
			{Group: lag.Group{Name: "a b&c"}, Topics: []collector.GroupTopic{topic("old", 72*time.Hour, 1), topic("orders", 0, 20), topic("refunds", time.Second, 30)}},
			{Group: lag.Group{Name: "well"}, Topics: []collector.GroupTopic{{Progress: lag.Progress{Topic: "orders"}, Verdict: judge.Verdict{Limits: new(signal.Limits)}}}},
		}}
	}
	const route = "/api/v1/offsets.csv?"
	h := serving(cluster("east"), cluster("west"))
	for query, want := range map[string]string{"": "orders,2,20\nrefunds,2,30\n", "&topic=old": "old,2,1\n"} {
		if got := get(t, h, route+"cluster=east&group=a+b%26c"+query, 200); got != want {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
	get(t, h, route+"group=a+b%26c", 400, "add cluster=NAME")
	get(t, h, route, 400, "name a group")
	get(t, h, route+"group=well&topc=orders", 400, "unknown parameter")
	get(t, h, route+"cluster=east&group=well", 404, "no reset")
	get(t, h, route+"group=gone", 404, "no such group")
}
