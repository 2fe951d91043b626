package paging

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// scripted is a replica whose gauges the test sets. With none, its scrapes fail.
type scripted struct {
	addr   string
	gauges atomic.Value
}

func newScripted(t *testing.T, gauges ...string) *scripted {
	s := new(scripted)
	s.set(gauges...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		if text := s.gauges.Load(); text != "" {
			fmt.Fprintln(w, text)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	s.addr = server.Listener.Addr().String()
	return s
}

func (s *scripted) set(gauges ...string) { s.gauges.Store(strings.Join(gauges, "\n")) }

func watching(seconds int) string {
	return fmt.Sprintf(`lagwatch_up{kafka_cluster="k"} 1
lagwatch_watched_seconds{kafka_cluster="k"} %d
kafka_consumergroup_max_alert_level{kafka_cluster="k",consumergroup="nightly",topic="t"} 2`, seconds)
}

func groupPage(group, team, summary string) string {
	return fmt.Sprintf(`kafka_consumergroup_alert{kafka_cluster="k",consumergroup=%q,topic="t",team=%q,signal="lag",level="page",`+
		`summary=%q,advice=%[3]q} 7`, group, team, summary)
}

// brokerFault gives the incident's series for the cluster's owner and for two teams.
func brokerFault(cause, summary string) (gauges string) {
	for _, team := range []string{"", `,team="payments"`, `,team="search"`} {
		gauges += fmt.Sprintf(`kafka_incident_alert{kafka_cluster="k",incident="broker 3",level="page",cause=%q,summary=%q%s} 10`+"\n", cause, summary, team)
	}
	return gauges
}

// The gauges are scripted so that each step waits for the last, and both rulers see the same.
func TestEachRulerSendsAPageOnceAndEndsItOnce(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	for _, ruler := range []string{"Prometheus", "vmalert"} {
		t.Run(ruler, func(t *testing.T) {
			var victoria string
			if ruler == "vmalert" {
				victoria = buildVictoriaMetrics(t)
			}
			t.Parallel()
			old := newScripted(t, watching(86400), groupPage("crashed", "payments", "First."), brokerFault("under_min_isr", "First."))
			young := newScripted(t, watching(60), groupPage("nightly", "search", "It knows no habit."))
			p := startPagerWith(t, stack.Options{Targets: []string{old.addr, young.addr}, Routes: "alertmanager-teams.yml", VictoriaMetrics: victoria})
			alerts := map[string][]string{
				"payments-page %s KafkaConsumerLag": {"consumergroup", "crashed"},
				"payments-page %s KafkaIncident":    {"team", "payments"},
				"search-page %s KafkaIncident":      {"team", "search"},
				"page %s KafkaIncident":             {"team", ""},
			}
			awaitAll := func(status string) {
				for alert, labels := range alerts {
					p.await(fmt.Sprintf(alert, status), labels...)
				}
			}
			awaitAll("firing")

			old.set(watching(86400), groupPage("crashed", "payments", "Second."), brokerFault("partition_offline", "Second."))
			p.awaitSummaries(len(alerts), "Second.")

			// By the time that this page arrives, the rules have seen that the old replica is gone.
			young.set(watching(60))
			old.set()
			awaitValue(t, p.Stack, 0, fmt.Sprintf(`up{instance=%q}`, old.addr))
			young.set(watching(60), groupPage("marker", "unlisted", "Second."))
			p.await("page firing KafkaConsumerLag", "consumergroup", "marker")
			p.awaitSummaries(len(alerts)+1, "Second.")

			old.set(watching(86400), groupPage("crashed", "payments", "Second."), brokerFault("partition_offline", "Second."))
			awaitValue(t, p.Stack, 1, fmt.Sprintf(`up{instance=%q}`, old.addr))
			old.set(watching(86400))
			awaitAll("resolved")

			got, want := map[string]int{}, map[string]int{"page firing KafkaConsumerLag": 1} // the marker
			for _, n := range p.notifications() {
				got[event(n)]++
			}
			for alert := range alerts {
				want[fmt.Sprintf(alert, "firing")], want[fmt.Sprintf(alert, "resolved")] = 1, 1
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("deliveries (-want +got):\n%s", diff)
			}
		})
	}
}

// awaitSummaries waits until Alertmanager holds so many alerts, all with this summary.
func (p *pager) awaitSummaries(count int, summary string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		active, err := p.Active(p.t.Context())
		for _, alert := range active {
			if alert.Annotations["summary"] != summary {
				return fmt.Errorf("%v does not say %q", alert, summary)
			}
		}
		if err == nil && len(active) != count {
			return fmt.Errorf("want %d alerts: %v", count, active)
		}
		return err
	})
}

// Debian's release is older than keep_firing_for.
func buildVictoriaMetrics(t *testing.T) (dir string) {
	skipUnlessHeavy(t, "builds VictoriaMetrics")
	const apps, version = "github.com/VictoriaMetrics/VictoriaMetrics/app/", "v1.148.0"
	return testbed.Install(t, "victoriametrics-"+version, "vmalert", func(dir string) [][]string {
		return [][]string{{"env", "CGO_ENABLED=0", "GOBIN=" + dir, "go", "install", apps + "victoria-metrics@" + version, apps + "vmalert@" + version}}
	})
}
