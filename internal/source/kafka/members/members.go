// Package members holds what consumer, Streams and share groups have in common:
// who is in a group, what each member reads, and which ACL a refusal calls for.
package members

import (
	"iter"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/lag"
)

// Set is the members of one group. Readings share its parts, so it must not
// change once it is built.
type Set struct {
	List       []lag.Owner // in order of member id
	Subscribed []string    // in order; nil when some member does not tell

	assignments []Assignment
}

// Assignment is one member's partitions of one topic.
type Assignment struct {
	Owner      *lag.Owner
	Topic      string
	Partitions []int32
}

// NewSet returns an empty set with room for size members.
func NewSet(size int) *Set {
	return &Set{List: make([]lag.Owner, 0, size), Subscribed: []string{}}
}

// Add adds a member, and returns it for use in Assign.
func (s *Set) Add(memberID, clientID, host string) *lag.Owner {
	owner := &lag.Owner{MemberID: memberID, ClientID: clientID, Host: lag.Intern(strings.TrimPrefix(host, "/"))}
	i, _ := slices.BinarySearchFunc(s.List, memberID, func(o lag.Owner, id string) int { return strings.Compare(o.MemberID, id) })
	s.List = slices.Insert(s.List, i, *owner)
	return owner
}

// Subscribe notes topics that a member subscribes to.
func (s *Set) Subscribe(topics ...string) {
	if s.Subscribed == nil {
		return
	}
	for _, topic := range topics {
		if i, found := slices.BinarySearch(s.Subscribed, topic); !found {
			s.Subscribed = slices.Insert(s.Subscribed, i, lag.Intern(topic))
		}
	}
}

// Assign gives a member partitions of a topic, which implies that it subscribes to it.
func (s *Set) Assign(owner *lag.Owner, topic string, partitions []int32) {
	if len(partitions) > 0 {
		s.Subscribe(topic)
		s.assignments = append(s.assignments, Assignment{owner, lag.Intern(topic), partitions})
	}
}

// Assignments yields what each member holds. A nil set has none.
func (s *Set) Assignments() iter.Seq[Assignment] {
	var all []Assignment
	if s != nil {
		all = s.assignments
	}
	return slices.Values(all)
}

// SetOwners names the owner of each partition that exactly one member holds.
// Several members of a share group can hold one partition, and then none owns it.
func (s *Set) SetOwners(commits map[string][]lag.Commit) {
	var shared []*lag.Commit
	for a := range s.Assignments() {
		topic := commits[a.Topic]
		for _, id := range a.Partitions {
			if id < 0 || int(id) >= len(topic) {
				continue
			}
			if before := topic[id].Owner; before != nil && before != a.Owner {
				shared = append(shared, &topic[id])
			}
			topic[id].Owner = a.Owner
		}
	}
	for _, commit := range shared {
		commit.Owner = nil
	}
}
