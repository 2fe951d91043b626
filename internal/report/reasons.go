package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/words"
)

func (e *entry) reasons() []Reason {
	if u := e.unmeasured; u != nil {
		text := "its commits could not be read"
		switch {
		case u.Reason == collector.Unsupported:
			text = "this kind of group has no commits that lagwatch can read"
		case u.Reason == collector.OverSeriesCap:
			text = "left out to stay within --collect.max-series"
		case u.Err != nil:
			text += ": " + oneLine(u.Err)
		}
		return []Reason{{Verdict: e.verdict, Signal: u.Reason, Text: text}}
	}
	if e.measured == nil {
		return []Reason{{Verdict: Page, Signal: "group_missing", Text: "expected group is missing"}}
	}

	reasons := []Reason{}
	for i := range e.measured.Topics {
		t := &e.measured.Topics[i]
		for _, f := range t.Findings {
			reasons = append(reasons, Reason{verdictOf(f.Level, true), string(f.Signal), t.Topic, new(int(f.Partition)), f.String()})
		}
		if t.Unmeasured > 0 {
			text := fmt.Sprintf("the offsets of %s could not be read", share(t.Unmeasured, len(t.Partitions)))
			reasons = append(reasons, Reason{Verdict: Unknown, Signal: "unmeasured_partitions", Topic: t.Topic, Text: text})
		}
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return worseFirst(a.Verdict, b.Verdict) })
	return reasons
}

func share(some, all int) string {
	if all == 1 {
		return "its only partition"
	}
	return fmt.Sprintf("%s of %s partitions", words.Count(int64(some)), words.Count(int64(all)))
}

// Notes says what else a reader needs to make sense of the topic's figures.
func (t *Topic) Notes() []string {
	var notes []string
	if t.MovedOn {
		notes = append(notes, "the group's members no longer subscribe to this topic")
	}
	switch t.MaxVerdict {
	case OK:
		notes = append(notes, "raises no alert unless the config names this group")
	case Warn:
		notes = append(notes, "looks like a leftover, so it does not page unless the config names this group")
	default:
	}
	if t.Uncommitted > 0 {
		notes = append(notes, "no commit on "+share(t.Uncommitted, len(t.Partitions)))
	}
	if n := orZero(t.Fallbacks); n > 0 {
		notes = append(notes, "the event-time header is missing or unreadable on "+share(n, len(t.Partitions))+
			", so the record's own timestamp is used")
	}
	return notes
}

// Sentence says what is lost without the feature, and how to get it.
func (f MissingFeature) Sentence() string {
	loss, ok := map[string]string{
		"commit_times":  "Commit times from before lagwatch started are unknown",
		"record_times":  "Time lag and replay windows may be estimates",
		"topic_configs": "Retention headroom or the expiry of commits may be unknown",
	}[f.Name]
	if !ok {
		loss = f.Name + " is not available"
	}
	return loss + ". lagwatch needs " + Text(f.Needs) + "."
}

// Blames reports whether the reason names this partition of the topic.
func (r Reason) Blames(topic string, partition int) bool {
	return r.Topic == topic && r.Partition != nil && *r.Partition == partition
}

// WorstPartitions orders the partitions: those that the reasons name, those
// not measured, and then by how long their work has waited and by lag.
func (t *Topic) WorstPartitions(reasons []Reason) []*Partition {
	reasons = slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool { return r.Topic != t.Name })
	rank := func(p *Partition) int {
		if i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Blames(t.Name, p.ID) }); i >= 0 {
			return i
		}
		if !p.Measured {
			return len(reasons)
		}
		return len(reasons) + 1
	}
	partitions := make([]*Partition, len(t.Partitions))
	for i := range partitions {
		partitions[i] = &t.Partitions[i]
	}
	slices.SortStableFunc(partitions, func(a, b *Partition) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(orZero(b.Overdue), orZero(a.Overdue)), cmp.Compare(orZero(b.Lag), orZero(a.Lag)))
	})
	return partitions
}
