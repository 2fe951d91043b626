package consumergroups

import (
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/members"
	"github.com/lagwatch/lagwatch/lag"
)

// redeployGrace is how long a group's subscription outlives its members, so that
// a redeployment does not page for a topic that the group left long ago.
const redeployGrace = 15 * time.Minute

// noCoordinator is the coordinator of a group that was recalled, and that no broker has answered for yet.
const noCoordinator = -1

// knownGroups holds what must outlast a cycle about each group.
type knownGroups map[string]*knownGroup

type knownGroup struct {
	name                    string // the one copy that all readings share
	coordinator             int32
	groupType, protocolType string
	unlistedSince           time.Time
	runsStreams             bool // as of when it last had members

	// Members in a rebalance do not say what they read, so the last stable state stands in.
	stable     *members.Set // nil once the group is empty
	subscribed []string
	stableAt   time.Time

	// The last reading's members and commits. The next one writes over the commits while
	// members and partitions stay the same.
	described  *description
	commits    map[string][]lag.Commit
	timesFrom  timesSource
	needsTimes bool // an offset has changed since the times were set
}

// update sets q.known, and reports false if the group does not exist.
func (k knownGroups) update(q *groupQuery, listingComplete bool) bool {
	denied := errors.Is(q.Err, lag.ErrDenied)
	if q.listed || (q.Err == nil && q.hasCommits) || (q.expected && denied) {
		if q.known == nil {
			q.known = &knownGroup{name: q.Name}
			k[q.Name] = q.known
		}
		q.known.coordinator, q.known.groupType, q.known.protocolType, q.known.unlistedSince = q.broker.ID, q.Type, q.ProtocolType, time.Time{}
		return true
	}
	if q.known == nil {
		return false
	}
	if !listingComplete || q.known.unlistedSince.IsZero() {
		q.known.unlistedSince = time.Now()
	}
	// Its coordinator's word counts even while the listing fails, or deleted groups would pile up.
	deleted := (q.Err == nil && (listingComplete || q.Members <= 0)) || errors.Is(q.Err, sarama.ErrGroupIDNotFound)
	if deleted || time.Since(q.known.unlistedSince) >= members.MovingGrace {
		delete(k, q.Name)
		return false
	}
	return true
}

// fill completes the reading with its members, its topics and their commits.
func (g *knownGroup) fill(q *groupQuery, c *kafka.Cycle) {
	if q.Err != nil {
		g.commits = nil
		return
	}
	var current *members.Set
	if q.described != nil {
		current, q.MemberList = q.described.Set, q.described.List
	}
	switch {
	case q.State == stateEmpty:
		if g.stable = nil; time.Since(g.stableAt) >= redeployGrace {
			g.subscribed = nil
		}
	case q.State == stateStable && current != nil:
		g.stable, g.subscribed, g.stableAt = current, current.Subscribed, time.Now()
		g.runsStreams = q.described.assignor == assignorStreams
	}
	q.Subscribed = g.subscribed

	for a := range current.Assignments() {
		if q.offsetsOn(a.Topic, c) == nil && c.Hides(a.Topic) {
			q.HiddenTopic = max(q.HiddenTopic, a.Topic)
		}
	}
	if g.stable != current {
		for a := range g.stable.Assignments() {
			q.offsetsOn(a.Topic, c)
		}
	}
	if q.described != nil {
		for _, topic := range q.described.sourceTopics {
			q.offsetsOn(topic, c)
		}
	}

	if g.commits == nil || g.described != q.described || !samePartitions(g.commits, q.offsets) {
		g.described, g.commits, g.needsTimes = q.described, newCommits(q.offsets), true
		current.SetOwners(g.commits)
	}
	g.setOffsets(q.offsets)
	q.Commits = g.commits
}

func (g *knownGroup) setOffsets(topics []topicOffsets) {
	for _, t := range topics {
		commits := g.commits[t.topic]
		for i, fetched := range t.offsets {
			if commits[i].Fetched = fetched.hasEpoch; commits[i].Offset != fetched.offset {
				commits[i].Offset, g.needsTimes = fetched.offset, true
			}
		}
	}
}

func samePartitions(commits map[string][]lag.Commit, topics []topicOffsets) bool {
	return len(commits) == len(topics) && !slices.ContainsFunc(topics, func(t topicOffsets) bool {
		before, ok := commits[t.topic]
		return !ok || len(before) != len(t.offsets)
	})
}

func newCommits(topics []topicOffsets) map[string][]lag.Commit {
	all := make(map[string][]lag.Commit, len(topics))
	for _, t := range topics {
		all[lag.Intern(t.topic)] = make([]lag.Commit, len(t.offsets))
	}
	return all
}
