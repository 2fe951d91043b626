package firing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

func TestAlertsFireAndResolveAsTheRulesDo(t *testing.T) {
	// Each letter is a minute: w warns, p pages, a dot is ok and a question mark has no data.
	for _, c := range []struct{ name, minutes, want string }{
		{"too short to fire", "ww.ww.ww", ""},
		{"no data restarts the wait", "ww?ww", ""},
		{"fires and resolves", "www.......", "warn 2-8"},
		{"a short recovery does not resolve", "www....w.......", "warn 2-13"},
		{"two spells", "www......www", "warn 2-8, warn 11-11 open"},
		{"a page holds its warning", "wpppp", "warn 2-4 open, page 3-4 open"},
		{"a page ends before its warning", "pppwwwwwww", "page 2-8, warn 2-9 open"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var tracker Tracker
			for minute, letter := range c.minutes {
				tracker.Observe(time.Unix(int64(minute)*60, 0), snapshotOf(letter))
			}
			var got []string
			for _, a := range tracker.Alerts() {
				text := fmt.Sprintf("%s %d-%d", a.Level, a.From.Unix()/60, a.To.Unix()/60)
				if a.Open {
					text += " open"
				}
				got = append(got, text)
			}
			if got := strings.Join(got, ", "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnAlertKeepsTheCauseThatItFiredWith(t *testing.T) {
	var tracker Tracker
	for minute, cause := range []alerts.Cause{"early", "early", "as it fired", "late"} {
		snapshot := snapshotOf('w')
		snapshot.Groups[0].Topics[0].Diagnosis.Cause = cause
		tracker.Observe(time.Unix(int64(minute)*60, 0), snapshot)
	}
	if got := tracker.Alerts(); len(got) != 1 || got[0].Diagnosis.Cause != "as it fired" {
		t.Errorf("got %+v", got)
	}
}

func snapshotOf(letter rune) *collector.Snapshot {
	if letter == '?' {
		return nil
	}
	topic := collector.GroupTopic{Progress: lag.Progress{Topic: "t"}}
	if level := alerts.Level(strings.IndexRune(".wp", letter)); level != alerts.OK {
		topic.Findings = []alerts.Finding{{Signal: alerts.CheckpointOverdue, Level: level}}
	}
	return &collector.Snapshot{Groups: []collector.Group{{Group: lag.Group{Name: "g"}, Topics: []collector.GroupTopic{topic}}}}
}
