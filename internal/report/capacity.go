package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// Capacity is how fast a group can read a topic.
type Capacity struct {
	Rate      float64    `json:"records_per_second"`
	Members   *int       `json:"members"`          // that Rate is for; null for a consumer that has none
	PeakShare *float64   `json:"usual_peak_share"` // of Rate; above 1, the peak leaves a backlog
	Recovery  []Recovery `json:"recovery"`         // with more members, the fewest first; empty unless they would help
}

// Recovery is how long a number of members would take to drain the backlog.
type Recovery struct {
	Members int      `json:"members"`
	Drain   *Seconds `json:"drain_seconds"`
}

func describeCapacity(s *baseline.Sizing) *Capacity {
	if s == nil {
		return nil
	}
	c := &Capacity{Rate: orZero(rate(s.Rate)), Members: nilIfZero(s.Members), PeakShare: rate(s.PeakShare), Recovery: []Recovery{}}
	for _, r := range s.Recovery {
		c.Recovery = append(c.Recovery, Recovery{r.Members, seconds(r.Drain)})
	}
	return c
}

// Sentence gives the capacity, what the usual peak takes of it, and what more members would do.
func (c *Capacity) Sentence() string {
	text := "it reads up to " + words.Rate(c.Rate)
	if c.Members != nil {
		text += " with " + words.Counted(*c.Members, "member")
	}
	if c.PeakShare != nil {
		text += fmt.Sprintf(", and its usual peak takes %s%% of that", words.Count(int64(math.Round(100**c.PeakShare))))
	}
	var ways []string
	for _, r := range c.Recovery {
		ways = append(ways, "in "+Span(r.Drain)+" with "+words.Counted(r.Members, "member"))
	}
	if ways != nil {
		text += ". It would catch up " + strings.Join(ways, ", or ")
	}
	return text
}
