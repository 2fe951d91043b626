package page_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

// stage serves snapshots that a test replaces, and has the page refresh as fast as it can.
type stage struct {
	atomic.Pointer[[]*collector.Snapshot]
	url string
}

func newStage(t *testing.T, snapshots ...*collector.Snapshot) *stage {
	s := &stage{}
	s.show(snapshots...)
	s.url = serveChanging(t, func() []*collector.Snapshot { return *s.Load() })
	return s
}

func (s *stage) show(snapshots ...*collector.Snapshot) {
	for _, snapshot := range snapshots {
		snapshot.Interval, snapshot.Took = time.Second, time.Hour // so it is never stale
	}
	s.Store(&snapshots)
}

// readers is a cluster whose groups a, b and c have these commits, of 20,000.
func readers(a, b, c int64) *collector.Snapshot {
	return reporttest.Measure("prod", nil, reporttest.Group("a", "clicks", 0, 100, a), reporttest.Group("b", "clicks", 0, 100, b), reporttest.Group("c", "clicks", 0, 100, c))
}

func unreachable(cluster, why string) *collector.Snapshot {
	return &collector.Snapshot{Cluster: cluster, Err: errors.New(why), LastSuccess: time.Now().Add(-time.Second)}
}

func TestFocusAndSelectionOutliveARefresh(t *testing.T) {
	s, b := newStage(t, readers(19_990, 19_980, 19_970), unreachable("east", "refused")), startBrowser(t)
	b.open(s.url)
	await(b, groupNames, []string{"a", "b", "c"})

	// Every row has the same runbook link. Its row moves, and the link must keep the focus.
	s.show(readers(19_990, 1_000, 2_000), unreachable("east", "refused"))
	await(b, groupNames, []string{"b", "c", "a"})
	eval[chromedp.Void](b, `window.link = document.querySelectorAll("tbody .help")[1]; link.focus()`)
	s.show(readers(3_000, 19_980, 2_001), unreachable("east", "refused"))
	await(b, groupNames, []string{"a", "c", "b"})
	s.show(readers(19_990, 19_980, 2_002), unreachable("east", "refused"))
	await(b, groupNames, []string{"c", "a", "b"})
	await(b, `document.activeElement === link && link.closest("tr").querySelector(".name").textContent`, "c")

	// With its clock stopped, the page never gives up a selection, however long the test takes.
	selected := eval[string](b, `Date.now = () => 0; getSelection().selectAllChildren(document.querySelector(".banner")); getSelection().toString()`)
	s.show(readers(1, 1, 1), unreachable("central", "reset"), unreachable("east", "timed out"))
	b.awaitText("cluster central was last reached")
	await(b, "getSelection().toString()", selected)
	eval[chromedp.Void](b, "getSelection().removeAllRanges()")
	b.awaitText("timed out")
}

func TestBackNeverShowsOldFiguresAsLive(t *testing.T) {
	s, b := newStage(t, readers(19_990, 20_000, 20_000)), startBrowser(t)
	const lag = `document.querySelector("[data-label=Lag]").textContent`
	b.open(s.url)
	await(b, lag, "10")
	// This runs right after the page's own listener, if the browser has kept the page.
	eval[chromedp.Void](b, `addEventListener("pageshow", () => window.markedOld = !document.getElementById("old").hidden);
		addEventListener("pagehide", () => { const later = Date.now() + 3600e3; Date.now = () => later })`)
	b.click("tbody .name")
	s.show(readers(19_923, 20_000, 20_000))
	eval[chromedp.Void](b, "history.back()")
	await(b, `document.querySelector("h1").textContent`, "Consumer groups")
	if !eval[bool](b, `window.markedOld ?? `+lag+` === "77"`) {
		t.Error("after Back, the old figures looked live")
	}
	await(b, lag, "77")
	await(b, `document.getElementById("old").hidden`, true)
}

func TestGroupsThatTieKeepTheirPlaces(t *testing.T) {
	s, b := newStage(t, readers(19_990, 19_900, 19_000)), startBrowser(t)
	const rows = `[...document.querySelectorAll("tbody tr")].map(r => r.querySelector(".name").innerText + " " + r.querySelector("[data-label=Lag]").innerText).join()`
	b.open(s.url)
	await(b, rows, "a 10,b 100,c 1,000")
	s.show(readers(5_000, 4_000, 4_500))
	await(b, rows, "a 15,000,b 16,000,c 15,500")
}

func TestCountsSayWhenAClusterIsMissingFromThem(t *testing.T) {
	base, b := serveSnapshots(t, readers(19_990, 19_900, 19_000), unreachable("east", "refused")), startBrowser(t)
	const tabs = `[...document.querySelectorAll("[aria-label=Status] > *")].map(e => e.textContent)`
	b.open(base + "/?verdict=page")
	await(b, tabs, []string{"All ≥3", "page -", "ok ≥3", "The counts are incomplete"})
	b.look("one-of-two-down")
	b.open(base + "/?verdict=page&cluster=prod")
	await(b, tabs, []string{"All 3", "page 0", "ok 3"})
}
