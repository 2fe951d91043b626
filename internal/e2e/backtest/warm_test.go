package backtest_test

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/warm"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const (
	warmSeconds = 4 * day // of history, which ends now
	warmScrape  = 3 * time.Minute
	warmCrash   = warmSeconds + 5*hour + 1800
)

func jobs(began time.Time) *world {
	return &world{began: began, consumers: []consumer{{"hourly", "a", hourly}, {"nightly", "a", nightly}, {"prompt", "b", hangs(warmCrash, 0)}}}
}

// firstPages watches a day and a half from now, and returns when each group first had a finding that pages.
func firstPages(t *testing.T, began time.Time, from config.Prometheus) map[string]time.Duration {
	w := jobs(began)
	w.second = warmSeconds
	cluster := config.Cluster{Settings: w.settings(time.Minute, collector.Automatic)}
	c := collector.New(w, cluster.Settings, nil)
	if from.URL != "" {
		var log testLog
		warm.New(from, slog.New(slog.NewTextHandler(&log, nil)), prometheus.NewRegistry()).Teach(t.Context(), []warm.Pupil{{Cluster: cluster, Collector: c}})
		testbed.Eventually(t, func() error {
			if c.Collect(t.Context()); !strings.Contains(log.String(), "Learnt from") && !strings.Contains(log.String(), "WARN") {
				return errors.New("it has not learnt yet")
			}
			return nil
		})
		if strings.Count(log.String(), "\n") != 1 {
			t.Errorf("something was left out:\n%s", log.String())
		}
	}
	pages := map[string]time.Duration{}
	for ; w.second < warmSeconds+36*hour; w.second += 60 {
		for _, g := range c.Collect(t.Context()).Groups {
			if _, paged := pages[g.Name]; !paged && g.Level() == alerts.Page {
				pages[g.Name] = time.Duration(w.second-warmCrash) * time.Second
			}
		}
	}
	return pages
}

type testLog struct {
	sync.Mutex
	text strings.Builder
}

func (l *testLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func (l *testLog) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func TestAWarmStartKnowsJobsAtOnce(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h, w := history{}, jobs(time.Now().Add(-warmSeconds*time.Second).Truncate(time.Second))
	// Another cluster has the same names, and there nothing ever waits.
	other := &world{began: w.began, consumers: []consumer{{"hourly", "a", prompt}, {"nightly", "a", prompt}}, end: func(second int64) int64 { return 5e7 + second }}
	scrapers := map[string]func(h history, target string){
		"kafka_exporter": func(h history, target string) {
			w.scrape(h, kafkaExporter, target+`,instance="own"`)
			other.scrape(h, kafkaExporter, target+`,instance="other"`)
		},
		"only sums":             func(h history, target string) { w.scrape(h, kafkaExporterSums, target) },
		"lagwatch at partition": w.lagwatch(warmScrape, collector.ByPartition),
		"lagwatch at topic":     w.lagwatch(warmScrape, collector.ByTopic),
		"lagwatch at auto":      w.lagwatch(warmScrape, collector.Automatic),
	}
	if !testbed.Heavy() {
		maps.DeleteFunc(scrapers, func(name string, _ func(history, string)) bool {
			return name != "kafka_exporter" && name != "lagwatch at auto"
		})
	}
	for ; w.second < warmSeconds; w.second += int64(warmScrape.Seconds()) {
		other.second = w.second
		for name, scrape := range scrapers {
			scrape(h, fmt.Sprintf("job=%q", name))
		}
	}

	if _, paged := firstPages(t, w.began, config.Prometheus{})["nightly"]; !paged {
		t.Error("the nightly job does not page after a cold start either, so this test shows nothing")
	}
	for server, url := range h.andVictoriaMetrics(t, h.serve(t)) {
		for name := range scrapers {
			t.Run(server+"/"+name, func(t *testing.T) {
				pages := firstPages(t, w.began, config.Prometheus{URL: url, Selector: fmt.Sprintf("job=%q", name)})
				if after := pages["prompt"]; len(pages) != 1 || after <= 0 || after > 8*time.Minute {
					t.Errorf("pages, from the crash of the prompt group: %v", pages)
				}
			})
		}
	}
}

func TestTheExporterStartsWarm(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	_, broker := testbed.StartFake(t)
	h, w := history{}, jobs(time.Now().Add(-warmSeconds*time.Second))
	w.end = func(second int64) int64 { return 2000 + second/60 }
	for ; w.second < warmSeconds; w.second += int64(warmScrape.Seconds()) {
		w.scrape(h, kafkaExporter, `job="kafka"`)
	}
	stage := testbed.NewStage(t, broker)
	for _, topic := range []string{"a", "b"} {
		stage.CreateTopic(topic, worldPartitions)
		for p := range int32(worldPartitions) {
			stage.Write(topic, p, int(w.offset(w.second)))
		}
	}
	for _, c := range w.consumers {
		for p, offset := range w.view(c).commits {
			stage.Commit(c.group, c.topic, int32(p), offset)
		}
	}
	const failures, usualWait = "lagwatch_warm_start_failures_total", "kafka_consumergroup_usual_wait_seconds"
	serve := func(flags ...string) *testbed.Lagwatch {
		return testbed.Serve(t, append(flags, "--kafka.server="+broker, "--state.file=off", "--collect.granularity=partition")...)
	}

	url := h.serve(t)
	serve("--prometheus.url="+url).Await(testbed.Is(0, failures), // the next runs are due in an hour, and in two
		testbed.Between(0.7*hour, 1.1*hour, usualWait, "consumergroup", "hourly"), testbed.Between(1.9*hour, 2.1*hour, usualWait, "consumergroup", "nightly"))

	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer refusing.Close()
	for why, flags := range map[string][]string{
		"401":        {"--prometheus.url=" + strings.Replace(refusing.URL, "//", "//me:s3cret@", 1)},
		"no history": {"--prometheus.url=" + url, `--prometheus.selector=job="none"`},
	} {
		exporter := serve(flags...)
		exporter.Await(testbed.AtLeast(1, failures), testbed.Present("kafka_consumergroup_lag_sum", "consumergroup", "nightly"))
		if exporter.AwaitLog(why); strings.Contains(exporter.Log(), "s3cret") {
			t.Errorf("the log has the password:\n%s", exporter.Log())
		}
	}
}

func TestAlertsAwaitAWarmStartOnlyBriefly(t *testing.T) {
	opens := func(await time.Duration) time.Duration {
		w := &world{began: began, consumers: []consumer{{"hangs", "a", hangs(4*hour, 0)}}}
		settings := w.settings(time.Minute, collector.Automatic)
		settings.Policy.For = new(time.Duration)
		c := collector.New(w, settings, nil)
		for ; w.second < 5*hour; w.second += 60 {
			if w.second == 4*hour+120 {
				c.AwaitLessons(await)
			}
			if open := c.Collect(t.Context()).Incidents; len(open) > 0 && open[0].State == incident.Open {
				break
			}
		}
		return time.Duration(w.second-4*hour) * time.Second
	}
	if usual, waiting := opens(0), opens(10*time.Minute); usual > 6*time.Minute || waiting != 12*time.Minute {
		t.Errorf("it opens after %v, and while lessons are awaited after %v", usual, waiting)
	}
}
