package page_test

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

func TestThePageAndItsJSONGiveTheHeadroom(t *testing.T) {
	s := reporttest.Incidents()
	s.Groups[3].Topics[0].Capacity = &baseline.Sizing{
		Rate: 82, Members: 1, PeakShare: 1.4, Needed: 3, Recovery: []baseline.Recovery{{Members: 3, Drain: 25 * time.Minute}, {Members: 6, Drain: 8 * time.Minute}},
	}
	base, b := serveSnapshots(t, s), startBrowser(t)
	b.open(base + "/group?group=enricher")
	b.awaitText("It reads up to 82/s with 1 member, and its usual peak takes 140% of that. It would catch up in 25m with 3 members, or in 8m with 6 members.")
	b.lookOnBothScreens("capacity")
	b.click(`#links [href*="api"]`)
	b.awaitText(`"members_needed":3`, `"usual_peak_share":1.4,"recovery":[{"members":3,"drain_seconds":1500},`)
}
