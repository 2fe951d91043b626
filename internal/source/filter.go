// Package source has what every source needs. Each folder below it reads one system, and gives a lag.Reading.
package source

import (
	"regexp"
	"strings"
)

// Filter selects names. A nil pattern has no effect, and exclusion wins.
type Filter struct {
	Include, Exclude *regexp.Regexp
}

// Allows reports whether the name passes the filter.
func (f Filter) Allows(name string) bool {
	return (f.Include == nil || f.Include.MatchString(name)) && (f.Exclude == nil || !f.Exclude.MatchString(name))
}

// Exactly returns a filter that allows only the given names.
func Exactly(names ...string) Filter {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD"))
	}
	return Filter{Include: regexp.MustCompile("^(?:" + strings.Join(quoted, "|") + ")$")}
}
