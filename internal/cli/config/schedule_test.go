package config

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

func policyOf(t *testing.T, overrides string, args ...string) alerts.Policy {
	t.Helper()
	clusters, err := loadOverrides(t, overrides, args...)
	if err != nil {
		t.Fatal(err)
	}
	return clusters[0].Settings.Policy
}

func TestScheduleGivesTheNextStart(t *testing.T) {
	friday := time.Date(2027, 3, 26, 12, 0, 0, 0, time.UTC) // Berlin's clocks go forward on the Sunday
	for keys, want := range map[string]string{
		`schedule: "30 2 * * 1-5"`:                          "Mon 02:30",
		`timezone: Europe/Berlin, schedule: "30 2 * * 1-5"`: "Mon 00:30",
		`schedule: "30 2 * * *", timezone: Europe/Berlin`:   "Sat 01:30",
		`schedule: " 0  6 * * SUN"`:                         "Sun 06:00",
		`schedule: "0 6 * * 7"`:                             "Sun 06:00",
		`schedule: "0 6 * * 1,7"`:                           "Sun 06:00",
		`schedule: "0 6 * * 6-7"`:                           "Sat 06:00",
		`schedule: "@daily", timezone: Asia/Kolkata`:        "Fri 18:30",
	} {
		schedule := policyOf(t, "{"+keys+"}").Rules("", "g", "t").Schedule
		if got := schedule.Next(friday).UTC().Format("Mon 15:04"); got != want {
			t.Errorf("%s: next at %s UTC, want %s", keys, got, want)
		}
	}
}

func TestBadTimesAndTopics(t *testing.T) {
	for keys, want := range map[string]string{
		`schedule: "0 30 2 * * *"`:               "is not a cron schedule",
		`schedule: ""`:                           "is not a cron schedule",
		`schedule: "0 0 30 2 *"`:                 "never comes",
		`schedule: "@every 1h"`:                  "runs_every",
		`schedule: "TZ=UTC"`:                     "the key timezone",
		`timezone: UTC`:                          "needs a schedule",
		`schedule: "@daily", timezone: Atlantis`: "is not a time zone",
		`until: 2027-01-15`:                      "with a zone",
		`until: "2027-01-15T06:00:00"`:           "with a zone",
		`writes_to: [$1]`:                        "needs a group pattern",
		`writes_to: ["clean-.*"]`:                "is not a topic's name",
		`end_to_end: {warn: 2h, page: 1h}`:       "is above page",
		`fresh_within: 0s`:                       "above zero",
	} {
		_, err := loadOverrides(t, "{"+keys+"}")
		wantError(t, err, want)
	}
}

func TestOverrideEndsByItself(t *testing.T) {
	end := time.Date(2027, 1, 15, 6, 0, 0, 0, time.UTC)
	for _, until := range []string{"2027-01-15T06:00:00Z", "2027-01-15T07:00+01:00", "2027-01-15 06:00 UTC", "2027-01-15 01:00:00 -0500"} {
		policy := policyOf(t, "{match: {group: g}, max_level: off, until: "+until+"}, {max_level: warn}")
		before := alerts.NewRulebook("", policy, end.Add(-time.Hour))
		r := before.Rules("g", "t")
		wantEqual(t, []any{*r.MaxLevel, r.Until, r.MutedUntil}, []any{alerts.OK, end, end})
		wantEqual(t, [2]bool{before.Holds(end.Add(-time.Second)), before.Holds(end)}, [2]bool{true, false})

		r = alerts.NewRulebook("", policy, end).Rules("g", "t")
		wantEqual(t, []any{*r.MaxLevel, r.Until, r.MutedUntil, r.Named}, []any{alerts.Warn, time.Time{}, time.Time{}, false})
	}
}

func TestPipelineKeysAndAlertFor(t *testing.T) {
	book := alerts.NewRulebook("", policyOf(t, `{match: {group: '(\w+)-cleaner'}, writes_to: ['$1.clean', audit], fresh_within: 5m},
		{match: {group: last}, end_to_end: {warn: auto, page: 15m}}`, "--alert.for=0s"), time.Now())
	cleaner, last, other := book.Rules("eu-cleaner", "t"), book.Rules("last", "t"), book.Rules("other", "t")
	wantEqual(t, []any{cleaner.WritesTo, cleaner.FreshWithin, cleaner.Named}, []any{[]string{"eu.clean", "audit"}, 5 * time.Minute, false})
	wantEqual(t, last.EndToEnd, alerts.Threshold[time.Duration]{Page: 15 * time.Minute})
	wantEqual(t, []time.Duration{*cleaner.For, *other.For, other.FreshWithin}, []time.Duration{0, 0, time.Minute})
	wantEqual(t, policyOf(t, "").Rules("", "g", "t").For, nil)
}
