package incident

import (
	"fmt"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the causes that come from a topic's producers.

func (t *Tracker) openTransaction(g *Group) explanation {
	for _, r := range g.now.Readers {
		if r.Diagnosis.Cause != alerts.CauseOpenTransaction {
			continue
		}
		if id := string(alerts.CauseOpenTransaction) + ":" + r.Topic; g.mayJoin(id) {
			return explanation{t.cause(id, func() Cause { return t.describeTransaction(g, r) }), t.broken(g)}
		}
	}
	return explanation{}
}

func (t *Tracker) describeTransaction(g *Group, r Reader) Cause {
	var partition int32
	var longest time.Duration
	histories := t.look.Measured.Topics[r.Topic].Partitions
	for i := range histories {
		if held := histories[i].OpenTransaction(t.look.Now); held > longest {
			partition, longest = int32(i), held
		}
	}
	c, whose := Cause{Subject: "topic " + r.Topic, Diagnosis: r.Diagnosis, OneReader: t.oneReader(g, r.Topic)}, ""
	if producer, known := t.look.Reading.Logs[r.Topic].OpenedBy[partition]; known {
		c.Subject, whose = fmt.Sprintf("%s, producer %d", c.Subject, producer), fmt.Sprintf(" of producer %d", producer)
	}
	c.Evidence = fmt.Sprintf("An open transaction%s has held partition %d of %s back for %s, and read_committed consumers cannot get past it.",
		whose, partition, r.Topic, words.Duration(longest))
	return c
}

// trafficSurge explains a group whose backlog was written at several times the usual rate, and that reads as fast as usual.
func (t *Tracker) trafficSurge(g *Group) explanation {
	for _, r := range g.now.Readers {
		if !r.unwell() || r.Waiting < alerts.LeastSurge {
			continue
		}
		id, topic := string(alerts.CauseTrafficSurge)+":"+r.Topic, t.look.Measured.Topics[r.Topic]
		if !g.mayJoin(id) {
			continue
		}
		span := max(r.Delay, r.MaxOverdue, 0) + t.look.Interval
		rate, usual, factor := topic.Total.WriteRate(span, t.look.Now), r.UsualWriteRate, float64(alerts.SurgeFrom)
		if g.Cause != nil {
			usual, factor = g.Cause.UsualRate, alerts.SurgeUntil
		} else if usual == lag.Unknown {
			usual = rateBefore(&topic.Total, span, t.look.Now)
		}
		if usual == lag.Unknown || rate == 0 || rate < factor*usual {
			continue
		}
		if g.Cause == nil && (usual <= 0 && !t.woke(r.Topic) || !widelyWritten(topic, span, t.look.Now)) {
			continue
		}
		lateBefore := g.Cause == nil && g.hasAlert(func(a *Alert) bool { return a.ownLateness() && a.WarnHeld > alerts.SurgeShowsWithin })
		c := t.cause(id, func() Cause { return t.describeSurge(g, r, rate, usual) })
		return explanation{c, lateBefore || t.readsSlower(g, r, usual) || t.broken(g)}
	}
	return explanation{}
}

// rateBefore is the rate of writing before the span that ends now, or lag.Unknown. The surge began a little earlier than the
// backlog that it has left, so the rate is taken from further back where the samples allow.
func rateBefore(log *lag.LogHistory, span time.Duration, now lag.Instant) float64 {
	if len(log.Samples) == 0 {
		return lag.Unknown
	}
	first, began := log.Samples[0].First, now.Add(-span)
	until := max(began.Add(-span), first+(began-first)/2)
	from := max(first, until.Add(-alerts.RateBeforeOver))
	if until <= from {
		return lag.Unknown
	}
	return (log.WrittenSince(from) - log.WrittenSince(until)) / until.Since(from).Seconds()
}

// woke tells a flood of an idle topic from the start of its working day, with which its readers would keep up.
func (t *Tracker) woke(topic string) bool {
	if t.unwell == nil {
		t.unwell = map[string]int{}
		for _, g := range t.seen {
			for _, r := range g.now.Readers {
				if r.unwell() {
					t.unwell[r.Topic]++
				}
			}
		}
	}
	return t.Watched >= alerts.IdleFrom && t.unwell[topic] >= alerts.TogetherFrom && 2*t.unwell[topic] > t.readersOf(topic)
}

// widelyWritten reports whether most partitions get a fair part of the records. If only a few do, those are hot.
func widelyWritten(topic *lag.TopicMemory, span time.Duration, now lag.Instant) bool {
	even, fair := topic.Total.WriteRate(span, now)/float64(len(topic.Partitions)), 0
	for i := range topic.Partitions {
		if topic.Partitions[i].WriteRate(span, now) >= alerts.FairShare*even {
			fair++
		}
	}
	return 2*fair > len(topic.Partitions)
}

// readsSlower takes the usual rate of writing for the usual pace, since a healthy group reads what is written.
func (t *Tracker) readsSlower(g *Group, r Reader, usual float64) bool {
	mean := t.look.Measured.Groups[g.now.Name].Readers.Get(r.Topic).Flow.ReadMean
	return r.CommitRate != lag.Unknown && max(r.CommitRate, mean) < alerts.UsualPaceFrom*usual
}

func (t *Tracker) describeSurge(g *Group, r Reader, rate, usual float64) Cause {
	c := Cause{Subject: "topic " + r.Topic, UsualRate: usual, OneReader: t.oneReader(g, r.Topic)}
	c.Cause = alerts.CauseTrafficSurge
	c.Evidence = fmt.Sprintf("Topic %s was written at %s, %.0f times its usual %s, and is read no slower than usual.",
		r.Topic, words.Rate(rate), rate/usual, words.Rate(usual))
	if usual <= 0 {
		c.Evidence = fmt.Sprintf("Topic %s was idle, and was then written at %s, faster than most of its readers read.", r.Topic, words.Rate(rate))
	}
	c.NextStep = "Ask the owner of its producers whether the surge is meant, and when it ends. If it is to last, add consumers."
	if r.WriteRate != lag.Unknown && r.WriteRate <= alerts.SurgeUntil*usual {
		c.NextStep = "The surge has ended. Let the backlog drain."
	}
	return c
}

// oneReader is settled when a cause begins, so that its alerts keep their names.
func (t *Tracker) oneReader(g *Group, topic string) bool {
	if g.Cause != nil {
		return g.Cause.OneReader
	}
	return !t.look.Sharded && t.readersOf(topic) == 1
}

func (t *Tracker) readersOf(topic string) int {
	if t.readers == nil {
		t.readers = map[string]int{}
		for _, seen := range t.look.Measured.Groups {
			for name := range seen.Readers.All() {
				t.readers[name]++
			}
		}
	}
	return t.readers[topic]
}
