// Package judge runs the stages of judging over one cluster's measurements, and keeps their memory between looks.
package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/cause"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/lag"
)

// Memory is what a Judge keeps, by group and topic.
type Memory map[string]lag.ByTopic[Reader]

// Reader is what is kept of one group on one topic. Its exported fields are there for the state file.
type Reader struct {
	Baseline baseline.Baseline
	Signal   signal.Memory
	Capacity baseline.Capacity
	Patience time.Duration // as of the last look

	book   *alerts.Rulebook // where rules came from
	rules  *alerts.Rules
	limits *signal.Limits // as of the last look
}

// Judge judges one cluster.
type Judge struct {
	Memory Memory
	Book   *alerts.Rulebook
	// Paging returns the finding of a page that is to be held until the group recovers. It may be nil.
	Paging func(group, topic string) (alerts.Finding, bool)

	subject   signal.Subject
	verdict   Verdict
	leftovers signal.Leftovers
}

func (j *Judge) reader(group, topic string) *Reader {
	r := j.Memory[group].Get(topic)
	if r == nil {
		r = new(Reader)
		j.Memory[group] = j.Memory[group].With(topic, r)
	}
	if r.book != j.Book {
		r.book, r.rules = j.Book, j.Book.Rules(group, topic)
		unlearnt := cmp.Or(r.Patience, alerts.Defaults().Checkpoint.Warn)
		r.Patience = signal.Patience(r.rules.Checkpoint.Fill(alerts.Threshold[time.Duration]{Warn: unlearnt, Page: unlearnt}), unlearnt)
	}
	return r
}

// Consumer tells a lag.Meter what the policy says about a group on a topic.
func (j *Judge) Consumer(group, topic string) (c *lag.Consumer, patience time.Duration) {
	r := j.reader(group, topic)
	return &r.rules.Consumer, r.Patience
}

// Group judges one group's topics, and lends each verdict to judged.
func (j *Judge) Group(name string, topics []lag.Measurement, brokers []lag.Broker, judged func(*lag.Measurement, *Verdict)) {
	if readers := j.Memory[name]; len(readers) > len(topics) {
		j.Memory[name] = readers.Without(func(topic string, _ *Reader) bool {
			return !slices.ContainsFunc(topics, func(t lag.Measurement) bool { return t.Topic == topic })
		})
	}
	if len(topics) == 0 {
		return
	}
	leftover := j.leftovers.Of(topics)
	for i := range topics {
		t := &topics[i]
		r := j.reader(name, t.Topic)
		if t.New {
			*r = Reader{book: r.book, rules: r.rules}
		}
		j.verdict = j.topic(t, r, leftover, brokers)
		judged(t, &j.verdict)
	}
}

func (j *Judge) topic(t *lag.Measurement, r *Reader, leftover signal.Leftover, brokers []lag.Broker) Verdict {
	s := &j.subject
	*s = signal.Subject{Measurement: t, Leftover: leftover, Usual: r.Baseline.Observe(t, r.rules), Rules: r.rules, Memory: &r.Signal}
	findings := signal.Judge(s)
	if r.limits == nil || *r.limits != s.Limits {
		r.limits = new(s.Limits)
	}
	v := Verdict{
		Findings: findings, Limits: r.limits, Levels: s.Levels, Trend: s.Trend, Drain: s.Drain,
		UsualWait: cmp.Or(s.Usual.Wait, lag.Unknown), UsualWriteRate: s.Usual.WriteRate, Routing: r.rules.Routing, Rules: r.rules,
	}
	v.StandingSince, v.Recovered = s.StandingSince(), s.Recovered()
	j.hold(t, &v)
	v.Diagnosis = cause.Diagnose(s, v.Findings, brokers)
	v.Capacity = size(s, &r.Capacity, &v)
	r.Patience = s.Limits.Patience
	return v
}

// KeepOnly forgets the groups that the meter has forgotten.
func (j *Judge) KeepOnly(measured *lag.Memory) {
	maps.DeleteFunc(j.Memory, func(group string, _ lag.ByTopic[Reader]) bool { return measured.Groups[group] == nil })
}

// Shift moves all that is remembered along with a step of the clock.
func (m Memory) Shift(step time.Duration) {
	for _, readers := range m {
		for _, r := range readers.All() {
			lag.ShiftInstants(r, step)
		}
	}
}
