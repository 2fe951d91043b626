// Package mirrormaker is the kind of checkpoint of MirrorMaker 2. It reads the
// source cluster with no group, and saves its place as a Connect source offset, in
// a topic on the target cluster. Its lag is reported on the source cluster.
package mirrormaker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/lagwatch/lagwatch/internal/source/background"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
)

const (
	groupPrefix = "mirrormaker:"
	groupType   = "mirrormaker"

	// dedicatedConnector is the connector's name when MirrorMaker runs on its own, not on Connect.
	dedicatedConnector = "MirrorSourceConnector"

	// feature is also the stage of lagwatch_errors_total.
	feature = "mirrormaker_offsets"
)

var errNotRead = errors.New("it has not been read to its end in time")

// Flow is replication from the cluster that is watched to another.
type Flow struct {
	To           string        // the name of the target cluster
	Target       kafka.Options // how to reach it
	SourceAlias  string        // MirrorMaker's name for the source cluster
	OffsetsTopic string        // on the target
}

// Kind reports each MirrorSourceConnector of its flows as a group.
type Kind struct {
	scope kafka.Scope
	flows []*flow
}

// flow reads one offsets topic in the background, since the target may be far away or down.
type flow struct {
	Flow
	follower follower
	task     *background.Task

	mu        sync.Mutex
	positions map[offsetKey]lag.Commit // of the last read that worked
	copies    map[string]string        // the same
	readAt    time.Time
	err       error
}

// New contacts nobody yet. With no flows it returns nil.
func New(env kafka.Env, flows []Flow) kafka.Kind {
	if len(flows) == 0 {
		return nil
	}
	env.Errors.Declare(feature)
	k := &Kind{scope: env.Scope}
	for _, settings := range flows {
		f := &flow{Flow: settings, follower: follower{topic: settings.OffsetsTopic, alias: settings.SourceAlias}}
		f.follower.pool, f.follower.logs = env.Connect(settings.Target, source.Exactly(settings.OffsetsTopic))
		f.task = background.NewTask(func(ctx context.Context) {
			if err := f.poll(ctx); err != nil {
				env.Errors.Count(feature, err)
			}
			if ctx.Err() != nil { // a request may have opened a connection since Close
				f.follower.pool.Close()
			}
		})
		k.flows = append(k.flows, f)
	}
	return k
}

// Close stops the background reads.
func (k *Kind) Close() {
	for _, f := range k.flows {
		f.task.Close()
		f.follower.pool.Close()
	}
}

// Read returns the groups of every flow. Those of a flow that cannot be read have an error.
func (k *Kind) Read(ctx context.Context, c *kafka.Cycle) (found kafka.Checkpoints) {
	var polls sync.WaitGroup
	for _, f := range k.flows {
		polls.Go(func() { f.task.Refresh(ctx, k.scope.Exhaustive) })
	}
	polls.Wait()

	groups := map[string]*lag.GroupReading{}
	for _, f := range k.flows {
		f.addGroups(c, k.scope.Topics, groups)
	}
	status := lag.Feature{Name: feature}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if g := groups[name]; c.Wants(name) {
			if found.Groups = append(found.Groups, *g); g.Err != nil {
				status.Missing = fmt.Sprintf("readable offsets (%v)", g.Err)
			}
		}
	}
	found.Features = []lag.Feature{status}
	return found
}

func (f *flow) poll(ctx context.Context) error {
	began := time.Now()
	positions, err := f.follower.catchUp(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err = err; err == nil {
		f.positions, f.copies, f.readAt = positions, f.follower.copies, began
	}
	return err
}

// latest returns the last positions that were read, and why they must not be shown.
func (f *flow) latest() (map[offsetKey]lag.Commit, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && time.Since(f.readAt) <= f.task.MaxAge() {
		return f.positions, nil
	}
	return f.positions, fmt.Errorf("the topic %s on %s: %w", f.OffsetsTopic, f.To, cmp.Or(f.err, errNotRead))
}

func (f *flow) groupName(connector string) string {
	if connector == dedicatedConnector {
		return groupPrefix + f.To
	}
	return groupPrefix + f.To + "/" + connector
}

func (f *flow) addGroups(c *kafka.Cycle, topics source.Filter, groups map[string]*lag.GroupReading) {
	positions, err := f.latest()
	group := func(name string) *lag.GroupReading {
		if groups[name] == nil {
			groups[name] = &lag.GroupReading{
				Name: name, Type: groupType, Members: lag.Unknown, NoMembership: true, Commits: map[string][]lag.Commit{},
			}
		}
		groups[name].Err = cmp.Or(groups[name].Err, err)
		return groups[name]
	}
	unseen := map[*lag.GroupReading]string{} // a topic that the group reads and the cluster does not show
	for key, commit := range positions {
		g := group(f.groupName(key.connector))
		if g.Commits[key.topic] == nil {
			commits := c.NoCommits(key.topic)
			if commits == nil {
				if topics.Allows(key.topic) {
					unseen[g] = max(unseen[g], key.topic)
				}
				continue
			}
			g.Commits[key.topic] = commits
			g.WritesTo = append(g.WritesTo, f.outputsOf(key.topic)...)
		}
		if commits := g.Commits[key.topic]; int(key.partition) < len(commits) {
			commits[key.partition] = commit
		}
	}
	for g, topic := range unseen {
		if len(g.Commits) == 0 && g.Err == nil {
			g.Err = fmt.Errorf("it copies the topic %.250q, which is not in this cluster or needs a Describe ACL", topic)
		}
	}
	if err != nil && len(positions) == 0 {
		// The connectors are not known yet. Those that are expected must not be called missing.
		whole := group(f.groupName(dedicatedConnector))
		for _, name := range c.Expected {
			if strings.HasPrefix(name, whole.Name+"/") {
				group(name)
			}
		}
	}
}
