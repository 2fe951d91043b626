package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var kafka = testbed.Share(testbed.Options{})

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	groupNames = `[...document.querySelectorAll("tbody .name")].map(a => a.textContent)`
	groupRows  = `[...document.querySelectorAll("tbody tr")].map(r => r.cells[0].innerText + " " + r.querySelector("a").innerText)`
)

func configFile(t *testing.T, yaml string) string {
	path := filepath.Join(t.TempDir(), "lagwatch.yml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--config.file=" + path
}

// behindPrefix returns the address at which a proxy serves lagwatch below a path.
func behindPrefix(t *testing.T, l *testbed.Lagwatch) string {
	const prefix = "/tools/lag"
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: l.Addr})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) {
		http.Error(w, "bad gateway", http.StatusBadGateway)
	}
	server := httptest.NewServer(http.StripPrefix(prefix, proxy))
	t.Cleanup(server.Close)
	return server.URL + prefix + "/"
}

func TestNamesStayTextBehindAPrefix(t *testing.T) {
	k := kafka.Get(t)
	s := testbed.NewStage(t, k.Addr())
	const markup = `"><img src=x onerror=alert(1)><script>alert(2)</script>`
	s.CreateTopic("names", 1)
	s.Write("names", 0, 100, testbed.Header("trace", markup))
	names := [][2]string{ // as committed, and as shown
		{markup, markup},
		{"../a/b//c?d=e&f#g%2F+h", "../a/b//c?d=e&f#g%2F+h"},
		{`it's  "so" \ {{.}}`, `it's  "so" \ {{.}}`},
		{"注文 🚀 طلبات", "注文 🚀 طلبات"},
		{"javascript:alert(3)", "javascript:alert(3)"},
		{"two\nlines\u202e", `"two\nlines\u202e"`},
		{strings.Repeat("long", 60), strings.Repeat("long", 60)},
	}
	slices.SortFunc(names, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) }) // as healthy groups are listed
	var shown []string
	for i, name := range names {
		s.Commit(name[0], "names", 0, int64(i))
		shown = append(shown, name[1])
	}
	l := testbed.Serve(t, "--kafka.server="+k.Addr(), "--topic.filter=names", "--group.exclude=(shop|wide)-.*", "--kafka.cluster-name=<b>a&b</b>",
		configFile(t, "overrides: [{match: {topic: names}, show_headers: [trace]}]"))
	base, b := behindPrefix(t, l), startBrowser(t)
	b.screen(360, "light")
	b.open(base)
	b.awaitText(shown...)
	b.screenshot("names")
	if got := eval[[]string](b, groupNames); !slices.Equal(got, shown) {
		t.Errorf("the list has %q, want %q", got, shown)
	}
	wantNoSideScroll(b)

	for i, name := range shown {
		b.follow(fmt.Sprintf(`document.querySelectorAll("tbody .name")[%d].click()`, i))
		b.awaitText(name, fmt.Sprintf("commit %d", i), "trace: "+markup, "Cluster <b>a&b</b>")
		if n := eval[int](b, `document.querySelectorAll("main img, main script").length`); n != 0 {
			t.Errorf("the page of %q has %d elements from a name", name, n)
		}
		wantNoSideScroll(b)
		b.follow(`document.querySelector(".back a").click()`)
	}

	run(b, chromedp.SendKeys(chromedp.CSS("input[name=q]"), `"><IMG`))
	b.follow(`document.querySelector("button").click()`)
	if got := eval[[]string](b, groupNames); !slices.Equal(got, []string{markup}) {
		t.Errorf("the filter leaves %q", got)
	}
	b.open(base + "?per_page=4")
	b.follow(`document.querySelector("[rel=next]").click()`)
	if got := eval[[]string](b, groupNames); !slices.Equal(got, shown[4:]) {
		t.Errorf("the second page has %q", got)
	}
	b.follow(`document.querySelector("#links a:last-child").click()`)
	b.awaitText("lagwatch_up{")

	b.mu.Lock()
	defer b.mu.Unlock()
	for _, address := range b.requested {
		// Chromium asks for an icon of its own accord on the page of metrics.
		if !strings.HasPrefix(address, base) && !strings.HasSuffix(address, "/favicon.ico") {
			t.Errorf("the page asked for %s, outside %s", address, base)
		}
	}
}

func TestExplainsEachStateOnEveryScreen(t *testing.T) {
	k := kafka.Get(t)
	s := testbed.NewStage(t, k.Addr())
	const trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s.CreateTopic("orders", 3)
	s.Write("orders", 0, 4_000)
	s.Write("orders", 1, 15_000, testbed.At(time.Now().Add(-2*time.Hour)), testbed.Header("traceparent", trace), testbed.Header("card", "private"))
	s.Write("orders", 2, 3_000)
	s.DeleteBelow("orders", 0, 1_000)
	s.Begin().Write("orders", 2, 500)
	for group, commits := range map[string][]int64{
		"shop-billing": {400, 2_500, 2_000}, "shop-search": {4_000, 4_200, 3_000}, "shop-mailer": {3_990, 15_000, 3_000},
	} {
		for partition, offset := range commits {
			s.Commit(group, "orders", int32(partition), offset)
		}
	}
	s.Join(testbed.MemberOptions{Group: "shop-billing", Topics: []string{"orders"}, Idle: true})
	l := testbed.Serve(t, "--kafka.server="+k.Addr(), "--group.filter=shop-.*", "--kafka.cluster-name=prod",
		configFile(t, "expected_groups: [shop-payouts]\noverrides: [{match: {topic: orders}, show_headers: [traceparent]}]"))

	b := startBrowser(t)
	grounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		for _, width := range []int64{1200, 920, 360} {
			b.screen(width, scheme)
			b.open(l.URL)
			b.awaitText("retention deleted up to 600 records of partition 0", "expected group is missing", "partition 1 is 10,800 records behind")
			want := []string{"page shop-billing", "page shop-payouts", "warn shop-search", "ok shop-mailer"}
			got := eval[[]string](b, groupRows)
			if !slices.Equal(got, want) {
				t.Errorf("rows = %q, want %q", got, want)
			}
			b.look("list")
			grounds[eval[string](b, "getComputedStyle(document.body).backgroundColor")] = true

			b.follow(`document.querySelector("tbody a").click()`)
			b.awaitText("start 1000", "commit 400", "stable 3000", "end 3500", "Held by", "First waiting: offset 2500", "traceparent: "+trace)
			if strings.Contains(eval[string](b, "document.body.innerHTML"), "private") {
				t.Error("a header that is not allow-listed is on the page")
			}
			parts := eval[[]string](b, `[...document.querySelectorAll("td rect")].filter(r => r.getBoundingClientRect().width > 5).map(r => r.getAttribute("class"))`)
			if want := []string{"lost", "waiting", "done", "waiting", "done", "waiting", "open"}; !slices.Equal(parts, want) {
				t.Errorf("the pictures show %q, want %q", parts, want)
			}
			b.look("group")
		}
	}
	if len(grounds) != 2 {
		t.Errorf("backgrounds = %v, want one for light and one for dark", grounds)
	}
}
