package backtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
)

const (
	longWait      = 25 * time.Minute // shorter waits do not page even before anything is learnt
	keptRuns      = 16
	leftoverAfter = 24 * time.Hour
)

type groupTopic struct{ group, topic string }

// habit is what a suggestion for one group on one topic rests on.
type habit struct {
	first, last model.Time
	moved       bool
	overdue     time.Duration // at the last look
	runs        []run         // the latest ones
}

// run is a checkpoint that ended a long wait.
type run struct {
	at     model.Time
	waited time.Duration
}

func (r *record) watchHabits(snapshot *collector.Snapshot) {
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		for j := range group.Topics {
			topic := &group.Topics[j]
			if topic.Unmeasured == len(topic.Partitions) || r.InHole(group.Name, topic.Topic) {
				continue
			}
			key := groupTopic{group.Name, topic.Topic}
			h := r.habits[key]
			if h == nil {
				h = &habit{first: r.At}
				r.habits[key] = h
			}
			overdue := max(0, topic.MaxOverdue)
			if h.overdue >= longWait && overdue < longWait {
				h.runs = append(h.runs[max(0, len(h.runs)-keptRuns):], run{r.At, h.overdue})
			}
			h.last, h.overdue, h.moved = r.At, overdue, h.moved || topic.Committed > 0
		}
	}
}

const (
	regularParts  = 7             // a gap within a seventh of the median keeps the rhythm
	roundingParts = 20            // a period within a twentieth of a round one is that one
	oneGapFrom    = 6 * time.Hour // a shorter period must be seen more than once
)

// period is the usual time between runs, or 0 if they keep no rhythm. A gap counts
// only if work waited for at least half of it, which rules out outages.
func (h *habit) period() time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(h.runs); i++ {
		if gap := h.runs[i].at.Sub(h.runs[i-1].at); h.runs[i].waited >= gap/2 {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	median := gaps[(len(gaps)-1)/2]
	regular := slices.DeleteFunc(gaps, func(gap time.Duration) bool { return (gap - median).Abs() > median/regularParts })
	if 2*len(regular) < len(h.runs) || (len(regular) == 1 && median < oneGapFrom) {
		return 0
	}
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, 5 * time.Minute} {
		if rounded := median.Round(unit); (rounded - median).Abs() <= median/roundingParts {
			return rounded
		}
	}
	return median.Round(time.Minute)
}

// Suggestion is an override that would have spared a group its pages. One of RunsEvery and MaxLevel is set.
type Suggestion struct {
	Cluster   string `json:"cluster,omitempty"` // empty where it need not or cannot be matched
	Group     string `json:"group"`
	Topic     string `json:"topic"`
	RunsEvery string `json:"runs_every,omitempty"`
	MaxLevel  string `json:"max_level,omitempty"`
	Reason    string `json:"reason"`
}

// suggest is for a group that paged on a topic.
func (r *record) suggest(key groupTopic) (s Suggestion, ok bool) {
	h, settings := r.habits[key], &r.Settings
	decided := slices.ContainsFunc(settings.Policy.Overrides, func(o alerts.Override) bool {
		return (o.RunsEvery != nil || o.MaxLevel != nil) && o.Match.Matches(settings.Cluster, key.group, key.topic)
	})
	if h == nil || decided {
		return s, false
	}
	s = Suggestion{Group: key.group, Topic: key.topic}
	switch period, watched := h.period(), h.last.Sub(h.first); {
	case period > 0:
		s.RunsEvery = model.Duration(period).String()
		if period <= 48*time.Hour && period%time.Hour == 0 {
			s.RunsEvery = fmt.Sprintf("%dh", period/time.Hour)
		}
		s.Reason = fmt.Sprintf("It runs about every %s, and paged while it waited for its next run.", s.RunsEvery)
	case !h.moved && watched >= leftoverAfter:
		s.MaxLevel = alerts.Warn.String()
		s.Reason = fmt.Sprintf("Its commits never moved in %s. Use this only if nobody needs the group.", words.Duration(watched))
	default:
		return s, false
	}
	return s, true
}

// configFile writes suggestions as a config file. Go's quoting of ASCII is also YAML's.
func configFile(suggestions []Suggestion) string {
	if len(suggestions) == 0 {
		return ""
	}
	var file strings.Builder
	file.WriteString("overrides:\n")
	for _, s := range suggestions {
		match := fmt.Sprintf("group: %+q, topic: %+q", literal(s.Group), literal(s.Topic))
		if s.Cluster != "" {
			match = fmt.Sprintf("cluster: %+q, %s", literal(s.Cluster), match)
		}
		setting := "runs_every: " + s.RunsEvery
		if s.MaxLevel != "" {
			setting = "max_level: " + s.MaxLevel
		}
		fmt.Fprintf(&file, "  # %s\n  - match: {%s}\n    %s\n", s.Reason, match, setting)
	}
	return file.String()
}

// literal is a pattern for exactly one name. The config file trims its values, which parentheses guard against.
func literal(name string) string {
	if name != strings.TrimSpace(name) {
		return "(" + regexp.QuoteMeta(name) + ")"
	}
	return regexp.QuoteMeta(name)
}
