package page_test

import (
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
)

const incidentTitles = `[...document.querySelectorAll(".incidents .name")].map(a => a.innerText.split(": ").pop())`

func TestAnIncidentLeadsThePageAndThenJoinsTheHistory(t *testing.T) {
	k := kafka.Get(t)
	s := testbed.NewStage(t, k.Addr())
	const group = "wide-<i>late</i>"
	s.CreateTopic("late", 1)
	s.Write("late", 0, 30)
	s.Commit(group, "late", 0, 0)
	l := testbed.Serve(t, "--kafka.server="+k.Addr(), "--group.filter="+group, "--alert.lag.warn=10", "--alert.lag.page=20", "--alert.for=0s")
	b := startBrowser(t)
	b.open(behindPrefix(t, l))
	await(b, incidentTitles, []string{group})
	b.click(".incidents .name")
	b.awaitText("Next step.", "paged at")

	s.Commit(group, "late", 0, 30)
	b.awaitText("lasted")
	b.click(".back a")
	b.wantNoText("Open incidents")
	b.click(`#links [href*="incidents"]`)
	await(b, incidentTitles, []string{group})
	b.click(".hit-groups a")
	b.awaitText("Earlier incidents", "Partitions of late")
}

func TestTheNightsHistoryCanBeReadOnEveryScreen(t *testing.T) {
	s := reporttest.Night(time.Now())
	s.Incidents = append(s.Incidents, reporttest.Flood(120, s.LastSuccess))
	base, b := serveSnapshots(t, s), startBrowser(t)
	b.open(base)
	await(b, incidentTitles, []string{"events", "cleaner"})
	b.awaitText("and 112 more", "team data × 40", "muted until "+s.LastSuccess.Add(2*time.Hour).UTC().Format(time.DateTime))
	b.lookOnBothScreens("open-incidents")

	b.click(".incidents .name")
	await(b, `document.querySelectorAll("tbody tr").length`, 100)
	b.lookOnBothScreens("flood")
	b.click("#groups .empty a")
	await(b, `[...document.querySelectorAll("tbody tr")].map(r => r.innerText.includes("recovered")).filter(Boolean).length + " of " + document.querySelectorAll("tbody tr").length`, "1 of 120")

	b.click(`#links [href*="incidents"]`)
	await(b, incidentTitles, []string{"events", "cleaner", "mailer", "billing"})
	await(b, `[...document.querySelectorAll(".incidents .verdict")].map(e => e.innerText)`, []string{"page", "page", "paged", "paged"})
	b.lookOnBothScreens("history")
	b.pick("payments")
	await(b, incidentTitles, []string{"events", "billing"})
	b.wantNoText("team data")
}

func TestAnIncidentHasTheOffsetsFromBeforeItsReset(t *testing.T) {
	k := kafka.Get(t)
	s := testbed.NewStage(t, k.Addr())
	const group = "wide-reset"
	s.CreateTopic("skipped", 1)
	s.Write("skipped", 0, 5_000)
	s.Commit(group, "skipped", 0, 700)
	s.Join(testbed.MemberOptions{Group: group, Topics: []string{"skipped"}, Idle: true}).Close()
	l := testbed.Serve(t, "--kafka.server="+k.Addr(), "--group.filter="+group, "--alert.for=0s")
	l.Await(testbed.Is(1, "lagwatch_feature_available", "feature", "commit_times"))
	l.AwaitCycleAfter(time.Now())
	s.Commit(group, "skipped", 0, 5_000)

	b := startBrowser(t)
	b.open(behindPrefix(t, l))
	await(b, incidentTitles, []string{group})
	b.click(".incidents .name")
	b.awaitText("past 4,300 records", "--from-file", "Partition 0: 700, moved to 5000")
	b.lookOnBothScreens("reset")
	eval[bool](b, `!!fetch(document.querySelector(".moves a").href).then(r => r.text()).then(text => window.file = text)`)
	await(b, "window.file", "skipped,0,700\n")
	b.click("#groups .name")
	b.awaitText("Partition 0: 700, moved to 5000")
}
