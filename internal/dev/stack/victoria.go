package stack

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// startVictoriaMetrics leaves its queries and vmalert's 30s behind the clock, as they are by default, so every step is slow.
func (s *Stack) startVictoriaMetrics(ctx context.Context, o Options, addr string) error {
	if _, err := s.launch(filepath.Join(o.VictoriaMetrics, "victoria-metrics"), "-httpListenAddr="+addr, "-storageDataPath=victoria",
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
	if err := errors.Join(s.install(o, "alerts.yml"), s.install(o, "recording.yml")); err != nil {
		return err
	}
	_, err := s.launch(filepath.Join(o.VictoriaMetrics, "vmalert"), "-httpListenAddr="+testbed.FreeAddr(),
		"-rule=alerts.yml", "-rule=recording.yml", "-evaluationInterval=1s",
		"-datasource.url="+s.PrometheusURL, "-remoteWrite.url="+s.PrometheusURL,
		"-notifier.url="+s.AlertmanagerURL, "-external.url="+s.PrometheusURL)
	return err
}
