package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

func (f *Flags) addKafkaFlags(app *kingpin.Application) {
	bindRepeated(app.Flag("kafka.server", "A broker to start from. Repeatable, or a comma-separated list. Default: "+defaultServer+".").
		PlaceHolder("HOST:PORT"), &f.kafka.Servers, parseServers)
	bind(app.Flag("kafka.cluster-name", "The kafka_cluster label. Default: the first server's address.").PlaceHolder("NAME"), &f.kafkaName, parseText)
	app.Flag("kafka.labels", "Labels for every series.").PlaceHolder("K=V,K=V").StringVar(&f.labels)
	for _, kind := range []string{"group", "topic"} {
		filter := &f.groups
		if kind == "topic" {
			filter = &f.topics
		}
		bind(app.Flag(kind+".filter", fmt.Sprintf("Only %ss whose name holds a match.", kind)).PlaceHolder("REGEX"), &filter.Include, parseFilter)
		bind(app.Flag(kind+".exclude", fmt.Sprintf("No %ss whose name holds a match.", kind)).PlaceHolder("REGEX"), &filter.Exclude, parseFilter)
	}
}

func (f *Flags) addCollectFlags(app *kingpin.Application) {
	s := &f.settings
	bind(app.Flag("collect.interval", "Time between the starts of two cycles.").Default("15s"), &s.Interval, parsePeriod)
	bind(app.Flag("collect.timeout", "Time for one cycle. Default: the interval.").PlaceHolder("TIME"), &s.Timeout, parsePeriod)
	bind(app.Flag("collect.fetch-budget", "Record data to read in each cycle. 0 reads no record of your topics.").Default("16MiB"),
		&f.kafka.FetchBudget, parseBytes)
	bind(app.Flag("collect.remote-budget", "Record data to read from tiered storage in each cycle. May be 0.").Default("4MiB"), &f.kafka.RemoteBudget, parseBytes)
	bind(app.Flag("collect.granularity", "partition; auto for detail only where a group is not ok; or topic for no series with a partition label.").Default("partition"),
		&s.Granularity, oneOf(map[string]collector.Granularity{"partition": collector.ByPartition, "topic": collector.ByTopic, "auto": collector.Automatic}))
	bind(app.Flag("collect.detail-budget", "At the granularity auto, the most series with a partition label.").Default("20000"), &s.DetailBudget, parseInt)
	app.Flag("collect.partition-owners", "Export the client and host that hold each partition.").BoolVar(&s.PartitionOwners)
	bind(app.Flag("collect.max-series", "Drop groups past this many series in a cluster. 0 is no cap.").Default("5000000"), &s.MaxSeries, parseInt)
	bind(app.Flag("shard", "Measure only part I of N of the groups, with I from 0.").Default("0/1"), &s.Shard, parseShard)
}

func (f *Flags) addDataHubFlags(app *kingpin.Application) {
	d := &f.datahub
	bind(app.Flag("datahub.url", "DataHub's metadata service, to watch its Actions pipelines.").PlaceHolder("URL"), &d.URL, parseText)
	bind(app.Flag("datahub.token-file", "A file with DataHub's access token. Default: the token in $"+datahubTokenVariable+".").
		PlaceHolder("FILE"), &d.TokenFile, parseText)
	bind(app.Flag("datahub.name", "DataHub's kafka_cluster label. Default: the URL's host.").PlaceHolder("NAME"), &f.datahubName, parseText)
	bindRepeated(app.Flag("datahub.pipeline", "A pipeline that must have a checkpoint. Repeatable.").PlaceHolder("NAME"), &d.Pipelines, parseOneName)
	app.Flag("datahub.record-times", "Poll one event of each waiting pipeline for its time.").BoolVar(&d.RecordTimes)
}

func (f *Flags) addProcessFlags(app *kingpin.Application) {
	bindRepeated(app.Flag("config.file", "A YAML file with clusters, expected groups and overrides; or a folder or glob of them. Repeatable. SIGHUP reloads them.").
		PlaceHolder("FILE"), &f.Files, func(text string) ([]string, error) {
		if text == "" {
			return nil, nil
		}
		return []string{text}, secrets.CheckPlain(text)
	})
	app.Flag("config.check", "Validate the flags and files, and exit.").BoolVar(&f.ConfigCheck)
	bind(app.Flag("state.file", "Where to keep clocks, habits and open alerts across restarts; or off. Default: ~/.local/state/lagwatch/state.gz.").
		PlaceHolder("FILE"), &f.StateFile, func(text string) (string, error) {
		f.NoState = text == "" || isOff(text)
		return parseText(text)
	})

	bindRepeated(app.Flag("web.listen-address", "Where to serve HTTP. Repeatable.").Default(":9308"), &f.Web.Addresses, parseOneName)
	bind(app.Flag("web.telemetry-path", "The path of the gauges.").Default("/metrics"), &f.Web.MetricsPath, parseMetricsPath)
	bind(app.Flag("web.config.file", "An exporter-toolkit file for TLS and basic auth on the web port.").PlaceHolder("FILE"), &f.Web.ConfigFile, parseText)

	bind(app.Flag("log.level", "debug, info, warn or error. Default: info; check logs nothing.").PlaceHolder("LEVEL"), &f.Log.Level,
		func(text string) (*promslog.Level, error) {
			level := promslog.NewLevel()
			if level.Set(strings.Replace(canonical(text), "warning", "warn", 1)) != nil {
				return nil, errors.New("is not one of debug, info, warn, error")
			}
			return level, nil
		})
	bind(app.Flag("log.format", "logfmt or json.").Default("logfmt"), &f.Log.Format,
		func(text string) (*promslog.Format, error) {
			format := promslog.NewFormat()
			if format.Set(canonical(text)) != nil {
				return nil, errors.New("is not one of logfmt, json")
			}
			return format, nil
		})
}
