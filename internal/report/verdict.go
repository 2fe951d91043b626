// Package report presents snapshots: as a table for a terminal, as JSON, and as
// an exit code. The status page is drawn from the same Document.
package report

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
)

// Verdict is an alerts.Level, or the reason why a group has none.
type Verdict string

// The verdicts.
const (
	Page    Verdict = "page"
	Warn    Verdict = "warn"
	Unknown Verdict = "unknown" // not measured in full, and what was measured raises nothing
	OK      Verdict = "ok"
	Skipped Verdict = "skipped" // a kind of group that has no commits to read
)

// Verdicts has them all in the order of a listing. Warn precedes Unknown, or
// thousands of groups past the series cap would bury it.
var Verdicts = []Verdict{Page, Warn, Unknown, OK, Skipped}

func verdictOf(level alerts.Level, complete bool) Verdict {
	if level == alerts.OK && !complete {
		return Unknown
	}
	return Verdict(level.String())
}

func topicVerdict(t *collector.GroupTopic) Verdict {
	level := alerts.OK
	if len(t.Findings) > 0 {
		level = t.Findings[0].Level
	}
	return verdictOf(level, t.Unmeasured == 0)
}

// ExitCode is 2 if anything pages; else 3 if anything could not be measured,
// since that may hide a page; else 1 if anything warns; else 0.
func ExitCode(snapshots ...*collector.Snapshot) int {
	return map[Verdict]int{OK: 0, Warn: 1, Page: 2, Unknown: 3}[NewIndex(snapshots...).verdict]
}
