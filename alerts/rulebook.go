package alerts

import (
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// Rulebook remembers which overrides concern each group, since a config may have thousands of patterns.
type Rulebook struct {
	cluster     string
	policy      Policy
	from, until time.Time // the policy is the same between them; until may be zero
	patterns    []*groupPattern
	groups      map[string]*GroupRules
	plain       *GroupRules // shared by the groups that nothing in the policy concerns
}

// groupPattern is one pattern, and the overrides that have it.
type groupPattern struct {
	*regexp.Regexp        // nil matches any group
	required       string // text that every match holds, which rules most names out cheaply
	overrides      []int
}

// GroupRules is the part of a policy that concerns one group.
type GroupRules struct {
	Policy
	Routing Routing

	Named, Ignored bool
	NamedExactly   bool // and not by a pattern that any number of groups could match

	onAnyTopic *Rules // set where no override matches
}

// NewRulebook prepares a policy for one cluster, as it stands now.
func NewRulebook(cluster string, p Policy, now time.Time) *Rulebook {
	p, until := p.At(now)
	b := &Rulebook{cluster: cluster, policy: p, from: now.Round(0), until: until, groups: map[string]*GroupRules{}, plain: &GroupRules{Policy: p}}
	b.plain.Overrides = nil
	b.plain.onAnyTopic = new(Policy{Defaults: p.Defaults, Behind: p.Behind, Trends: p.Trends, For: p.For}.Rules(cluster, "", ""))
	known := map[*regexp.Regexp]*groupPattern{}
	for i, o := range p.Overrides {
		pattern := known[o.Match.Group]
		if pattern == nil {
			pattern = &groupPattern{Regexp: o.Match.Group, required: requiredText(o.Match.Group)}
			known[o.Match.Group], b.patterns = pattern, append(b.patterns, pattern)
		}
		pattern.overrides = append(pattern.overrides, i)
	}
	return b
}

// Holds reports whether the book is still right: no override has ended, and the clock has not stepped back past its making.
func (b *Rulebook) Holds(now time.Time) bool {
	return !now.Before(b.from) && (b.until.IsZero() || now.Before(b.until))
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

// Group returns what concerns one group.
func (b *Rulebook) Group(name string) *GroupRules {
	if g := b.groups[name]; g != nil {
		return g
	}
	var matching []int
	g := &GroupRules{Policy: b.plain.Policy, NamedExactly: slices.Contains(b.policy.Expected, name)}
	for _, p := range b.patterns {
		if p.Regexp == nil || (strings.Contains(name, p.required) && p.MatchString(name)) {
			matching = append(matching, p.overrides...)
			g.NamedExactly = g.NamedExactly || (p.Regexp != nil && isLiteral(p.Regexp))
		}
	}
	slices.Sort(matching) // the first match wins
	for _, i := range matching {
		g.Overrides = append(g.Overrides, b.policy.Overrides[i])
	}
	g.Named, g.Ignored = g.Names(b.cluster, name), g.Ignores(b.cluster, name)
	g.NamedExactly, g.Routing = g.NamedExactly && g.Named, g.GroupRouting(b.cluster, name)
	if len(matching) == 0 && !g.Named && !g.Ignored {
		g = b.plain
	}
	b.groups[name] = g
	return g
}

// Rules returns what concerns one group on one topic. The result must not be changed.
func (b *Rulebook) Rules(group, topic string) *Rules {
	g := b.Group(group)
	if g.onAnyTopic != nil {
		return g.onAnyTopic
	}
	return new(g.Rules(b.cluster, group, topic))
}

// Ceiling is that of the group's Rules. Without a topic, it is about an expected
// group's absence, which only an override with an end can mute.
func (b *Rulebook) Ceiling(group, topic string) Level {
	r := b.Rules(group, topic)
	if topic == "" && r.MutedUntil.IsZero() && slices.Contains(b.policy.Expected, group) {
		return Page
	}
	return r.Ceiling()
}

func isLiteral(pattern *regexp.Regexp) bool {
	_, whole := pattern.LiteralPrefix()
	return whole
}

// KeepOnly forgets groups that have gone, once they outnumber those that are there. groups are sorted by name.
func (b *Rulebook) KeepOnly(groups []lag.GroupReading) {
	if len(b.groups) > 2*len(groups) {
		maps.DeleteFunc(b.groups, func(name string, _ *GroupRules) bool {
			_, listed := lag.FindGroup(groups, name)
			return !listed
		})
	}
}
