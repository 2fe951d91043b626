package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
)

// runBacktest replays history from Prometheus, and returns the exit code.
func runBacktest(ctx context.Context, flags *config.Flags, stdout, stderr io.Writer) int {
	b := flags.Backtest
	clusterNamed, err := flags.ReplayedClusters()
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	client, err := prometheusAPI(b)
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	if flags.ConfigCheck {
		_, _ = fmt.Fprintln(stdout, "The configuration is valid.")
		return 0
	}

	shown := newProgress(stderr)
	result, err := backtest.Run(ctx, prometheus.Options{
		API: client, From: b.From, To: b.To, Selector: b.Selector, ClusterLabels: b.ClusterLabels,
		Scope: func(name string) prometheus.Scope {
			c := clusterNamed(name)
			return prometheus.Scope{Name: name, Interval: c.Settings.Interval, Expected: c.Settings.Policy.Expected, Groups: c.Groups.Allows, Topics: c.Topics.Allows}
		},
	}, func(name string) collector.Settings { return clusterNamed(name).Settings }, func(reached time.Time) {
		share := reached.Sub(b.From).Seconds() / b.To.Sub(b.From).Seconds()
		shown.show(fmt.Sprintf("Replayed %.0f%%, up to %s UTC", 100*share, reached.UTC().Format(time.DateTime)))
	})
	shown.clear()
	switch {
	case err != nil:
	case b.JSON:
		err = result.WriteJSON(stdout)
	default:
		err = result.WriteTable(stdout)
	}
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	return 0
}

func prometheusAPI(b *config.Backtest) (v1.API, error) {
	settings := &promconfig.DefaultHTTPClientConfig
	if b.HTTPConfigFile != "" {
		var err error
		if settings, _, err = promconfig.LoadHTTPConfigFile(b.HTTPConfigFile); err != nil {
			return nil, fmt.Errorf("--prometheus.http-config-file: %w", err)
		}
	}
	httpClient, err := promconfig.NewClientFromConfig(*settings, "lagwatch")
	if err != nil {
		return nil, fmt.Errorf("--prometheus.http-config-file: %w", err)
	}
	client, err := api.NewClient(api.Config{Address: b.URL, Client: httpClient})
	if err != nil {
		return nil, fmt.Errorf("--prometheus.url: %w", err)
	}
	return v1.NewAPI(client), nil
}
