package config

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

var (
	parseIsolation   = oneOf(map[string]lag.Isolation{"read_committed": lag.ReadCommitted, "read_uncommitted": lag.ReadUncommitted})
	parseOffsetReset = oneOf(map[string]bool{"earliest": false, "latest": true})
	parseTimeFormat  = oneOf(map[string]lag.TimeFormat{
		string(lag.RFC3339): lag.RFC3339, string(lag.EpochSeconds): lag.EpochSeconds,
		string(lag.EpochMillis): lag.EpochMillis, string(lag.EpochMillisBinary): lag.EpochMillisBinary,
	})
	parseMaxLevel = oneOf(map[string]*alerts.Level{"page": new(alerts.Page), "warn": new(alerts.Warn), "off": new(alerts.OK), "auto": nil})
)

func (f *file) readOverride(n node) error {
	var o alerts.Override
	var routing routingKeys
	var schedule scheduleKeys
	known := keys{"match": func(n node) error { return f.readMatch(n, &o.Match) }, "until": scalar(&o.Until, parseTime)}

	changesVerdict := known.add(keys{
		"lag":                  f.lag.read(&o.Lag, parseCount),
		"lag_seconds":          f.lagSeconds.read(&o.LagSeconds, parseSeconds),
		"checkpoint":           f.checkpoint.read(&o.Checkpoint, words.ParseDuration),
		"behind":               f.behind.read(&o.Behind, words.ParseDuration),
		"end_to_end":           f.endToEnd.read(&o.EndToEnd, words.ParseDuration),
		"schedule":             scalar(&schedule.schedule, parseSchedule),
		"timezone":             scalar(&schedule.zone, parseTimezone),
		"runs_every":           optional(&o.RunsEvery, parseRunsEvery),
		"expect_records_every": optional(&o.ExpectRecordsEvery, orOff(words.ParseDuration)),
		"max_level":            func(n node) error { return readMaxLevel(n, &o) },
		"isolation":            optional(&o.Isolation, parseIsolation),
		"offset_reset":         optional(&o.StartsAtLatest, parseOffsetReset),
	})
	describes := known.add(keys{
		"labels":       func(n node) error { return routing.readLabels(n, f.flags.labels) },
		"runbook_url":  routing.readRunbookURL,
		"writes_to":    func(n node) error { return routing.readWritesTo(n, &o.WritesTo) },
		"fresh_within": optional(&o.FreshWithin, parsePeriod),
		"detail":       optional(&o.Detail, parseBool),
		"show_headers": list(&o.ShowHeaders, parseList),
		"event_time":   func(n node) error { return readEventTime(n, &o) },
	})
	err := n.mapping(known)
	if err == nil {
		o.Schedule, err = schedule.finish(n)
	}
	if err != nil {
		return err
	}
	for _, level := range []*time.Duration{o.EndToEnd.Warn, o.EndToEnd.Page} {
		if level != nil && *level == alerts.Auto { // nothing is learnt for it
			*level = alerts.Off
		}
	}
	o.Descriptive = *describes && !*changesVerdict // a bare match is the way to name a group and change nothing else
	for _, name := range laterLabels {
		if has(routing.Labels, name) {
			f.notes = append(f.notes, f.path+": "+renameLabel(routing.Labels, name, f.flags.labels))
		}
	}
	if routing.Labels != nil || routing.RunbookURL != "" {
		o.Routing = new(routing.Routing)
	}
	f.overrides = append(f.overrides, o)
	return routing.validateCaptures(o.Match.Group)
}

func (f *file) readMatch(n node, m *alerts.Match) error {
	return n.mapping(keys{
		"cluster": scalar(&m.Cluster, f.patterns.parse),
		"group":   scalar(&m.Group, f.patterns.parse),
		"topic":   scalar(&m.Topic, f.patterns.parse),
	})
}

// parseRunsEvery takes auto as well as off: both leave the usual wait to be learnt.
func parseRunsEvery(text string) (time.Duration, error) {
	if canonical(text) == "auto" {
		return alerts.Off, nil
	}
	return orOff(words.ParseDuration)(text)
}

func readMaxLevel(n node, o *alerts.Override) error {
	err := scalar(&o.MaxLevel, func(text string) (*alerts.Level, error) {
		if isOff(text) {
			text = "off"
		}
		return parseMaxLevel(text)
	})(n)
	o.AutoMaxLevel = o.MaxLevel == nil
	return err
}

func readEventTime(n node, o *alerts.Override) error {
	o.EventTime = &lag.EventTime{Format: lag.RFC3339}
	err := n.mapping(keys{"header": scalar(&o.EventTime.Header, parseName), "format": scalar(&o.EventTime.Format, parseTimeFormat)})
	if err == nil && o.EventTime.Header == "" {
		return n.errorf("has no header")
	}
	return err
}
