// Package kafka makes one lag.Source out of a cluster's log reader and its
// kinds of checkpoint. It only reads: it never joins a group, commits or creates
// a topic.
//
//	conn            connections, logins and throttling
//	records         Fetch, and the formats of record batches
//	logs            metadata, starts, ends, topic configs and first waiting records
//	consumergroups  a Kind
package kafka

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

// Options says how to reach a cluster, and how much of its records to read.
type Options struct {
	Servers  []string
	Security secure.Settings

	FetchBudget  int64 // bytes of users' records for each cycle; 0 reads none
	RemoteBudget int64 // the same, for records that are only in remote storage
}

// Scope says what part of a cluster to read.
type Scope struct {
	Groups, Topics source.Filter
	Shard          lag.Shard

	// Exhaustive is for a single look, as by check: wait for what a later cycle
	// would have brought, and ignore the size of the fetch budget.
	Exhaustive bool

	// Expected returns the groups that must exist, which a reload may change. It may be nil.
	Expected func() []string
}

// Source is a lag.Source for one Kafka cluster, and a prometheus.Collector
// of its own requests and errors.
type Source struct {
	env   Env
	logs  *logs.Reader
	kinds []Kind

	// From Read until Peek.
	cluster *logs.Cluster
	reading *lag.Reading
}

// New returns a source with no kinds yet. It connects when it is first read. log may be nil.
func New(options Options, scope Scope, log *slog.Logger) *Source {
	env := Env{Scope: scope, Log: cmp.Or(log, slog.New(slog.DiscardHandler)), Errors: source.NewErrors(log, stageListGroups), metrics: conn.NewMetrics()}
	env.Pool = conn.NewPool(options.Servers, options.Security, env.metrics, env.Errors)
	reading := logs.Options{Topics: scope.Topics, FetchBudget: options.FetchBudget, RemoteBudget: options.RemoteBudget, Exhaustive: scope.Exhaustive}
	if scope.Shard.Count > 1 {
		reading.OwnsTopic = scope.Shard.HasTopic
	}
	return &Source{env: env, logs: logs.NewReader(env.Pool, env.Errors, reading)}
}

// Env returns what a kind of this source is made from.
func (s *Source) Env() Env { return s.env }

// Add adds a kind, before the first Read. The source will close it.
func (s *Source) Add(kind Kind) { s.kinds = append(s.kinds, kind) }

// Recall implements lag.Recaller.
func (s *Source) Recall(types map[string]string) {
	for _, kind := range s.kinds {
		if recaller, ok := kind.(lag.Recaller); ok {
			recaller.Recall(types)
		}
	}
}

// Close ends every connection and background read.
func (s *Source) Close() {
	for _, kind := range s.kinds {
		kind.Close()
	}
	s.env.Pool.Close()
}

// Describe implements prometheus.Collector.
func (s *Source) Describe(to chan<- *prometheus.Desc) {
	s.env.Errors.Describe(to)
	s.env.metrics.Describe(to)
}

// Collect implements prometheus.Collector.
func (s *Source) Collect(to chan<- prometheus.Metric) {
	s.env.Errors.Collect(to)
	s.env.metrics.Collect(to)
}

// Read takes log starts, then commits, then ends. In that order a consumer that
// moves meanwhile can seem neither to have lost records nor to be ahead.
func (s *Source) Read(ctx context.Context) (*lag.Reading, error) {
	cluster, err := s.logs.ReadMetadata(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.logs.ReadStarts(ctx, cluster); err != nil {
		return nil, err
	}
	cycle := &Cycle{Cluster: cluster, env: &s.env}
	if s.env.Expected != nil {
		cycle.Expected = s.env.Expected()
	}

	found := make([]Checkpoints, len(s.kinds))
	var running sync.WaitGroup
	for i, kind := range s.kinds {
		running.Go(func() { found[i] = kind.Read(ctx, cycle) })
	}
	running.Wait()
	r := &lag.Reading{ClusterID: cluster.ID, Brokers: cluster.DescribeBrokers(), Logs: cluster.Logs, OffsetsLog: cluster.OffsetsLog(), OffsetsPartitions: len(cluster.OffsetsPartitions())}
	for i, f := range found {
		if i == 0 {
			r.Groups = f.Groups // the first kind mostly has them all, which saves a copy
		} else {
			r.Groups = append(r.Groups, f.Groups...)
		}
		r.Features, r.ListingError = append(r.Features, f.Features...), cmp.Or(r.ListingError, f.ListingError)
	}

	s.logs.NoteGroups(ctx, cluster, r.Groups)
	s.logs.ReadEnds(ctx, cluster)
	r.Features = append(r.Features, s.logs.ReadConfigs(ctx, cluster, r.Groups)...)
	rest, producers := r.Groups, map[string][]int64{}
	for i, kind := range s.kinds {
		own := rest[:len(found[i].Groups)]
		rest = rest[len(own):]
		if finisher, ok := kind.(Finisher); ok {
			r.Features = append(r.Features, finisher.Finish(ctx, cycle, own, r.Groups)...)
		}
		if transactor, ok := kind.(Transactor); ok {
			maps.Copy(producers, transactor.Producers())
		}
	}
	s.readOutputs(ctx, cluster, r.Groups, producers)
	s.cluster, s.reading = cluster, r
	return r, nil
}

// Peek reads first waiting records. As the last step of a cycle, it also names
// any quota that has throttled lagwatch lately.
func (s *Source) Peek(ctx context.Context, probes []lag.Probe) {
	r := s.reading
	r.Features = append(r.Features, s.logs.Peek(ctx, s.cluster, probes)...)
	if quota := s.env.Pool.Quota(); quota != "" {
		r.Features = append(r.Features, lag.Feature{Name: "unthrottled_reads", Missing: "a higher " + quota + " quota"})
	}
	s.cluster, s.reading = nil, nil
}
