package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// DefaultFreshWithin is the bound of the freshness objective where no override sets one.
const DefaultFreshWithin = time.Minute

// Rules is what a Policy says about one group on one topic, with every pattern already matched.
type Rules struct {
	Thresholds
	Behind    Threshold[time.Duration]
	RunsEvery time.Duration // the usual wait as the user declared it, or Off
	Silence   time.Duration // a topic that is not written for this long pages; may be Off
	Trends    bool
	MaxLevel  *Level         // nil unless an override sets it
	For       *time.Duration // as in Policy
	Schedule  Schedule       // nil unless an override sets it

	Until      time.Time // when the last override ends that changes the verdict for a time; zero if there is none
	MutedUntil time.Time // when the override ends that holds the verdict below a page; zero if there is no such end

	WritesTo    []string // topics that the user says the group writes
	EndToEnd    Threshold[time.Duration]
	FreshWithin time.Duration // the delay that still counts as fresh

	Console           bool // the group is a console consumer
	Named, TopicNamed bool // the config singles the group out, and does so on this topic

	Routing  Routing
	Consumer lag.Consumer
	Detail   bool
}

// Rules applies the overrides that match.
func (p Policy) Rules(cluster, group, topic string) Rules {
	r := Rules{
		Thresholds: p.Defaults, Behind: p.Behind, Trends: p.Trends, For: p.For, FreshWithin: DefaultFreshWithin,
		Console: isConsoleConsumer(group), Named: p.Names(cluster, group),
	}
	var matching []*Override
	for i := range p.Overrides {
		if o := &p.Overrides[i]; o.Match.Matches(cluster, group, topic) {
			matching = append(matching, o)
			r.Routing.add(o, group)
		}
	}

	lenient := false
	for _, o := range slices.Backward(matching) {
		r.apply(o, group)
		if o.MaxLevel != nil || o.AutoMaxLevel {
			r.MaxLevel, lenient = o.MaxLevel, o.AutoMaxLevel
			if r.MutedUntil = o.Until; lenient || *o.MaxLevel == Page {
				r.MutedUntil = time.Time{}
			}
		}
	}
	if lenient {
		r.Named, r.TopicNamed = false, false
	}
	return r
}

func (r *Rules) apply(o *Override, group string) {
	r.Lag, r.LagSeconds, r.Checkpoint = o.Lag.Apply(r.Lag), o.LagSeconds.Apply(r.LagSeconds), o.Checkpoint.Apply(r.Checkpoint)
	r.Behind, r.TopicNamed = o.Behind.Apply(r.Behind), r.TopicNamed || o.names()
	set(&r.RunsEvery, o.RunsEvery)
	set(&r.Silence, o.ExpectRecordsEvery)
	set(&r.Trends, o.Trends)
	set(&r.Detail, o.Detail)
	set(&r.FreshWithin, o.FreshWithin)
	r.EndToEnd = o.EndToEnd.Apply(r.EndToEnd)
	if o.Schedule != nil {
		r.Schedule = o.Schedule
	}
	if o.WritesTo != nil {
		r.WritesTo = o.outputTopics(group)
	}
	if !o.Descriptive && o.Until.After(r.Until) {
		r.Until = o.Until
	}

	c := &r.Consumer
	set(&c.Isolation, o.Isolation)
	c.StartsAtLatest, c.EventTime = cmp.Or(o.StartsAtLatest, c.StartsAtLatest), cmp.Or(o.EventTime, c.EventTime)
	if o.ShowHeaders != nil {
		c.ShowHeaders = o.ShowHeaders
	}
}

// outputTopics fills in the captures of WritesTo. It leaves out a name that expands to nothing.
func (o *Override) outputTopics(group string) (topics []string) {
	pattern := cmp.Or(o.Match.Group, anyGroup)
	captures := pattern.FindStringSubmatchIndex(group)
	for _, template := range o.WritesTo {
		if topic := string(pattern.ExpandString(nil, template, group, captures)); topic != "" && !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}

// Wait is how long a finding must hold to be an alert.
func (r *Rules) Wait(s Signal, level Level) time.Duration {
	if r.For != nil {
		return *r.For
	}
	return s.For(level)
}

// Settle is how long an alert outlasts its finding. Whoever wants alerts sooner gets their end sooner too.
func (r *Rules) Settle() time.Duration {
	if r.For != nil {
		return min(*r.For, Settle)
	}
	return Settle
}

// LearnsPage reports whether the signal pages at a learnt threshold.
func (r *Rules) LearnsPage(s Signal) bool {
	return s == CheckpointOverdue && r.Checkpoint.Page == Auto || s == Behind && r.Behind.Page == Auto
}

// Ceiling is the highest level that the config allows, whatever is measured.
func (r *Rules) Ceiling() Level {
	switch {
	case r.MaxLevel != nil:
		return *r.MaxLevel
	case r.Console && !r.Named:
		return OK
	}
	return Page
}

// set leaves a setting as it is unless the override has a value.
func set[T any](setting, value *T) {
	if value != nil {
		*setting = *value
	}
}
