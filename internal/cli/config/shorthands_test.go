package config

import (
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

func TestShorthandsBecomePlainSettings(t *testing.T) {
	type levels = alerts.Threshold[time.Duration]
	const (
		allOff      = "lag: off, lag_seconds: off, checkpoint: off"
		allFlagsOff = "--alert.lag.warn=off --alert.lag.page=off --alert.lag-seconds.warn=off --alert.lag-seconds.page=off " +
			"--alert.checkpoint.warn=off --alert.checkpoint.page=off"
	)
	auto, off, fixed, hour := alerts.Learning().Behind, levels{}, alerts.Defaults().Checkpoint, levels{Page: time.Hour}
	for _, c := range []struct {
		flags, overrides   string
		checkpoint, behind levels
		trends             bool
	}{
		{"", "", auto, auto, true},
		{"", "{lag: off, checkpoint: off}", off, auto, true},
		{"", "{" + allOff + "}", off, off, false},
		{"", "{match: {group: other}, " + allOff + "}", auto, auto, true},
		{"", "{until: 2001-01-01T00:00:00Z, " + allOff + "}", auto, auto, true},
		{"", "{" + allOff + "}, {behind: {page: 1h}}", off, hour, false},
		{"", "{match: {group: g}, checkpoint: auto}, {" + allOff + "}", auto, auto, true},
		{"", "{match: {group: g}, lag: off}, {" + allOff + "}", off, off, false},
		{"--alert.behind.page=1h", "{" + allOff + "}", off, hour, false},
		{allFlagsOff, "", off, off, false},
		{allFlagsOff, "{checkpoint: {page: 1h}}", hour, auto, true},

		{"--no-alert.learn", "", fixed, off, false},
		{"--no-alert.learn", "{checkpoint: auto, behind: auto}", fixed, off, false},
		{"--no-alert.learn", "{runs_every: 1d}", auto, off, false},
		{"--no-alert.learn", "{schedule: '@daily'}", auto, off, false},
		{"--no-alert.learn", "{runs_every: 1d}, {checkpoint: {warn: off, page: 1h}}", hour, off, false},
	} {
		clusters, err := loadOverrides(t, c.overrides, strings.Fields(c.flags)...)
		if err != nil {
			t.Fatal(err)
		}
		r := alerts.NewRulebook("a", clusters[0].Settings.Policy, time.Now()).Rules("g", "t")
		if r.Checkpoint != c.checkpoint || r.Behind != c.behind || r.Trends != c.trends {
			t.Errorf("%s %s: checkpoint %v, behind %v, trends %t", c.flags, c.overrides, r.Checkpoint, r.Behind, r.Trends)
		}
	}
}
