package report

import (
	"fmt"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// Notes says what else a reader needs to make sense of the topic's figures.
func (t *Topic) Notes() []string {
	notes := t.alertingPartitions()
	if t.MovedOn {
		notes = append(notes, "the group's members no longer subscribe to this topic")
	}
	if t.MaxVerdict != Page {
		notes = append(notes, t.whyItCannotPage())
	}
	if t.Unjudged > 0 {
		notes = append(notes, "stalls were not judged on "+t.ofPartitions(t.Unjudged)+
			": work was waiting before lagwatch first looked, and nothing tells for how long")
	}
	if t.Uncommitted > 0 {
		notes = append(notes, "no commit on "+t.ofPartitions(t.Uncommitted))
	}
	if n := orZero(t.Skipped); n > 0 {
		notes = append(notes, "the consumer was reset past "+words.Records(n)+" that retention deleted unread")
	}
	if t.Reset != nil {
		notes = append(notes, t.Reset.Sentence())
	}
	if n := orZero(t.InFlight); n > 0 {
		notes = append(notes, "a batch of "+words.Records(n)+" is in flight, and a crash would repeat it")
	}
	if n := orZero(t.Fallbacks); n > 0 {
		notes = append(notes, "the event-time header is missing or unreadable on "+t.ofPartitions(n)+
			", so the record's own timestamp is used")
	}
	return notes
}

func (t *Topic) whyItCannotPage() string {
	effect := "warns at most"
	if t.MaxVerdict == OK {
		effect = "raises no alert"
	}
	switch rules := t.measured.Rules; {
	case t.MutedUntil != nil:
		return "muted until " + Clock(t.MutedUntil) + ": it " + effect
	case rules != nil && rules.MaxLevel != nil:
		return "muted by max_level, with no end: it " + effect
	case t.MovedOn && t.MaxVerdict != OK:
		return effect + " on a topic that it has left"
	case t.MaxVerdict == OK:
		return effect + ": it looks like a throwaway group, and the config does not name it"
	}
	return effect + ": it looks like a leftover, and the config does not name it"
}

// alertingPartitions names the partitions that page and those that warn, where
// there are several. A reason names only the worst.
func (t *Topic) alertingPartitions() (notes []string) {
	const longestList = 240 // characters
	for _, level := range []alerts.Level{alerts.Page, alerts.Warn} {
		var ids []int
		for id := range t.measured.Partitions {
			if t.measured.PartitionLevel(id) == level {
				ids = append(ids, id)
			}
		}
		if len(ids) < 2 {
			continue
		}
		note := fmt.Sprintf("%s %s", t.ofPartitions(len(ids)), level)
		if names := Ranges(ids); len(names) <= longestList {
			note += ": " + names
		}
		notes = append(notes, note)
	}
	return notes
}

// Notes says what is going on in the group as a whole.
func (g *Group) Notes() []string {
	var notes []string
	if c := g.Connector; c != nil {
		notes = append(notes, fmt.Sprintf("connector %s is %s, with %s: %d failed, %d paused",
			Text(c.Name), Text(c.State), words.Counted(int64(c.Tasks), "task"), c.Failed, c.Paused))
	}
	if n := orZero(g.LeftToRestore); n > 0 {
		notes = append(notes, "restoring state: "+words.Records(n)+" of its changelogs to go")
	}
	if n := orZero(g.RecentRebalances); n > 0 {
		note := words.Counted(int64(n), "rebalance") + " in the last " + words.Counted(int(lag.RebalanceWindow.Minutes()), "minute")
		if orZero(g.Rebalances) > int64(n) {
			note += ", and " + Number(g.Rebalances) + " since lagwatch first saw the group"
		}
		notes = append(notes, note)
	}
	return notes
}

// Sentence says what is lost without the feature, and how to get it.
func (f MissingFeature) Sentence() string {
	loss, ok := map[string]string{
		"commit_times":        "Some commit times are unknown",
		"group_members":       "Members and owners of some groups are unknown",
		"share_group_members": "Members of some share groups are unknown",
		"spark_checkpoints":   "Some Spark queries are not measured",
		"mirrormaker_offsets": "MirrorMaker is not measured",
		"connect_status":      "Failed and paused Connect tasks are not named as a cause",
		"unthrottled_reads":   "A quota slows lagwatch down",
		"record_times":        "Time lag and replay windows may be estimates",
		"topic_configs":       "Retention headroom or the expiry of commits may be unknown",
	}[f.Name]
	if !ok {
		loss = "The feature " + f.Name + " is not available"
	}
	return loss + ". lagwatch needs " + Text(f.Needs) + "."
}
