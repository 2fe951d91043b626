package baseline

import (
	"cmp"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// shownRecoveries is how many larger sizes a Sizing offers.
const shownRecoveries = 3

// Sizing is a group's capacity on a topic, held against its load.
type Sizing struct {
	Rate      float64 // records a second
	Members   int     // that Rate is for; 0 for a consumer that has none
	PeakShare float64 // of Rate, that the usual peak of writes takes; may be Unknown
	Busy      bool    // a member is working through a backlog now
	NoGain    bool    // more members were seen to bring next to nothing

	Needed   int        // members that keep up and drain the backlog in time; Unknown where more would not help
	Recovery []Recovery // with more members than it has, the fewest first; nil unless it is behind
}

// Recovery is how long a number of members would take to drain the backlog.
type Recovery struct {
	Members int
	Drain   time.Duration
}

// Condition is what judging found that bears on a group's size.
type Condition struct {
	Standing  func(*lag.Partition) bool
	Local     bool          // what holds it up lies with a few partitions, or one member
	Recovered bool          // it is at its usual
	Drain     time.Duration // as it goes now; may be Unknown
	Peak      float64       // the usual peak of writes, in records a second; may be Unknown
}

// Size returns nil until the group has been behind.
func (c *Capacity) Size(t *lag.Measurement, now Condition) *Sizing {
	if c.Latest.Each <= 0 {
		return nil
	}
	s := &Sizing{PeakShare: lag.Unknown, Needed: lag.Unknown, NoGain: !c.scales(t.Now)}
	if s.Rate, s.Members = c.rate(t.Now); now.Peak != lag.Unknown {
		s.PeakShare = now.Peak / s.Rate
	}
	for _, e := range c.efforts {
		s.Busy = s.Busy || e.busy(t)
	}
	if c.Latest.Members == 0 || t.Unmeasured > 0 || t.Group.Members < 0 || now.Local || c.stuck(t, now.Standing) {
		return s
	}

	loads, stopped := loadsOf(t), c.members == 0
	needed, enough := loads.fewest(c.Latest.Each)
	moreHelp := (s.Busy || stopped) && !s.NoGain && c.members < len(loads) && (enough || !loads.skewed())
	switch {
	case enough && needed <= c.members:
		s.Needed = needed
	case !stopped && now.Drain != lag.Unknown && now.Drain <= alerts.DrainWithin, !stopped && !s.Busy && now.Recovered:
		s.Needed = c.members // its partitions are spread better than they might be
	case moreHelp, stopped && enough:
		s.Needed = needed
	}
	if moreHelp && t.Waiting > 0 {
		s.Recovery = loads.recoveries(c.Latest.Each, max(c.members+1, s.Needed))
	}
	return s
}

// stuck tells a partition that stands although its member has time for it. A busy member may read its partitions in turn.
func (c *Capacity) stuck(t *lag.Measurement, standing func(*lag.Partition) bool) bool {
	for i := 0; c.members > 0 && i < len(t.Partitions); i++ {
		owner, _ := c.ownerOf(&t.Partitions[i])
		if standing(&t.Partitions[i]) && !slices.ContainsFunc(c.efforts, func(e effort) bool { return e.owner == owner && e.busy(t) }) {
			return true
		}
	}
	return false
}

// load is the work on some partitions.
type load struct{ written, backlog float64 }

// demand is the pace that keeps up with it, and drains it in time.
func (l load) demand() float64 { return l.written + l.backlog/alerts.DrainWithin.Seconds() }

// loads has, at i, the load of the i+1 heaviest partitions.
type loads []load

// loadsOf shares out the present rate of writes as the partitions have lately shared it.
func loadsOf(t *lag.Measurement) loads {
	all, lately := make(loads, len(t.Partitions)), 0.0
	for i := range all {
		all[i] = load{t.LongWriteRate(&t.Reader.Topic.Partitions[i]), float64(t.Partitions[i].Window)}
		lately += all[i].written
	}
	for i := 0; t.WriteRate != lag.Unknown && lately > 0 && i < len(all); i++ {
		all[i].written *= t.WriteRate / lately
	}
	slices.SortFunc(all, func(a, b load) int { return cmp.Compare(b.demand(), a.demand()) })
	for i := 1; i < len(all); i++ {
		all[i] = load{all[i].written + all[i-1].written, all[i].backlog + all[i-1].backlog}
	}
	return all
}

// heaviest is the most that one of so many members may be given. Four members are no faster on six partitions than three.
func (l loads) heaviest(members int) load { return l[(len(l)-1)/members] }

// fewest returns a member for each partition if even that is not enough.
func (l loads) fewest(each float64) (members int, enough bool) {
	for members := 1; members <= len(l); members++ {
		if l.heaviest(members).demand() <= each {
			return members, true
		}
	}
	return len(l), false
}

func (l loads) skewed() bool {
	middle := len(l) / 2
	return middle > 0 && l[0].demand() >= alerts.HotFrom*(l[middle].demand()-l[middle-1].demand())
}

// recoveries leaves out each size that is no faster than the one before it.
func (l loads) recoveries(each float64, from int) (found []Recovery) {
	for members := from; members <= len(l) && len(found) < shownRecoveries; members++ {
		if worst := l.heaviest(members); worst.written < each && (members == 1 || worst != l.heaviest(members-1)) {
			found = append(found, Recovery{members, lag.Seconds(worst.backlog / (each - worst.written))})
		}
	}
	return found
}
