package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"time"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// Reset is the last time that a topic's commits were moved other than by reading.
type Reset struct {
	At       time.Time `json:"at"`
	By       lag.Mover `json:"by"`
	Skipped  int64     `json:"skipped_records"`
	Readable int64     `json:"readable_records"` // of those skipped
	Repeated int64     `json:"repeated_records"`
	Left     int64     `json:"left_to_repeat_records"`
	Moves    []Move    `json:"partitions"`
}

// Move is one partition of a Reset.
type Move struct {
	Partition int32 `json:"partition"`
	From      int64 `json:"from"`
	To        int64 `json:"to"`
}

func describeReset(t *lag.Progress) *Reset {
	if t.Reset == nil {
		return nil
	}
	r := &Reset{At: *instant(t.Reset.At.Time()), By: t.Reset.By}
	r.Skipped, r.Readable = t.Reset.Skipped(t.Partitions)
	r.Repeated, r.Left = t.Reset.Repeated(t.Partitions)
	for _, m := range t.Reset.Moves {
		r.Moves = append(r.Moves, Move{m.Partition, m.From, m.To})
	}
	return r
}

// findResets has each reset that can be undone, by group and topic.
func findResets(s *collector.Snapshot) map[[2]string]*Reset {
	resets := map[[2]string]*Reset{}
	for i := range s.Groups {
		for j := range s.Groups[i].Topics {
			if t := &s.Groups[i].Topics[j]; t.Reset != nil {
				resets[[2]string{s.Groups[i].Name, t.Topic}] = describeReset(&lag.Progress{Reset: t.Reset, Partitions: t.Unpacked()})
			}
		}
	}
	return resets
}

// addResets takes those that came while the incident lasted, or were still news when it began.
func (i *Incident) addResets(resets map[[2]string]*Reset) {
	for j := range i.Groups {
		g := &i.Groups[j]
		if r := resets[[2]string{g.Group, g.Topic}]; r != nil && i.From.Sub(r.At) < lag.ResetNotice && (i.To == nil || !r.At.After(*i.To)) {
			g.Reset = r
		}
	}
}

// Sentence says when it was, and how many records it skips or repeats.
func (r *Reset) Sentence() string {
	note := "the commits were reset at " + Clock(&r.At)
	if r.Skipped > 0 {
		note += fmt.Sprintf(", past %s, of which %s can still be read", words.Records(r.Skipped), words.Count(r.Readable))
	}
	if r.Repeated > 0 {
		note += fmt.Sprintf(", back by %s, of which %s are still to be repeated", words.Records(r.Repeated), words.Count(r.Left))
	}
	return note
}

// LastReset returns the topics of the group's latest reset, or just the named one. An older
// reset on another topic is left out, since undoing that was not asked for.
func (g *Group) LastReset(topic string) []*Topic {
	var latest time.Time
	for t := range g.EachTopic() {
		if t.Reset != nil && t.Reset.At.After(latest) {
			latest = t.Reset.At
		}
	}
	var topics []*Topic
	for t := range g.EachTopic() {
		if t.Reset != nil && (t.Name == topic || (topic == "" && latest.Sub(t.Reset.At) < lag.ResetNotice)) {
			topics = append(topics, t)
		}
	}
	return topics
}

// WriteOffsets writes the offsets from before, as kafka-consumer-groups --reset-offsets --from-file takes them for one group.
func WriteOffsets(w io.Writer, topics []*Topic) error {
	var rows [][]string
	for _, t := range topics {
		for _, m := range t.Reset.Moves {
			rows = append(rows, []string{t.Name, fmt.Sprint(m.Partition), fmt.Sprint(m.From)})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
