package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// ruleSet says which rules a Prometheus loads.
type ruleSet int

const (
	noRules      ruleSet = iota
	shippedRules         // rules/*.yml
)

const prometheusConfig = `global: {scrape_interval: %[1]s, scrape_timeout: %[1]s, evaluation_interval: %[1]s}
rule_files: ["rules-*.yml"]
alerting:
  alertmanagers: [{static_configs: [{targets: [%[2]s]}]}]
scrape_configs:
  - job_name: exporter
    static_configs: [{targets: [%[2]s]}]
`

// prometheus is a real Prometheus that scrapes one exporter.
type prometheus struct {
	*testbed.Process
	api   stack.Stack
	relay *httptest.Server // passes its scrapes on, and takes its alerts as Alertmanager would
}

func startPrometheus(parent string, e *exporter, rules ruleSet) (*prometheus, error) {
	dir, err := os.MkdirTemp(parent, "prometheus")
	if err == nil && rules != noRules {
		err = copyRules(dir)
	}
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("/metrics", e)
	routes.HandleFunc("/api/v2/alerts", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	address := testbed.FreeAddr()
	p := &prometheus{api: stack.Stack{PrometheusURL: "http://" + address}, relay: httptest.NewServer(routes)}
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, prometheusConfig, interval, p.relay.Listener.Addr()), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	cmd.Dir = dir
	p.Process, err = testbed.Launch(cmd)
	return p, err
}

func copyRules(dir string) error {
	files, _ := filepath.Glob("rules/*.yml")
	if len(files) == 0 {
		return errors.New("there is no rules/*.yml: run the benchmark from the top of the checkout")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "rules-"+filepath.Base(file)), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (p *prometheus) close() {
	p.Kill()
	p.relay.Close()
}

// value returns the sum of a query's result.
func (p *prometheus) value(ctx context.Context, query string) (sum float64, err error) {
	samples, err := p.api.Query(ctx, query)
	for _, s := range samples {
		sum += float64(s.Value)
	}
	return sum, err
}
