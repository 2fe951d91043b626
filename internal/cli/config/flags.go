// Package config reads the command line and the config file, and turns them
// into the list of clusters to watch.
package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/common/version"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/compat"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/web"
)

// Flags is the command line.
type Flags struct {
	Check       *Check    // nil unless the command is check
	Backtest    *Backtest // likewise
	Wait        *Wait     // likewise
	Files       []string  // each a file, a folder or a glob
	ConfigCheck bool
	StateFile   string // empty for the default
	NoState     bool
	Web         Web
	Prometheus  Prometheus
	Labels      map[string]string // for every series
	Log         promslog.Config
	Notes       []string // what was accepted but has no effect; Clusters adds to it

	inForce        fileSet            // the config files as they were last accepted
	settings       collector.Settings // what all clusters share
	levels         typedLevels
	groups, topics source.Filter
	kafka          kafka.Options
	kafkaName      string
	security       securityFlags
	labels         string
	kinds          kindFlags
	datahub        datahub.Options
	datahubName    string
}

// Check holds the flags of the check command.
type Check struct {
	Groups, Topics []string // exact names; none means all
	JSON           bool
	Timeout        time.Duration
}

// Web says how to serve HTTP.
type Web struct {
	Addresses   []string
	MetricsPath string
	ConfigFile  string      // exporter-toolkit's
	TLS         *tls.Config // from kafka_exporter's flags; nil without them
}

// Parse reads the command line. For --help and --version it writes to out and
// ends the process.
func Parse(args []string, out io.Writer) (*Flags, error) {
	f := &Flags{}
	app, legacy, check := f.commandLine(out)
	args, err := compat.Args(app, args)
	if err == nil {
		err = checkArgs(app, args)
	}
	if err != nil {
		return nil, err
	}
	command, err := app.Parse(args)
	if err != nil {
		return nil, err
	}
	if command == "check" {
		f.Check = check
	}
	return f, f.finish(legacy)
}

func (f *Flags) commandLine(out io.Writer) (*kingpin.Application, *compat.Flags, *Check) {
	app := kingpin.New("lagwatch", "A Prometheus exporter for Kafka consumer lag and checkpoint age.")
	app.UsageWriter(out).Version(version.Print("lagwatch")).HelpFlag.Short('h')
	setHelp(app)

	f.addKafkaFlags(app)
	f.security.add(app)
	f.addCollectFlags(app)
	f.addAlertFlags(app)
	f.kinds.add(app)
	f.addDataHubFlags(app)
	f.Prometheus.add(app)
	f.addProcessFlags(app)
	legacy := compat.AddFlags(app)
	app.Command("serve", "Collect in the background, and serve the gauges and a status page.").Default()
	check := addCheckCommand(app)
	addWaitCommand(app, &f.Wait)
	addBacktestCommand(app, &f.Backtest)
	return app, legacy, check
}

func addCheckCommand(app *kingpin.Application) *Check {
	c := &Check{}
	command := app.Command("check", "Measure once and exit with 0 (ok), 1 (warn), 2 (page) or 3 (could not measure).")
	bindRepeated(command.Flag("group", "Only this group, by its exact name. Repeatable.").PlaceHolder("NAME"), &c.Groups, parseOneName)
	bindRepeated(command.Flag("topic", "Only this topic, by its exact name. Repeatable.").PlaceHolder("NAME"), &c.Topics, parseOneName)
	bind(command.Flag("output", "table or json.").Default("table"), &c.JSON, oneOf(map[string]bool{"table": false, "json": true}))
	bind(command.Flag("timeout", "How long to measure at most.").Default("30s"), &c.Timeout, parsePeriod)
	return c
}

// finish validates and combines flags that depend on each other.
func (f *Flags) finish(legacy *compat.Flags) (err error) {
	if err := f.setThresholds(); err != nil {
		return err
	}
	if err := f.Prometheus.validate(f.Backtest != nil); err != nil {
		return err
	}
	if err := f.setLabels(legacy.Labels(f.labels)); err != nil {
		return err
	}
	if f.Web.TLS, err = legacy.WebTLS(); err != nil {
		return err
	}
	if f.Web.TLS != nil && f.Web.ConfigFile != "" {
		return errors.New("--server.tls.enabled and --web.config.file both set up the web port; give one")
	}
	if f.datahub.URL == "" && len(f.datahub.Pipelines) > 0 {
		return errors.New("--datahub.pipeline needs --datahub.url")
	}
	f.settings.HideLeftTopics = !legacy.ShowAll
	security, notes := f.security.settings(legacy)
	f.kafka.Security, f.Notes = security, slices.Concat(f.Notes, notes, legacy.Notes())
	return nil
}

func parseMetricsPath(text string) (string, error) {
	path := "/" + strings.TrimPrefix(text, "/")
	if web.Serves(path) {
		return "", fmt.Errorf("%s is taken by another page", path)
	}
	if strings.ContainsAny(path, " \t{}?#%") || strings.Contains(path, "//") || strings.Contains(path, "/.") {
		return "", errors.New("is not a plain path, such as /metrics")
	}
	return path, nil
}
