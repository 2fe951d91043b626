package alerts

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// Match selects groups and topics. A nil pattern matches any name. Patterns
// are used as given, so anchor them to match whole names.
type Match struct {
	Cluster, Group, Topic *regexp.Regexp
}

// Matches reports whether all three names match.
func (m Match) Matches(cluster, group, topic string) bool {
	return matches(m.Cluster, cluster) && matches(m.Group, group) && matches(m.Topic, topic)
}

func matches(pattern *regexp.Regexp, name string) bool {
	return pattern == nil || pattern.MatchString(name)
}

// Change replaces the levels of a threshold that are not nil.
type Change[T ~int64] struct {
	Warn, Page *T
}

// Apply returns the threshold with the change made.
func (c Change[T]) Apply(t Threshold[T]) Threshold[T] {
	set(&t.Warn, c.Warn)
	set(&t.Page, c.Page)
	return t
}

// Policy decides which thresholds apply to whom.
type Policy struct {
	Defaults  Thresholds
	Overrides []Override // for each level of each signal, the first match that has it wins
	Expected  []string   // groups that must exist

	// Trends turns on the signals that need a history and have no threshold: retention
	// that is about to strike, loss by a live consumer, and rebalance storms.
	Trends bool
	Behind Threshold[time.Duration] // on the delay beyond the usual wait, while the backlog grows

	For *time.Duration // how long a finding must hold to be an alert; nil for each signal's own wait
}

// At returns the policy without the overrides that have ended by now, and when the next one ends, if any does.
func (p Policy) At(now time.Time) (_ Policy, changes time.Time) {
	p.Overrides = slices.DeleteFunc(slices.Clone(p.Overrides), func(o Override) bool { return !o.Until.IsZero() && !now.Before(o.Until) })
	for _, o := range p.Overrides {
		if !o.Until.IsZero() && (changes.IsZero() || o.Until.Before(changes)) {
			changes = o.Until
		}
	}
	return p, changes
}

// Schedule says when a job starts.
type Schedule interface {
	Next(after time.Time) time.Time // the zero time if there is none
	String() string
}

// Learning returns the policy that applies unless a user sets another: every level is Auto.
func Learning() Policy {
	auto := Threshold[time.Duration]{Warn: Auto, Page: Auto}
	return Policy{Trends: true, Behind: auto, Defaults: Thresholds{Lag: Threshold[int64]{Warn: Auto, Page: Auto}, LagSeconds: auto, Checkpoint: auto}}
}

// Override changes thresholds for the groups and topics that it matches.
type Override struct {
	Match      Match
	Until      time.Time // when the override ends; zero if it does not
	Lag        Change[int64]
	LagSeconds Change[time.Duration]
	Checkpoint Change[time.Duration]
	Behind     Change[time.Duration]
	EndToEnd   Change[time.Duration]

	RunsEvery          *time.Duration // declares the usual wait; Off leaves it to be learnt
	ExpectRecordsEvery *time.Duration // page when nothing is written for this long; may be Off
	MaxLevel           *Level         // the highest verdict
	AutoMaxLevel       bool           // leftovers stay below a page although Match names the group
	Trends             *bool
	Schedule           Schedule
	FreshWithin        *time.Duration

	Isolation      *lag.Isolation
	StartsAtLatest *bool // auto.offset.reset is latest
	EventTime      *lag.EventTime
	ShowHeaders    []string
	Detail         *bool // export every series at the granularity auto

	// These may hold captures of the group pattern, such as $1 or ${team}.
	Routing  *Routing
	WritesTo []string

	// Descriptive marks an override that changes no verdict, and so does not name a group.
	Descriptive bool
}

// Names reports whether the policy singles the group out, by expecting it or
// through the group pattern of an override that changes a verdict.
func (p Policy) Names(cluster, group string) bool {
	return slices.Contains(p.Expected, group) || slices.ContainsFunc(p.Overrides, func(o Override) bool {
		return o.names() && o.Match.Group.MatchString(group) && matches(o.Match.Cluster, cluster)
	})
}

func (o *Override) names() bool { return o.Match.Group != nil && !o.Descriptive && !o.AutoMaxLevel }

// Ignores reports whether the group raises no alert at all: it is a console
// consumer that the policy does not name.
func (p Policy) Ignores(cluster, group string) bool {
	return isConsoleConsumer(group) && !p.Names(cluster, group)
}

func isConsoleConsumer(group string) bool { return strings.HasPrefix(group, "console-consumer-") }
