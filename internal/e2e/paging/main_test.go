// Package paging follows consumers on real Kafka through lagwatch, Prometheus and Alertmanager
// to a webhook. The rules are the shipped ones with their waiting times shortened.
package paging

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var kafka = testbed.Share(testbed.Options{Proxied: true})

const root = "../../../"

func TestMain(m *testing.M) { testbed.Main(m) }

// pager is a stack that remembers what it has delivered.
type pager struct {
	*stack.Stack
	t *testing.T

	mu        sync.Mutex
	delivered []stack.Notification
}

func startPager(t *testing.T, targets ...string) *pager {
	t.Helper()
	return startPagerWith(t, stack.Options{Targets: targets})
}

func startPagerWith(t *testing.T, o stack.Options) *pager {
	t.Helper()
	p := &pager{t: t}
	o.RulesDir, o.Speedup, o.Notify = root+"rules", cmp.Or(o.Speedup, 30), p.record
	var err error
	p.Stack, err = stack.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Close()
		if t.Failed() {
			for _, n := range p.notifications() {
				t.Logf("call %d: %s: %s", n.Call, event(n), n.Annotations["summary"])
			}
			t.Log(p.Log())
		}
	})
	return p
}

func (p *pager) record(n stack.Notification) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delivered = append(p.delivered, n)
}

// notifications returns those that have the labels, given as pairs of name and value, oldest first.
func (p *pager) notifications(labels ...string) []stack.Notification {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.delivered), func(n stack.Notification) bool {
		for pair := range slices.Chunk(labels, 2) {
			if n.Labels[pair[0]] != pair[1] {
				return true
			}
		}
		return false
	})
}

// events lists the notifications as "page firing KafkaConsumerLag". Alertmanager repeats an alert
// whenever another in its group changes, so only an event's first delivery counts.
func (p *pager) events(labels ...string) (events []string) {
	for _, n := range p.notifications(labels...) {
		if !slices.Contains(events, event(n)) {
			events = append(events, event(n))
		}
	}
	return events
}

func event(n stack.Notification) string {
	return strings.Join([]string{n.Receiver, n.Status, n.Labels["alertname"]}, " ")
}

// await waits for an event with the labels, and returns its first delivery.
func (p *pager) await(want string, labels ...string) (found stack.Notification) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		for _, found = range p.notifications(labels...) {
			if event(found) == want {
				return nil
			}
		}
		return fmt.Errorf("no %q for %q, only %q", want, labels, p.events(labels...))
	})
	return found
}

// awaitValue waits until the expression has one sample, of this value.
func awaitValue(t *testing.T, s *stack.Stack, want float64, expr string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		got, err := s.Query(t.Context(), expr)
		if err == nil && (len(got) != 1 || float64(got[0].Value) != want) {
			return fmt.Errorf("%s is %v, want %v", expr, got, want)
		}
		return err
	})
}

// wantAnnotations checks that each annotation contains its text.
func wantAnnotations(t *testing.T, n stack.Notification, texts map[string]string) {
	t.Helper()
	for annotation, want := range texts {
		if got := n.Annotations[annotation]; !strings.Contains(got, want) {
			t.Errorf("the %s %q lacks %q", annotation, got, want)
		}
	}
}

// wantPage checks that a link leads to a web page with the text.
func wantPage(t *testing.T, url, text string) {
	t.Helper()
	if body := html.UnescapeString(get(t, url)); !strings.Contains(body, text) {
		t.Errorf("%s lacks %q:\n%s", url, text, body)
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}

// read returns a file of the repository.
func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeConfig(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "lagwatch.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func skipUnlessHeavy(t *testing.T, why string) {
	t.Helper()
	if !testbed.Heavy() {
		t.Skip(why + "; set LAGWATCH_HEAVY=1")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
