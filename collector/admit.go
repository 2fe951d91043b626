package collector

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

var (
	reasons = []string{Failed, Unsupported, OverSeriesCap, Denied}

	errNotUTF8   = lag.Unsupported(errors.New("a label cannot hold a name that is not UTF-8"))
	errSeriesCap = errors.New("the series cap is reached")
)

// admit splits the groups into those to measure and those left out, both by name.
func (c *cycle) admit(groups []lag.GroupReading) (admitted []*lag.GroupReading, leftOut []Unmeasured) {
	dropped := c.overCap(groups)
	admitted = make([]*lag.GroupReading, 0, len(groups))
	for i := range groups {
		g := &groups[i]
		if !utf8.ValidString(g.Name) {
			g.Err = errNotUTF8
		}
		if g.Err == nil && !dropped[g] {
			admitted = append(admitted, g)
			continue
		}

		rules := c.judge.Book.Group(g.Name)
		u := Unmeasured{Name: g.Name, Reason: Failed, Err: g.Err}
		switch {
		case g.Err == nil:
			u.Reason, u.Err = OverSeriesCap, errSeriesCap
			delete(c.meter.Groups, g.Name)
		case errors.Is(g.Err, errors.ErrUnsupported):
			u.Reason = Unsupported
		case errors.Is(g.Err, lag.ErrDenied) && !rules.Named:
			u.Reason = Denied
		}
		if rules.Routing.Labels != nil || rules.Routing.RunbookURL != "" {
			u.Routing = &rules.Routing
		}
		leftOut = append(leftOut, u)
	}
	return admitted, leftOut
}

// overCap picks the groups to drop: console consumers, then those that the policy does not name,
// then those that it names by a pattern, each from the last by name. The choice rests on names
// and partition counts alone, so it is the same in each cycle and on each replica.
func (c *cycle) overCap(groups []lag.GroupReading) map[*lag.GroupReading]bool {
	if c.settings.MaxSeries <= 0 {
		return nil
	}
	excess := -c.settings.MaxSeries
	for i := range groups {
		excess += c.mostSeries(&groups[i])
	}
	if excess <= 0 {
		return nil
	}

	dropped := map[*lag.GroupReading]bool{}
	for _, goesNow := range []func(*alerts.GroupRules) bool{
		func(r *alerts.GroupRules) bool { return r.Ignored },
		func(r *alerts.GroupRules) bool { return !r.Named },
		func(r *alerts.GroupRules) bool { return !r.NamedExactly },
	} {
		for i := range slices.Backward(groups) {
			if g := &groups[i]; excess > 0 && !dropped[g] && goesNow(c.judge.Book.Group(g.Name)) {
				dropped[g] = true
				excess -= c.mostSeries(g)
			}
		}
	}
	return dropped
}

// mostSeries is how many series the group can have, apart from findings and those that the detail budget bounds.
func (c *cycle) mostSeries(g *lag.GroupReading) int {
	perPartition := 0
	if c.settings.Granularity == ByPartition {
		perPartition = c.settings.seriesPerPartition()
	}
	series := mostPerGroup
	for _, commits := range g.Commits {
		series += mostPerReader + len(commits)*perPartition
	}
	return series
}
