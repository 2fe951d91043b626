// Package datahub reads the checkpoints of DataHub Actions pipelines that use
// the REST event source. They have no consumer group, and save their place in
// DataHub itself, only when they close. It needs no access to Kafka.
package datahub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/prometheus/client_golang/prometheus"
)

// Options says which server to read, and how much of it.
type Options struct {
	URL              string // of the metadata service (GMS); may have a path prefix
	Token, TokenFile string // the file wins, and is read anew for each request
	Pipelines        []string
	RecordTimes      bool              // poll the first waiting event for its time
	Groups, Topics   func(string) bool // filters; nil passes all
	Shard            lag.Shard
	Registerer       prometheus.Registerer // may be nil
	Log              *slog.Logger          // may be nil
}

// Source is a lag.Source. It sends one request at a time, because the
// server's few consumers also serve the pipelines.
type Source struct {
	options  Options
	client   *client
	failures *source.Errors

	topics          map[string]logEnd   // by physical name, as last read
	logs            map[string]*lag.Log // of the last Reading
	lastEventFailed bool                // the last attempt to read an event's time failed
}

// The stages of lagwatch_errors_total.
const (
	stageList       = "datahub_list"
	stageCheckpoint = "datahub_checkpoint"
	stageEnd        = "datahub_end"
	stageEvent      = "datahub_event"
)

// New checks the options. It does not contact the server.
func New(o Options) (*Source, error) {
	client, err := newClient(o)
	if err != nil {
		return nil, err
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	s := &Source{options: o, client: client, failures: source.NewErrors(o.Log, stageList, stageCheckpoint, stageEnd, stageEvent), topics: map[string]logEnd{}}
	if o.Registerer != nil {
		if err := o.Registerer.Register(s.failures); err != nil {
			return nil, fmt.Errorf("register DataHub's metrics: %w", err)
		}
	}
	return s, nil
}

// Close closes the idle connections.
func (s *Source) Close() { s.client.http.CloseIdleConnections() }

// Read reads every checkpoint, and then the end of each topic that one names.
func (s *Source) Read(ctx context.Context) (*lag.Reading, error) {
	checkpoints, listingErr := s.discover(ctx)
	if listingErr != nil && !slices.ContainsFunc(checkpoints, func(c checkpoint) bool { return c.err == nil }) {
		return nil, listingErr
	}
	r := &lag.Reading{ListingError: listingErr, Aliases: map[string]bool{}, Logs: map[string]*lag.Log{}}
	for _, c := range checkpoints {
		if c.err == nil {
			r.Aliases[c.consumer] = true
		}
		// A checkpoint that cannot be decoded still shows that its pipeline has one.
		if c.consumer != c.pipeline() && !errors.Is(c.err, errNoOffset) {
			r.Aliases[c.pipeline()] = true
		}
	}
	checkpoints = slices.DeleteFunc(checkpoints, func(c checkpoint) bool { return !s.wants(c) })

	// A topic keeps its Log while its end cannot be read, or the collector would forget its clocks.
	for name, topic := range s.topics {
		s.topics[name] = topic.withUnknownEnds()
	}
	ends := s.readEnds(ctx, checkpoints)
	for _, c := range checkpoints {
		r.Groups = append(r.Groups, s.group(c, ends[c.logicalTopic()]))
	}
	if listingErr == nil && !slices.ContainsFunc(r.Groups, func(g lag.GroupReading) bool { return g.Err != nil }) {
		maps.DeleteFunc(s.topics, func(_ string, topic logEnd) bool { return ends[topic.logical].physical != topic.physical })
	}
	for name, topic := range s.topics {
		r.Logs[name] = topic.log()
	}
	s.logs = r.Logs
	return r, nil
}

func (s *Source) wants(c checkpoint) bool {
	o := &s.options
	return o.Shard.HasGroup(c.consumer, 0) &&
		(o.Groups == nil || o.Groups(c.consumer)) &&
		(o.Topics == nil || c.err != nil || o.Topics(c.token.topic))
}

func (s *Source) group(c checkpoint, end logEnd) lag.GroupReading {
	g := lag.GroupReading{Name: c.consumer, Type: "datahub", Members: lag.Unknown, CommitsAtClose: true}
	if g.Err = cmp.Or(c.err, end.err); g.Err != nil {
		return g
	}
	if g.Err = end.checkSameLog(c.token); g.Err != nil {
		s.failures.Count(stageCheckpoint, g.Err)
		return g
	}
	commits := make([]lag.Commit, len(end.offsets))
	for partition := range commits {
		// If the token lacks a partition, we cannot tell where the server would start it.
		commits[partition].Offset = lag.Unknown
		if offset, ok := c.token.offsets[partition]; ok {
			commits[partition] = lag.Commit{Offset: offset, Time: lag.At(c.savedAt), Advanced: lag.At(c.savedAt)}
		}
	}
	g.Commits = map[string][]lag.Commit{c.token.topic: commits}
	return g
}
