// Package replay takes the offsets that Prometheus has kept through the exporter's own collector.
// It serves backtest and the warm start.
package replay

import (
	"context"
	"fmt"
	"net/http"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/source/prometheus"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
	"github.com/lagwatch/lagwatch/lag"
)

// Source is where a history is kept, and how its clusters are judged.
type Source struct {
	config.Prometheus
	Named func(name string) config.Cluster // the settings and filters of a cluster that the history has
}

// Options say what to replay.
type Options struct {
	Source
	From, To time.Time

	// These may be nil.
	Found   func(*Cluster) // before its first look
	Looked  func(*Cluster, *collector.Snapshot)
	Reached func(time.Time)

	coarse bool // as in prometheus.Options
}

// Cluster is the history of one cluster, and the collector that sees it.
type Cluster struct {
	*prometheus.Cluster
	Collector *collector.Collector
	Settings  collector.Settings
}

// NewClient returns the HTTP client that the flags ask for. It contacts nobody.
func NewClient(p config.Prometheus) (client *http.Client, err error) {
	settings := &promconfig.DefaultHTTPClientConfig
	if p.HTTPConfigFile != "" {
		settings, _, err = promconfig.LoadHTTPConfigFile(p.HTTPConfigFile)
	}
	if err == nil {
		client, err = promconfig.NewClientFromConfig(*settings, "lagwatch")
	}
	if err != nil {
		return nil, fmt.Errorf("--prometheus.http-config-file: %w", secrets.WithoutValues(err))
	}
	return client, nil
}

// Run replays the range. It fails if any part cannot be read.
func Run(ctx context.Context, o Options) (*prometheus.History, []*Cluster, error) {
	client, err := NewClient(o.Prometheus)
	if err != nil {
		return nil, nil, err
	}
	defer client.CloseIdleConnections()

	var clusters []*Cluster
	history, err := prometheus.Read(ctx, prometheus.Options{
		URL: o.URL, Client: client, From: o.From, To: o.To, Selector: o.Selector, ClusterLabels: o.ClusterLabels, Coarse: o.coarse, Scope: o.scope,
	}, func(found []*prometheus.Cluster, reached time.Time) {
		for _, c := range found[len(clusters):] {
			replayed := &Cluster{Cluster: c, Collector: collector.New(c, collector.Settings{}, nil)}
			c.InTrouble, clusters = replayed.inTrouble, append(clusters, replayed)
			if o.Found != nil {
				o.Found(replayed)
			}
		}
		for _, c := range clusters {
			c.replay(ctx, &o)
		}
		if o.Reached != nil {
			o.Reached(reached)
		}
	})
	return history, clusters, err
}

func (o *Options) scope(name string) prometheus.Scope {
	c := o.Named(name)
	return prometheus.Scope{
		Name: name, Interval: c.Settings.Interval, Expected: c.Settings.Policy.Expected, Groups: c.Groups.Allows, Topics: c.Topics.Allows,
		CalmBelow: calmBelow(c.Settings.Cluster, c.Settings.Policy, o.From),
	}
}

// replay goes through the slice that has been read.
func (c *Cluster) replay(ctx context.Context, o *Options) {
	named := false
	for look := range c.Looks() {
		if ctx.Err() != nil {
			return
		}
		if !named || look.Step != c.Settings.Interval {
			c.configure(o)
			named = true
		}
		if snapshot := c.Collector.Collect(ctx); o.Looked != nil {
			o.Looked(c, snapshot)
		}
	}
}

// configure measures every group, whatever the shard and the series cap.
func (c *Cluster) configure(o *Options) {
	s := o.Named(c.Name).Settings
	s.Interval, s.Shard, s.MaxSeries, s.Granularity = c.Step, lag.Shard{}, 0, collector.ByTopic
	s.Now = func() time.Time { return c.At.Time() }
	s.InHole, s.WholeHistory = c.InHole, !o.coarse
	c.Settings = s
	c.Collector.Configure(s)
}
