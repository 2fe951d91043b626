// Package spark is the kind of checkpoint of Spark Structured Streaming. A query
// commits nothing to Kafka: it keeps its offsets in a directory, in a file system or in S3.
package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	groupPrefix = "spark:"
	groupType   = "spark"

	// feature is also the stage of lagwatch_errors_total.
	feature = "spark_checkpoints"
)

// Kind reports each checkpoint directory below its roots as a group.
type Kind struct {
	scope kafka.Scope
	roots []*root

	sightings sightings
	recalled  []string // queries from before a restart, until every root has been searched
}

// New takes roots as ParseRoot returns them, and reads nothing yet. With no roots it returns nil.
func New(env kafka.Env, roots []string) kafka.Kind {
	if len(roots) == 0 {
		return nil
	}
	env.Errors.Declare(feature)
	k := &Kind{scope: env.Scope}
	for _, location := range roots {
		k.roots = append(k.roots, newRoot(location, openStore(location), func(err error) { env.Errors.Count(feature, err) }))
	}
	return k
}

// Recall keeps the queries of a state file from counting as deleted while a root is empty or unreadable.
func (k *Kind) Recall(types map[string]string) {
	for name, kind := range types {
		if kind == groupType && !strings.HasSuffix(name, "/*") {
			k.recalled = append(k.recalled, name)
		}
	}
}

// Close stops the background reads.
func (k *Kind) Close() {
	for _, r := range k.roots {
		r.close()
	}
}

// Read returns what is known of each query. It never sets ListingError, which would put
// every other kind in doubt too: a root that cannot be searched is a group with an error.
func (k *Kind) Read(ctx context.Context, c *kafka.Cycle) (found kafka.Checkpoints) {
	k.eachRoot(func(r *root) { r.searchIfDue(ctx, k.scope.Exhaustive) })
	named := k.nameQueries(c)
	k.eachRoot(func(r *root) { r.poll.Refresh(ctx, k.scope.Exhaustive) })

	k.sightings.nextCycle()
	var missing, searchErr error
	add := func(g lag.GroupReading) {
		if missing == nil && !errors.Is(g.Err, errors.ErrUnsupported) {
			missing = g.Err
		}
		found.Groups = append(found.Groups, g)
	}
	for _, r := range k.roots {
		if err := r.searchError(); err != nil {
			searchErr = err
			// The filter and the shard do not apply, since any query may be behind this name.
			add(newGroup(groupPrefix+r.locate("*"), err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		switch p, err := named[name].latest(); {
		case errors.Is(err, errNoCommitLog):
			add(newGroup(name, skipUnlessExpected(c, name, err)))
		case err != nil:
			add(newGroup(name, err))
		case p.started:
			add(k.group(c, name, p))
		}
	}
	if searchErr == nil {
		k.recalled = nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Expected, k.recalled)))) {
		if searchErr != nil && strings.HasPrefix(name, groupPrefix) && named[name] == nil && c.Wants(name) {
			add(newGroup(name, searchErr)) // not known to be missing
		}
	}
	found.Features = []lag.Feature{{Name: feature}}
	if missing != nil {
		found.Features[0].Missing = fmt.Sprintf("readable checkpoints (%v)", missing)
	}
	return found
}

func (k *Kind) eachRoot(step func(*root)) {
	var steps sync.WaitGroup
	for _, r := range k.roots {
		steps.Go(func() { step(r) })
	}
	steps.Wait()
}

// nameQueries returns the queries that this cycle wants, and has only those polled. Where
// two roots hold the same path, the later root's query is named by its whole location.
func (k *Kind) nameQueries(c *kafka.Cycle) map[string]*query {
	taken, wanted := map[string]bool{}, map[string]*query{}
	for _, r := range k.roots {
		r.mu.Lock()
		for _, dir := range slices.Sorted(maps.Keys(r.queries)) {
			name, q := groupPrefix+r.shortName(dir), r.queries[dir]
			if taken[name] {
				name = groupPrefix + r.locate(dir)
			}
			if taken[name], q.wanted = true, c.Wants(name); q.wanted {
				wanted[name] = q
			}
		}
		r.mu.Unlock()
	}
	return wanted
}

func newGroup(name string, err error) lag.GroupReading {
	return lag.GroupReading{Name: name, Err: err, Type: groupType, Members: lag.Unknown, NoMembership: true}
}

func (k *Kind) group(c *kafka.Cycle, name string, p progress) lag.GroupReading {
	g := newGroup(name, nil)
	g.Commits, g.InFlight = map[string][]lag.Commit{}, map[string][]int64{}
	g.Unassigned = map[string][]int{}
	topics := p.topics()
	for _, topic := range topics {
		if commits := c.NoCommits(topic); commits != nil {
			g.Commits[topic], g.InFlight[topic] = commits, p.fill(topic, commits)
			g.Unassigned[topic] = k.sightings.unassigned(topic, commits, p)
			if p.period > 0 {
				g.CommitPeriods = g.CommitPeriods.With(topic, &p.period)
			}
		}
	}
	if p.inFlightUnknown {
		g.InFlight = nil
	}
	topics = slices.DeleteFunc(topics, func(topic string) bool { return !k.scope.Topics.Allows(topic) })
	switch {
	case p.resume == nil && p.inFlight == nil:
		g.Err = errors.New("the query has no Kafka source")
	case len(topics) > 0 && len(g.Commits) == 0:
		g.Err = fmt.Errorf("the query reads the topic %.250q, which is not in this cluster or needs a Describe ACL", topics[0])
	}
	g.Err = skipUnlessExpected(c, name, g.Err)
	return g
}

// skipUnlessExpected marks a query that can never be measured as unsupported, since roots
// often hold such queries. One that the config names counts as unmeasured instead.
func skipUnlessExpected(c *kafka.Cycle, name string, err error) error {
	if err == nil || slices.Contains(c.Expected, name) {
		return err
	}
	return lag.Unsupported(err)
}

// IsQuery reports whether a group's name is one that this kind gives.
func IsQuery(group string) bool { return strings.HasPrefix(group, groupPrefix) }
