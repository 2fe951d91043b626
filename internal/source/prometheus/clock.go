package prometheus

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// longestStep keeps an outage right after the first scrape from passing for the scrape interval.
const longestStep = 10 * time.Minute

// Look is one moment at which the history is shown to the collector.
type Look struct {
	At   model.Time
	Step time.Duration // the usual time between two looks

	resumed model.Time // the first look after the latest gap
}

// LongestHole is how long data may be lacking before that counts as a gap in the history.
func (l Look) LongestHole() time.Duration { return max(3*l.Step, 3*time.Minute) }

func (l Look) lately(seen model.Time) bool { return l.At.Sub(seen) <= l.LongestHole() }

// Gap is a time in which a cluster has no samples.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// clock decides when to look at a cluster: at its scrapes, but no more often than shortestStep.
type clock struct {
	latest       Look
	shortestStep time.Duration
	First        model.Time
	Gaps         []Gap

	intervals []time.Duration // between scrapes, at the last few looks
	scrapes   map[scrapeKey]*scrapes
}

// scrapeKey is the same for the series of one target, unless they have holes.
type scrapeKey struct {
	first, last model.Time
	count       int
	commits     bool
}

type scrapes struct {
	samples []sample
	next    int // the first one after the latest look
}

func (c *clock) setShortestStep(step time.Duration) {
	if step != c.shortestStep {
		c.shortestStep, c.latest.Step = step, max(step, c.latest.Step)
	}
}

// noteScrapes notes the times of one series of a slice.
func (c *clock) noteScrapes(samples []sample, commits bool) {
	key := scrapeKey{samples[0].at, samples[len(samples)-1].at, len(samples), commits}
	entry(&c.scrapes, key).samples = samples
}

// schedule returns the looks of the slice whose series were added.
func (c *clock) schedule() (looks []Look) {
	for at := c.nextLook(); at != model.Latest; at = c.nextLook() {
		previous := c.latest.At
		c.latest.At = at
		c.followScrapeInterval(previous)
		if previous == 0 {
			c.First = at
		} else if at.Sub(previous) > c.latest.LongestHole() {
			c.Gaps = append(c.Gaps, Gap{previous.Time().UTC().Truncate(time.Second), at.Time().UTC().Truncate(time.Second)})
			c.latest.resumed = at
		}
		looks = append(looks, c.latest)
	}
	c.scrapes = nil
	return looks
}

// nextLook is the first scrape that is about a step after the latest look, or model.Latest.
// A scrape of commits is preferred, since their times are what the alerts rest on.
func (c *clock) nextLook() model.Time {
	due := c.latest.At.Add(c.latest.Step * 9 / 10)
	commits, other := model.Latest, model.Latest
	for key, s := range c.scrapes {
		left := s.samples[s.next:]
		switch i := slices.IndexFunc(left, func(s sample) bool { return s.at >= due }); {
		case i < 0:
		case key.commits:
			commits = min(commits, left[i].at)
		default:
			other = min(other, left[i].at)
		}
	}
	if other < commits.Add(-c.latest.Step) {
		return other
	}
	return commits
}

// followScrapeInterval takes the shortest of the last three, so that a gap is not taken for a new interval.
func (c *clock) followScrapeInterval(previousLook model.Time) {
	interval := time.Duration(math.MaxInt64)
	for _, s := range c.scrapes {
		for ; s.next < len(s.samples) && s.samples[s.next].at <= c.latest.At; s.next++ {
			if s.next > 0 {
				interval = min(interval, s.samples[s.next].at.Sub(s.samples[s.next-1].at))
			}
		}
	}
	if interval == math.MaxInt64 { // the first scrape of a slice
		if previousLook == 0 {
			return
		}
		interval = max(c.latest.Step, c.latest.At.Sub(previousLook))
	}
	c.intervals = append(c.intervals[max(0, len(c.intervals)-2):], interval)
	c.latest.Step = max(c.shortestStep, min(slices.Min(c.intervals).Round(time.Second), longestStep))
}
