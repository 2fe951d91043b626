package config

import (
	"errors"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// Prometheus says where a history is kept, for backtest and the warm start.
type Prometheus struct {
	URL            string // empty for none
	HTTPConfigFile string // Prometheus's HTTP client config; empty for none
	Selector       string // label matchers without their braces; may be empty
	ClusterLabels  []string
}

func (p *Prometheus) add(app *kingpin.Application) {
	bind(app.Flag("prometheus.url", "A server with Prometheus's query API. The exporter learns the last 15 days from it, and backtest replays it.").PlaceHolder("URL"), &p.URL, parsePrometheusURL)
	bind(app.Flag("prometheus.http-config-file", "A file with Prometheus's HTTP client settings, for TLS and logins.").PlaceHolder("FILE"), &p.HTTPConfigFile, parseText)
	bind(app.Flag("prometheus.selector", `Read only series with these labels, such as job="kafka".`).PlaceHolder("MATCHERS"), &p.Selector, parseSelector)
	bindRepeated(app.Flag("prometheus.cluster-label", "A label that names clusters in the history. Repeatable. Default: the exporter's own, or else offsets tell them apart.").
		PlaceHolder("NAME"), &p.ClusterLabels, parseList)
}

func (p *Prometheus) validate(needed bool) error {
	switch {
	case p.URL != "":
	case needed:
		return errors.New("backtest needs --prometheus.url")
	case p.HTTPConfigFile != "" || p.Selector != "" || len(p.ClusterLabels) > 0:
		return errors.New("the other --prometheus.* flags need --prometheus.url")
	}
	return nil
}

// parsePrometheusURL takes a bare host and port as plain HTTP.
func parsePrometheusURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	_, err := secrets.ParseURL(text)
	return text, err
}

func parseSelector(text string) (string, error) {
	if strings.HasPrefix(text, "{") {
		text = strings.TrimSuffix(text[1:], "}")
	}
	return strings.Trim(text, " ,"), nil
}
