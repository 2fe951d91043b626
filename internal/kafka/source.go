// Package kafka reads offsets, groups, commit times and first waiting records
// from a Kafka cluster. It only reads: it never joins a group, commits or
// creates a topic.
package kafka

import (
	"context"
	"log/slog"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/exposition"
	"github.com/lagwatch/lagwatch/internal/kafka/secure"
)

// Options says which cluster to read, and how much of it.
type Options struct {
	Servers  []string
	Security secure.Settings

	Groups, Topics Filter
	Shard          collector.Shard

	FetchBudget int64 // bytes of users' records for each cycle; 0 reads none
	Exhaustive  bool  // ignore the budget's size, and wait for commit times

	Registerer prometheus.Registerer // may be nil
	Log        *slog.Logger
}

// Filter selects names. A nil pattern has no effect, and exclusion wins.
type Filter struct {
	Include, Exclude *regexp.Regexp
}

// Allows reports whether the name passes the filter.
func (f Filter) Allows(name string) bool {
	return (f.Include == nil || f.Include.MatchString(name)) && (f.Exclude == nil || !f.Exclude.MatchString(name))
}

// Source is a collector.Source for one Kafka cluster.
type Source struct {
	options Options
	pool    *pool
	errors  *prometheus.CounterVec

	cluster      *cluster // as of the last Read
	turn         int      // which broker is asked for metadata first
	serversFirst bool
	roster       roster
	configs      configs
	peeking      peeking
	follower     *follower
	reading      *collector.Reading // from Read until Peek
}

// New returns a source that connects when it is first read.
func New(options Options) *Source {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	s := &Source{options: options, errors: exposition.NewErrorCounter(), roster: roster{}, peeking: newPeeking()}
	s.pool = &pool{security: options.Security, sessions: map[route]*session{}, requests: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "lagwatch_kafka_requests_total",
		Help: "Requests sent to brokers, apart from those that open a connection.",
	}, []string{"api"})}
	s.follower = newFollower(s.pool, options.Groups, options.Topics, s.failed)
	for _, stage := range stages {
		s.errors.WithLabelValues(string(stage))
	}
	if options.Registerer != nil {
		options.Registerer.MustRegister(s.errors, s.pool.requests)
	}
	return s
}

// Close ends every connection and background read.
func (s *Source) Close() {
	s.follower.close()
	s.pool.prune(func(route, *session) bool { return false })
	if s.options.Registerer != nil {
		s.options.Registerer.Unregister(s.errors)
		s.options.Registerer.Unregister(s.pool.requests)
	}
}

// Read takes log starts, then commits, then ends. In that order a consumer that
// moves meanwhile can seem neither to have lost records nor to be ahead.
func (s *Source) Read(ctx context.Context) (*collector.Reading, error) {
	c, err := s.readMetadata(ctx)
	if err != nil {
		s.failed(stageMetadata, err)
		return nil, err
	}
	s.cluster = c
	s.pool.prune(func(to route, open *session) bool {
		return c.hasAddress(to.address) && time.Since(open.born) < sessionLife
	})

	s.readStarts(ctx, c)
	s.follower.readAhead(c, s.options.Shard)
	groups, listingErr := s.readGroups(ctx, c)
	s.readEnds(ctx, c)
	s.follower.catchUp(c)

	r := &collector.Reading{
		Brokers: c.describeBrokers(), Logs: c.logs(s.options.Topics), Groups: groups,
		ListingError: listingErr, OffsetsPartitions: len(c.offsets()),
	}
	r.Features = append(r.Features, s.readConfigs(ctx, c, r)...)
	s.follower.wait(ctx, s.options.Exhaustive)
	r.Features = append(r.Features, s.follower.stamp(r.Groups, s.configs.offsetsRetention, s.options.Exhaustive)...)
	s.reading = r
	return r, nil
}
