package page_test

import (
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/internal/web"
)

// serveSnapshots serves the page for states that take an hour or another service to come about.
func serveSnapshots(t *testing.T, snapshots ...*collector.Snapshot) string {
	return serveChanging(t, func() []*collector.Snapshot { return snapshots })
}

func serveChanging(t *testing.T, snapshots func() []*collector.Snapshot) string {
	testbed.SkipIfShort(t)
	server := httptest.NewServer(web.Handler(web.Options{Snapshots: snapshots}))
	t.Cleanup(server.Close)
	return server.URL
}

func wantNoSideScroll(b *browser) {
	b.t.Helper()
	if excess := eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); excess > 0 {
		b.t.Errorf("%s is %d pixels too wide", eval[string](b, "location.href"), excess)
	}
}

// leastContrast is the lowest WCAG contrast ratio of any text on the page.
const leastContrast = `(() => {
	const light = (css) => {
		const [r, g, b] = css.match(/[\d.]+/g).map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const ground = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba") ? ground(e.parentElement) : getComputedStyle(e).backgroundColor;
	return Math.min(...[...document.querySelectorAll("body *")].filter((e) => e.innerText).map((e) => {
		const ratio = light(getComputedStyle(e).color) / light(ground(e));
		return Math.max(ratio, 1 / ratio);
	}));
})()`

// look checks that the page fits the screen and can be read.
func (b *browser) look(name string) {
	b.t.Helper()
	wantNoSideScroll(b)
	if contrast := eval[float64](b, leastContrast); contrast < 4.5 {
		b.t.Errorf("%s on the screen %s has text with a contrast of %.1f", name, b.screenName, contrast)
	}
	b.screenshot(name + "-" + b.screenName)
}

// lookOnBothScreens ends on the phone.
func (b *browser) lookOnBothScreens(name string) {
	b.t.Helper()
	b.screen(1200, "light")
	b.look(name)
	b.screen(360, "dark")
	b.look(name)
}

func TestIncidentsCanBeReadOnEveryScreen(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Incidents()), startBrowser(t)
	for _, name := range []string{"incidents", "runbook", "billing", "backfill", "flink-sessions", "workers"} {
		switch name {
		case "incidents":
			b.open(base)
		case "runbook":
			b.open(base + "/runbook")
		default:
			b.open(base + "/group?group=" + url.QueryEscape(name))
		}
		b.lookOnBothScreens(name)
	}
}

func TestTheRunbooksTablesCanBeReadOnAPhone(t *testing.T) {
	base, b := serveSnapshots(t), startBrowser(t)
	b.screen(360, "light")
	b.open(base + "/runbook")
	const cells = `[...document.querySelectorAll(".runbook td")]`
	if eval[int](b, cells+".length") == 0 {
		t.Fatal("the runbook has no table")
	}
	await(b, cells+`.filter(c => {
		const heading = c.closest("table").querySelectorAll("th")[c.cellIndex].textContent;
		return c.scrollWidth > c.clientWidth || c.getBoundingClientRect().right > innerWidth || !getComputedStyle(c, "::before").content.includes(heading);
	}).map(c => c.textContent)`, []string{})
}
