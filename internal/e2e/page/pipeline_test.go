package page_test

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

// cleaner has hung for an hour, so the two stages after it have nothing to read.
func TestTheChainShowsTheDelayAtEachHop(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Night(time.Now())), startBrowser(t)
	const hops = `[...document.querySelectorAll(".hop")].map(h => [...h.querySelectorAll(".title > *, .note")].map(e => e.innerText)
		.concat([...h.querySelectorAll("dd")].map(e => e.innerText.split(" ")[0])).join("; "))`
	const places = `[...document.querySelectorAll(".hop")].map(h => h.getBoundingClientRect())`
	want := []string{
		"cleaner; at fault; reads raw, writes clean; 1h; 1h", "enricher; starved; reads clean, writes rich; 0s; 1h", "loader; starved; reads rich; 0s; 1h",
	}
	b.open(base + "/?group=enricher")
	b.awaitText("Upstream.", `"cleaner"`)
	b.click("tbody .name")
	b.awaitText("Upstream", "Next step.")
	await(b, hops, want)
	await(b, places+`.every((box, i, all) => !i || box.left > all[i-1].right)`, true)
	b.lookOnBothScreens("chain")
	await(b, places+`.every((box, i, all) => !i || box.top > all[i-1].bottom)`, true)

	b.click(".at-fault a")
	await(b, `document.querySelector(".hop.own .name").innerText`, "cleaner")
	await(b, hops, want)
	b.open(base + "/group?group=billing")
	await(b, hops, []string{})
}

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
