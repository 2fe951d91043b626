package cli

import (
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/source/connect"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/consumergroups"
	"github.com/lagwatch/lagwatch/internal/source/kafka/sharegroups"
	"github.com/lagwatch/lagwatch/internal/source/mirrormaker"
	"github.com/lagwatch/lagwatch/internal/source/spark"
)

// kinds has a line for each kind of checkpoint on a Kafka cluster. A line
// returns nil where the cluster's configuration does not switch that kind on.
var kinds = []func(kafka.Env, config.Cluster) kafka.Kind{
	func(env kafka.Env, _ config.Cluster) kafka.Kind { return consumergroups.New(env) },
	func(env kafka.Env, _ config.Cluster) kafka.Kind { return sharegroups.New(env) },
	func(env kafka.Env, c config.Cluster) kafka.Kind {
		return spark.New(env, c.Kinds.SparkRoots)
	},
	func(env kafka.Env, c config.Cluster) kafka.Kind {
		return mirrormaker.New(env, c.Kinds.Mirrors)
	},
	func(env kafka.Env, c config.Cluster) kafka.Kind {
		return connect.New(env, c.Kinds.Connect)
	},
}
