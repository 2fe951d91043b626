package collector

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// rulebook remembers which overrides concern each group, since a config may have
// thousands of patterns. It serves one Settings.
type rulebook struct {
	settings *Settings
	patterns []*groupPattern
	groups   map[string]*groupRules
	plain    *groupRules // shared by the groups that nothing in the settings concerns
}

// groupPattern is one pattern, and the entries of the settings that have it.
type groupPattern struct {
	*regexp.Regexp        // nil matches any group
	required       string // text that every match holds, which rules most names out cheaply

	overrides, consumers []int
}

// groupRules is the part of the settings that concerns one group.
type groupRules struct {
	policy    alerts.Policy
	consumers []Consumer
	routing   alerts.Routing

	named, ignored bool
	namedExactly   bool // and not by a pattern that any number of groups could match
}

func newRulebook(s *Settings) *rulebook {
	b := &rulebook{settings: s, groups: map[string]*groupRules{}, plain: &groupRules{policy: s.Policy}}
	b.plain.policy.Overrides = nil
	known := map[*regexp.Regexp]*groupPattern{}
	patternOf := func(m alerts.Match) *groupPattern {
		if known[m.Group] == nil {
			known[m.Group] = &groupPattern{Regexp: m.Group, required: requiredText(m.Group)}
			b.patterns = append(b.patterns, known[m.Group])
		}
		return known[m.Group]
	}
	for i, o := range s.Policy.Overrides {
		p := patternOf(o.Match)
		p.overrides = append(p.overrides, i)
	}
	for i, c := range s.Consumers {
		p := patternOf(c.Match)
		p.consumers = append(p.consumers, i)
	}
	return b
}

// requiredText returns the longest literal that stands at the top level of the pattern.
func requiredText(pattern *regexp.Regexp) (longest string) {
	if pattern == nil {
		return ""
	}
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat {
		return ""
	}
	for _, part := range parsed.Sub {
		if text := string(part.Rune); part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

func (b *rulebook) group(name string) *groupRules {
	if g := b.groups[name]; g != nil {
		return g
	}
	s := b.settings
	var overrides, consumers []int
	g := &groupRules{policy: s.Policy, namedExactly: slices.Contains(s.Policy.Expected, name)}
	for _, p := range b.patterns {
		if p.Regexp == nil || (strings.Contains(name, p.required) && p.MatchString(name)) {
			overrides, consumers = append(overrides, p.overrides...), append(consumers, p.consumers...)
			g.namedExactly = g.namedExactly || (p.Regexp != nil && isLiteral(p.Regexp))
		}
	}
	g.policy.Overrides, g.consumers = pick(s.Policy.Overrides, overrides), pick(s.Consumers, consumers)
	g.named, g.ignored = g.policy.Names(s.Cluster, name), g.policy.Ignores(s.Cluster, name)
	g.namedExactly, g.routing = g.namedExactly && g.named, g.policy.GroupRouting(s.Cluster, name)
	if len(overrides)+len(consumers) == 0 && !g.named && !g.ignored {
		g = b.plain
	}
	b.groups[name] = g
	return g
}

func isLiteral(pattern *regexp.Regexp) bool {
	_, whole := pattern.LiteralPrefix()
	return whole
}

// pick keeps the order of the settings, in which the first match wins.
func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range slices.Sorted(slices.Values(indexes)) {
		picked[i] = all[index]
	}
	return picked
}

// keepOnly forgets groups that have gone, once they outnumber those that are there.
func (b *rulebook) keepOnly(groups []lag.GroupReading) {
	if len(b.groups) <= 2*len(groups) {
		return
	}
	kept := make(map[string]*groupRules, len(groups))
	for i := range groups {
		if g := b.groups[groups[i].Name]; g != nil {
			kept[groups[i].Name] = g
		}
	}
	b.groups = kept
}
