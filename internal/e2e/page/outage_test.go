package page_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// textInView is what the warnings that lie within the screen say.
const textInView = `[...document.querySelectorAll(".grave")].filter((e) => {
	const box = e.getBoundingClientRect();
	return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight;
}).map((e) => e.querySelector("strong").innerText)`

func TestRefreshesItselfAndSaysWhenItIsStale(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	fake, addr := testbed.StartFake(t)
	s := testbed.NewStage(t, addr)
	s.CreateTopic("ticks", 1)
	l := testbed.Serve(t, "--kafka.server="+addr, "--kafka.cluster-name=prod")
	b := startBrowser(t)
	b.open(behindPrefix(t, l))
	b.awaitText("No consumer groups were found")
	b.screenshot("empty")
	run(b, chromedp.SendKeys(chromedp.CSS("input[name=q]"), "half-typed"))

	s.Write("ticks", 0, 1_234)
	s.Commit("live", "ticks", 0, 0)
	b.awaitText("live", "1,234")
	if typed := eval[string](b, "document.activeElement.value"); typed != "half-typed" {
		t.Errorf("after a refresh the focused filter holds %q", typed)
	}

	// With its clock stopped, the page never gives up a selection, however long the test takes.
	eval[chromedp.Void](b, `Date.now = () => 0; getSelection().selectAllChildren(document.querySelector("td.figure"))`)
	fake.Close()
	b.awaitText("Stale: cluster prod was last reached", "Figures are held")
	if selected := eval[string](b, "getSelection().toString()"); selected != "1,234" {
		t.Errorf("the banner came, but the selection is now %q", selected)
	}
	b.look("kafka-down-held")

	eval[chromedp.Void](b, "getSelection().removeAllRanges()")
	b.awaitText("There are no figures")
	b.look("kafka-down")
	l.Kill()
	b.awaitText("lagwatch is not answering")
	b.look("lagwatch-down")
}

func TestAScrolledPhoneShowsThatFiguresAreOld(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	fake, addr := testbed.StartFake(t)
	s := testbed.NewStage(t, addr)
	s.CreateTopic("ticks", 12)
	s.Commit("live", "ticks", 0, 0)
	l := testbed.Serve(t, "--kafka.server="+addr)
	b := startBrowser(t)
	b.screen(360, "dark")
	b.open(l.URL + "/group?group=live")
	b.awaitText("Partitions of ticks")
	eval[chromedp.Void](b, `scrollTo(0, 1000); Date.now = () => 0; getSelection().selectAllChildren(document.querySelector("h1"))`)
	await(b, textInView, []string{})

	fake.Close()
	await(b, textInView, []string{"Not live:"})
	l.Kill()
	await(b, textInView, []string{"Stale: lagwatch is not answering."})
	if y := eval[float64](b, "scrollY"); y < 900 {
		t.Errorf("the page has scrolled back to %v", y)
	}
}

func TestAnEmptyListOfPagesIsNotGoodNewsInAnOutage(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	fake, addr := testbed.StartFake(t)
	s := testbed.NewStage(t, addr)
	s.CreateTopic("ticks", 1)
	s.Write("ticks", 0, 20)
	s.Commit("behind", "ticks", 0, 0)
	l := testbed.Serve(t, "--kafka.server="+addr, "--alert.lag.warn=5", "--alert.lag.page=10")
	b := startBrowser(t)
	b.open(l.URL + "/?verdict=page")
	await(b, groupRows, []string{"page behind"})

	fake.Close()
	b.awaitText("There are no figures to show")
	b.wantNoText("No group matches")
	await(b, `document.querySelector("[aria-current]").textContent`, "page -")
}

func TestOneOfThreeBrokersIsDown(t *testing.T) {
	testbed.SkipUnlessHeavy(t)
	t.Parallel()
	k := testbed.StartKafka(t, testbed.Options{Nodes: 3, Properties: map[string]string{"offsets.topic.num.partitions": "3"}})
	servers := strings.Join(k.Addrs(), ",")
	s := testbed.NewStage(t, servers)
	s.CreateTopic("replicated", 3)
	if _, err := s.Admin.CreateTopic(t.Context(), 3, 1, nil, "single"); err != nil {
		t.Fatal(err)
	}
	for _, topic := range []string{"replicated", "single"} {
		for p := range int32(3) {
			s.Write(topic, p, 100)
			s.Commit("reads-"+topic, topic, p, 60)
		}
	}
	topics, err := s.Admin.ListTopics(t.Context(), "single")
	if err != nil {
		t.Fatal(err)
	}
	l := testbed.Serve(t, "--kafka.server="+servers, "--collect.timeout=5s")
	b := startBrowser(t)
	b.open(l.URL)
	await(b, groupRows, []string{"ok reads-replicated", "ok reads-single"})

	const lost = 1
	k.Nodes[slices.IndexFunc(k.Nodes, func(n *testbed.Node) bool { return n.ID == topics["single"].Partitions[lost].Leader })].Stop()
	await(b, `[...document.querySelectorAll("tbody tr")].map(r => r.cells[0].innerText + " " + r.querySelector("[data-label=Lag]").innerText)`, []string{"page -", "ok 120"})
	b.awaitText("single: partition 1 is offline")
	b.look("partial-outage")

	b.open(l.URL + "/group?group=reads-single")
	b.awaitText("single: the offsets of 1 of 3 partitions could not be read")
	await(b, `[...document.querySelectorAll(".partitions tbody tr")].map(r => r.cells[0].textContent + "|" + r.cells[2].innerText)`, []string{"1 page|-", "0 |40", "2 |40"})
	b.look("partial-outage-group")
}
