package page_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

// controls is the word in the search box, and then the filters that the list says it has.
const controls = `[document.querySelector("[name=q]").value, ...[...document.querySelectorAll(".filters a")].map(a => a.innerText)]`

func TestTheViewAndItsControlsAgree(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Incidents()), startBrowser(t)
	b.open(base + "/?verdict=page")
	all := []string{"billing", "enricher", "backfill"}
	await(b, groupNames, all)

	run(b, chromedp.SendKeys(chromedp.CSS("input[name=q]"), "bill"))
	b.click("form button")
	await(b, controls, []string{"bill", "search bill ×"})
	b.click("tbody .name")
	b.click(".back a")
	await(b, controls, []string{"bill", "search bill ×"})
	await(b, groupNames, []string{"billing"})
	await(b, `document.querySelector("[aria-current]").textContent`, "page 1")

	eval[chromedp.Void](b, "history.go(-3)")
	await(b, groupNames, all)
	await(b, controls, []string{""})

	b.open(base + "/?topic=orders")
	await(b, controls, []string{"", "topic orders ×"})
	b.click(`tbody .chip[href*="data"]`)
	await(b, controls, []string{"", "topic orders ×", "label team=data ×"})
	await(b, groupNames, []string{"enricher", "backfill"})
	b.look("filters")
	b.click(".filters a")
	await(b, controls, []string{"", "label team=data ×"})
}

func TestAWrongAddressOffersTheWayOn(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Incidents()), startBrowser(t)
	for _, address := range []string{"/group?cluster=old&group=spark:etl/daily", "/group/spark:etl/daily"} {
		b.open(base + address)
		b.wantNoText("deleted")
		b.look("wrong-address")
		b.click(".message a")
		b.awaitText("Cluster prod", "Partitions of clicks")
	}
	b.open(base + "/no/such/page")
	b.awaitText("Page not found")
	await(b, `getComputedStyle(document.querySelector("header")).display`, "flex")
	b.click(".back a")
	b.awaitText("Consumer groups")
}

func TestReasonsLeadToTheRunbookAndTheCommandIsCopiedWhole(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Incidents()), startBrowser(t)
	b.screen(360, "light")
	for link, heading := range map[string]string{".reasons .help": "KafkaConsumerCheckpointOverdue", ".diagnosis .help": "stuck_partition"} {
		b.open(base + "/group?group=billing")
		b.click(link)
		await(b, `document.querySelector(":target").textContent`, heading)
	}

	b.open(base + "/group?group=billing")
	eval[chromedp.Void](b, `document.oncopy = () => { window.copied = getSelection().toString() }`)
	run(b, chromedp.Click(chromedp.CSS("button.copy")))
	await(b, "window.copied", reporttest.SkipCommand)
}

func TestTheRunbookLeadsBackToTheGroupAndTheFilter(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Incidents()), startBrowser(t)
	b.screen(360, "light")
	const linksInView = `[...document.querySelectorAll(".back a")].filter(a => document.elementFromPoint(a.getBoundingClientRect().x + 5, a.getBoundingClientRect().y + 5) === a).map(a => a.innerText)`
	for _, waysBack := range [][]string{{".back:first-child a", ".back a"}, {".back:last-child a"}} {
		b.open(base + "/?q=bill")
		b.click("tbody .name")
		b.click(".diagnosis .help")
		await(b, linksInView, []string{"← billing", "← Back to the list"})
		await(b, `document.querySelector(":target").getBoundingClientRect().top >= document.querySelector(".way-back").getBoundingClientRect().bottom`, true)
		for _, link := range waysBack {
			b.click(link)
		}
		await(b, controls, []string{"bill", "search bill ×"})
	}
}

func TestAGroupWithNoTopicKeepsItsTeam(t *testing.T) {
	base, b := serveSnapshots(t, reporttest.Night(time.Now())), startBrowser(t)
	b.open(base + "/?q=unused")
	b.pick("data")
	await(b, `[...document.querySelectorAll("tbody .name, tbody .chip")].map(e => e.innerText)`, []string{"unused", "team data"})
}

func TestThePickerShowsOnlyOneTeamsTopics(t *testing.T) {
	s := reporttest.Incidents()
	billing, sessions := &s.Groups[1], s.Groups[4].Topics[0]
	sessions.Routing.Labels = map[string]string{"team": "data"}
	billing.Topics = append(billing.Topics, sessions) // its topic orders pages, and belongs to payments
	base, b := serveSnapshots(t, s), startBrowser(t)
	b.screen(360, "light")
	b.open(base + "/?topic=")
	await(b, `[...document.querySelectorAll("option")].map(o => o.text)`, []string{"Any team", "data", "payments", "No team"})
	b.pick("data")
	await(b, groupRows, []string{"page enricher", "page backfill", "ok billing"})
	b.wantNoText("Stuck partition", "team payments")
	b.look("one-team")
	b.pick("payments")
	await(b, groupRows, []string{"page billing", "unknown payroll"})
	await(b, controls, []string{"", "label team=payments ×"})
	b.pick("Any team")
	await(b, controls, []string{""})
}
