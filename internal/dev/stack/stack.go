// Package stack runs real Prometheus and Alertmanager on loopback with the shipped rules,
// and receives what Alertmanager sends. It takes the programs from PATH.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Options describe a stack.
type Options struct {
	RulesDir string   // holds alerts.yml, recording.yml and examples/
	Targets  []string // host:port, scraped each second
	// Routes names Alertmanager's config in examples/. Empty means alertmanager.yml.
	Routes string
	// Speedup divides the waiting times of the rules and of Alertmanager. The least, 1, leaves them as shipped.
	Speedup int
	// VictoriaMetrics is a folder with that program and vmalert, to run in Prometheus's place.
	VictoriaMetrics string
	// Notify is called for each alert that Alertmanager delivers, one call at a time.
	Notify func(Notification)
}

// Stack is a running Prometheus and Alertmanager.
type Stack struct {
	PrometheusURL, AlertmanagerURL string

	dir       string
	webhook   *httptest.Server
	processes []*testbed.Process
}

// Start returns once Prometheus has scraped a target and is loading the rules. ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Stack, error) {
	dir, err := os.MkdirTemp("", "lagwatch-stack-")
	if err != nil {
		return nil, err
	}
	s := &Stack{dir: dir, webhook: httptest.NewServer(Webhook(o.Notify))}
	if err := s.start(ctx, o); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context, o Options) error {
	alertmanagerAddr, prometheusAddr := testbed.FreeAddr(), testbed.FreeAddr()
	s.AlertmanagerURL, s.PrometheusURL = "http://"+alertmanagerAddr, "http://"+prometheusAddr

	routes := cmp.Or(o.Routes, "alertmanager.yml")
	if err := errors.Join(s.install(o, filepath.Join("examples", routes)), s.writePrometheusConfig(o.Targets, alertmanagerAddr)); err != nil {
		return err
	}
	if _, err := s.launch(AlertmanagerProgram(), "--config.file="+routes, "--storage.path=alertmanager",
		"--web.listen-address="+alertmanagerAddr, "--web.external-url="+s.AlertmanagerURL, "--cluster.listen-address="); err != nil {
		return err
	}
	if o.VictoriaMetrics != "" {
		return s.startVictoriaMetrics(ctx, o, prometheusAddr)
	}
	// For some seconds after a reload Prometheus 2 knows no Alertmanager. What fires then arrives only when it is resent.
	prometheus, err := s.launch("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=prometheus",
		"--web.listen-address="+prometheusAddr, "--web.external-url="+s.PrometheusURL, "--rules.alert.resend-delay=10s")
	if err != nil {
		return err
	}

	// Discovery takes seconds, which shortened rules would report as lagwatch being down. So they come second.
	if err := testbed.Retry(ctx, func() error { return s.ready(ctx) }); err != nil {
		return fmt.Errorf("%w\n%s", err, s.Log())
	}
	if err := errors.Join(s.install(o, "alerts.yml"), s.install(o, "recording.yml")); err != nil {
		return err
	}
	prometheus.Signal(syscall.SIGHUP)
	return nil
}

func (s *Stack) ready(ctx context.Context) error {
	var found struct{ ActiveAlertmanagers []struct{} }
	if err := s.API(ctx, "alertmanagers", nil, &found); err != nil {
		return err
	}
	scraped, err := s.Query(ctx, "lagwatch_up")
	if err == nil && (len(scraped) == 0 || len(found.ActiveAlertmanagers) == 0) {
		return errors.New("waiting for Prometheus to find lagwatch and Alertmanager")
	}
	var status struct{}
	return errors.Join(err, getJSON(ctx, s.AlertmanagerURL+"/api/v2/status", &status))
}

// AlertmanagerProgram prefers the upstream name to Debian's.
func AlertmanagerProgram() string {
	if _, err := exec.LookPath("alertmanager"); err == nil {
		return "alertmanager"
	}
	return "prometheus-alertmanager"
}

func (s *Stack) launch(program string, args ...string) (*testbed.Process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	p, err := testbed.Launch(cmd)
	if err == nil {
		s.processes = append(s.processes, p)
	}
	return p, err
}

func (s *Stack) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600)
}

// Log returns the end of what each program has printed.
func (s *Stack) Log() (log string) {
	for _, p := range s.processes {
		log += p.Tail()
	}
	return log
}

// Close kills the programs and deletes their data.
func (s *Stack) Close() {
	for _, p := range s.processes {
		p.Kill()
	}
	s.webhook.Close()
	_ = os.RemoveAll(s.dir)
}
