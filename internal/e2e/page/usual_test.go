package page_test

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

func TestTheChartHasTicksAZoneAndWhatIsUsualBehindTheLine(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Night(time.Now())), startBrowser(t)
	// The first chart's shapes, in the order in which they are painted, with their heights out of 100.
	const heights = `Object.fromEntries([...document.querySelector(".chart").querySelectorAll(".usual, .backlog")].map((p, i) => [i + p.getAttribute("class"), p.getBBox().height]))`

	b.open(base + "/group?group=cleaner")
	b.awaitText("Times in UTC", "usual, 1m behind", "It pages when a partition stands for 5m or falls 16m 30s behind (learnt from checkpoints every 1m).")
	await(b, `[...document.querySelectorAll(".chart")].map(c => c.querySelectorAll(".tick").length >= 2 && [...c.querySelectorAll(".time")].every(e => /^\d\d:\d\d$/.test(e.textContent)))`, []bool{true, true})
	if h := eval[map[string]float64](b, heights); h["0usual"] <= 0 || h["1backlog"] < 50*h["0usual"] {
		t.Errorf("a group that is an hour late, and usually a minute, is drawn as %v", h)
	}
	b.lookOnBothScreens("usual")

	b.open(base + "/group?group=mailer")
	if h := eval[map[string]float64](b, heights); h["0usual"] <= h["1backlog"] {
		t.Errorf("a group that is on time is drawn as %v", h)
	}
	await(b, `document.querySelectorAll(".chart")[1].querySelector(".usual").getBBox().width`, 1000)
}
