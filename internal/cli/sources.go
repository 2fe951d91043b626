package cli

import (
	"log/slog"
	"reflect"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

// closingSource is a lag.Source that must be closed.
type closingSource interface {
	lag.Source
	Close()
}

// sourceOptions is what the command adds to a cluster's configuration.
type sourceOptions struct {
	Expected   func() []string       // the groups that must exist as of now; may be nil
	Registerer prometheus.Registerer // for the source's own counters
	Log        *slog.Logger
}

// openSource contacts nobody yet.
func openSource(c config.Cluster, o sourceOptions) (closingSource, error) {
	if c.DataHub != nil {
		return openDataHub(c, o)
	}
	return openKafka(c, o)
}

// sameSource reports whether a source that was opened for a also serves b. They may
// differ in the settings that a running collector can change.
func sameSource(a, b config.Cluster) bool {
	a.Settings = collector.Settings{Cluster: a.Settings.Cluster, Shard: a.Settings.Shard}
	b.Settings = collector.Settings{Cluster: b.Settings.Cluster, Shard: b.Settings.Shard}
	return reflect.DeepEqual(a, b)
}

func openKafka(c config.Cluster, o sourceOptions) (closingSource, error) {
	scope := kafka.Scope{Groups: c.Groups, Topics: c.Topics, Shard: c.Settings.Shard, Exhaustive: c.Exhaustive, Expected: o.Expected}
	source := kafka.New(*c.Kafka, scope, o.Log)
	for _, open := range kinds {
		if kind := open(source.Env(), c); kind != nil {
			source.Add(kind)
		}
	}
	o.Registerer.MustRegister(source)
	return source, nil
}

func openDataHub(c config.Cluster, o sourceOptions) (closingSource, error) {
	options := *c.DataHub
	options.Groups, options.Topics, options.Shard = c.Groups.Allows, c.Topics.Allows, c.Settings.Shard
	options.Registerer, options.Log = o.Registerer, o.Log
	source, err := datahub.New(options)
	if err != nil {
		return nil, err
	}
	return source, nil
}
