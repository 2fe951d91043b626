package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

func TestCheckLeadsWithSharedIncidentsAndSaysWhoIsMuted(t *testing.T) {
	s := reporttest.Night(time.Date(2027, 1, 15, 4, 0, 0, 0, time.UTC))
	s.Incidents = append(s.Incidents, reporttest.Flood(30, s.LastSuccess))
	lead, rest, _ := strings.Cut(strings.Join(strings.Fields(written(t, report.Table, s)), " "), "STATUS")
	for _, text := range []string{"Incident (page), traffic surge: events", "12 times its usual", "next step: Ask the owner", "groups: reader-0016, ", "and 10 more"} {
		if !strings.Contains(lead, text) {
			t.Errorf("check does not lead with %q: %s", text, lead)
		}
	}
	if !strings.Contains(rest, "note: muted until 2027-01-15 06:00:00 UTC: it raises no alert") {
		t.Errorf("check does not say that migrated is muted: %s", rest)
	}
	if !strings.Contains(rest, "loader on rich (classic, Stable, 1 member) cause: upstream.") {
		t.Errorf("check does not say that loader is starved: %s", rest)
	}
	if !strings.Contains(rest, "habit: it pages when a partition stands for 5m or falls 16m 30s behind (learnt from checkpoints every 1m)") {
		t.Errorf("check does not give the habit: %s", rest)
	}
	if in := decoded(t, s).Incidents; len(in) != 2 || len(in[0].Groups) != 30 || in[1].Subject != "cleaner" {
		t.Errorf("the JSON has the incidents %+v", in)
	}
}
