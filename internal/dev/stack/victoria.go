package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Debian's vmalert is older than this field, and refuses a file that has it.
var keepFiringFor = regexp.MustCompile(`(?m)^ *keep_firing_for: .*\n`)

// startVictoriaMetrics leaves -search.latencyOffset at its 30s, so every step is slow. With 2s, a
// series that has just begun is not found yet, and an alert resolves when its words change.
func (s *Stack) startVictoriaMetrics(ctx context.Context, o Options, addr string) error {
	if _, err := s.launch("victoria-metrics", "-httpListenAddr="+addr, "-storageDataPath=victoria",
		"-promscrape.config=prometheus.yml", "-promscrape.config.strictParse=false"); err != nil {
		return err
	}
	if err := testbed.Retry(ctx, func() error {
		scraped, err := s.Query(ctx, "lagwatch_up")
		if err == nil && len(scraped) == 0 {
			return errors.New("waiting for VictoriaMetrics to scrape lagwatch")
		}
		return err
	}); err != nil {
		return fmt.Errorf("%w\n%s", err, s.Log())
	}
	for _, name := range []string{"alerts.yml", "recording.yml"} {
		shipped, err := os.ReadFile(filepath.Join(o.RulesDir, name))
		if err != nil {
			return err
		}
		if err := s.write(name, keepFiringFor.ReplaceAllString(Shorten(string(shipped), o.Speedup), "")); err != nil {
			return err
		}
	}
	_, err := s.launch("vmalert", "-httpListenAddr="+testbed.FreeAddr(), "-rule=alerts.yml", "-rule=recording.yml", "-evaluationInterval=1s",
		"-datasource.url="+s.PrometheusURL, "-remoteWrite.url="+s.PrometheusURL, "-remoteWrite.flushInterval=200ms",
		"-notifier.url="+s.AlertmanagerURL, "-external.url="+s.PrometheusURL)
	return err
}
