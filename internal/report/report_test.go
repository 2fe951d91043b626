package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func written(t *testing.T, write func(io.Writer, ...*collector.Snapshot) error, snapshots ...*collector.Snapshot) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, snapshots...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decoded(t *testing.T, snapshots ...*collector.Snapshot) (d report.Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(written(t, report.JSON, snapshots...)), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got; -update rewrites it):\n%s", name, diff)
	}
}

func TestTable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := &collector.Snapshot{Cluster: "staging", Err: errors.Join(errors.New("kafka-1: refused"), errors.New("kafka-2: refused"))}
		empty := reporttest.Measure("new", nil)
		empty.ListingError, empty.Shard = errors.New("broker 2 is loading"), lag.Shard{Index: 1, Count: 3}
		table := written(t, report.Table, reporttest.Sample(), down, empty)
		golden(t, "table.txt", table)
		for line := range strings.Lines(table) {
			if utf8.RuneCountInString(line) > 100+len("\n") {
				t.Errorf("wider than 100 columns: %q", line)
			}
		}
	})
}

func TestTableOfIncidents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := written(t, report.Table, reporttest.Incidents())
		golden(t, "incidents.txt", table)
		if !strings.Contains(table, "\n    "+reporttest.SkipCommand+"\n") {
			t.Error("the command is not whole on a line of its own")
		}
	})
}

func TestJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := reporttest.Measure("prod", []string{"payouts"},
			reporttest.Group("billing", "orders", time.Hour, 500_000, 355_000, 510_000),
			reporttest.Group("reconciler", "ledger", time.Second, 4, 4))
		s.Groups[0] = *groupOf(reporttest.Incidents(), "billing")
		golden(t, "document.json", written(t, report.JSON, s))
	})
}

func TestGroupSumsTopicsUnlessOneIsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := reporttest.Group("g", "clicks", 4*time.Second, 90, 19_000)
		g.Commits["audit"] = reporttest.Group("", "audit", time.Minute, 850).Commits["audit"]
		figures := func() report.Figures {
			return decoded(t, reporttest.Measure("prod", nil, g)).Groups[0].Figures
		}
		want := report.Figures{
			Lag: new(int64(1060)), Window: new(int64(1060)), Lost: new(int64(0)), Ahead: new(int64(0)),
			Age: new(report.Seconds(90)), CheckpointAge: new(report.Seconds(4)), Overdue: new(report.Seconds(4)), Estimated: true,
			AgeAtLeast: true,
		}
		if diff := cmp.Diff(want, figures()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}

		g.Commits["ledger"] = reporttest.Group("", "ledger", time.Minute, 4, 4).Commits["ledger"]
		want.Lag, want.Window, want.Lost, want.Ahead = nil, nil, nil, nil
		want.OverdueAtLeast = true
		if diff := cmp.Diff(want, figures()); diff != "" {
			t.Errorf("with an unmeasured partition (-want +got):\n%s", diff)
		}
	})
}

func TestExitCode(t *testing.T) {
	of := func(groups ...lag.GroupReading) *collector.Snapshot {
		return reporttest.Measure("c", nil, groups...)
	}
	ok, warn := reporttest.Group("ok", "audit", 0, 900), reporttest.Group("warn", "clicks", 0, 100, 10_000)
	page := reporttest.Group("page", "orders", 0, 400_000, 480_000, 510_000)
	failed := lag.GroupReading{Name: "failed", Err: errors.New("no")}
	warnInPart := reporttest.Group("part", "ledger", 0, 11, 4)
	down := &collector.Snapshot{Err: errors.New("down")}

	for name, c := range map[string]struct {
		want      int
		snapshots []*collector.Snapshot
	}{
		"no groups":             {0, []*collector.Snapshot{of()}},
		"ok":                    {0, []*collector.Snapshot{of(ok)}},
		"unsupported":           {0, []*collector.Snapshot{of(lag.GroupReading{Name: "share", Err: errors.ErrUnsupported})}},
		"missing feature":       {0, []*collector.Snapshot{{Features: []lag.Feature{{Name: "commit_times", Missing: "Read"}}}}},
		"warn":                  {1, []*collector.Snapshot{of(ok, warn)}},
		"page":                  {2, []*collector.Snapshot{of(ok, warn, page)}},
		"page beside an error":  {2, []*collector.Snapshot{down, of(failed, page)}},
		"expected is missing":   {2, []*collector.Snapshot{reporttest.Measure("c", []string{"gone"}, ok)}},
		"warn beside an outage": {3, []*collector.Snapshot{of(warn), down}},
		"unread group":          {3, []*collector.Snapshot{of(warn, failed)}},
		"unread partition":      {3, []*collector.Snapshot{of(warnInPart)}},
		"series cap":            {3, []*collector.Snapshot{{Unmeasured: []collector.Unmeasured{{Name: "g", Reason: "series_cap"}}}}},
		"partial listing":       {3, []*collector.Snapshot{{ListingError: errors.New("loading")}}},
		"no cycle":              {3, []*collector.Snapshot{nil}},
	} {
		if got := report.ExitCode(c.snapshots...); got != c.want {
			t.Errorf("%s: exit code %d, want %d", name, got, c.want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const evil = "a\x1b[2J\nok\u202e\u009b\tb"
	g := reporttest.Group(evil, "orders", time.Hour, 0, 0, 0)
	g.State, g.Commits["orders"][2].Owner = evil, &lag.Owner{ClientID: evil, Host: evil}
	s := reporttest.Measure(evil, []string{evil + "2"}, g, lag.GroupReading{Name: "\xff"}, lag.GroupReading{Name: "", Err: errors.New(evil)})
	s.ListingError, s.Features = errors.New(evil), []lag.Feature{{Name: "record_times", Missing: evil}}
	topic := &s.Groups[0].Topics[0]
	topic.Partitions[2].First.Headers, topic.Partitions[2].Owner.MemberID = map[string]string{evil: evil}, evil
	topic.Diagnosis = alerts.Diagnosis{Cause: alerts.CauseStuckPartition, Evidence: evil, NextStep: evil, Command: evil}
	topic.Routing = alerts.Routing{Labels: map[string]string{"team": evil}, RunbookURL: evil}
	s.Groups[0].Connector = &lag.Connector{Name: evil, State: evil}

	table := written(t, report.Table, s)
	if strings.ContainsFunc(table, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || strings.Contains(table, "\nok") {
		t.Errorf("control characters reach the terminal: %q", table)
	}
	for _, want := range []string{`"a\x1b[2J\nok\u202e\u009b\tb"`, `"\xff"`, `""`} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %s:\n%s", want, table)
		}
	}
	var d report.Document
	if err := json.Unmarshal([]byte(written(t, report.JSON, s)), &d); err != nil || d.Groups[0].Name != evil {
		t.Errorf("JSON does not give the name back: %v", err)
	}
}

func TestWideCharactersKeepColumnsAligned(t *testing.T) {
	table := written(t, report.Table, reporttest.Measure("c", nil, reporttest.Group("注文🚀", "audit", 0, 900), reporttest.Group("abcde\u0301f", "audit", 0, 900)))
	for _, want := range []string{"注文🚀  audit", "abcde\u0301f  audit"} {
		if !strings.Contains(table, want) {
			t.Errorf("want %q in:\n%s", want, table)
		}
	}
}

func TestAbsurdRecordTimeFailsNothing(t *testing.T) {
	s := reporttest.Measure("c", nil, reporttest.Group("g", "clicks", 0, 90, 20_000))
	s.Groups[0].Topics[0].Partitions[0].First.Time = time.UnixMilli(time.Now().UnixMicro())
	if out := written(t, report.JSON, s); !strings.Contains(out, `"time": null`) {
		t.Errorf("want a null time in:\n%s", out)
	}
}
