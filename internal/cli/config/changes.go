package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
)

// maxComparisons bounds the search for overrides that conflict. One that it
// misses does little harm, because a page is judged before a warning.
const maxComparisons = 500_000

// changes gathers what the overrides say about one signal, to compare them with
// each other and with the flags once all are known.
type changes[T ~int64] []placedChange[T]

type placedChange[T ~int64] struct {
	alerts.Change[T]
	match *alerts.Match
	at    node
}

// read takes {warn: …, page: …}, or off or auto for both.
func (all *changes[T]) read(o *alerts.Override, target *alerts.Change[T], parse parser[T]) reader {
	level := threshold(parse)
	return func(n node) error {
		if n.isScalar() {
			value, err := level(n.text())
			if err != nil || value > 0 {
				return n.errorf("must be off, or have the keys warn and page, or be auto")
			}
			target.Warn, target.Page = &value, &value
		} else if err := n.mapping(keys{"warn": optional(&target.Warn, level), "page": optional(&target.Page, level)}); err != nil {
			return err
		}
		*all = append(*all, placedChange[T]{*target, &o.Match, n})
		return nil
	}
}

// validate refuses a warning above its page. An override that sets one level is tried on
// examples of the names that it matches, to see where the other level would come from.
func (all changes[T]) validate(flags alerts.Threshold[T]) error {
	lowestPage, highestWarn := flags, flags
	for _, c := range all {
		if c.Page != nil && *c.Page > 0 && (lowestPage.Page <= 0 || *c.Page < lowestPage.Page) {
			lowestPage.Page = *c.Page
		}
		if c.Warn != nil {
			highestWarn.Warn = max(highestWarn.Warn, *c.Warn)
		}
	}
	worst := alerts.Threshold[T]{Warn: highestWarn.Warn, Page: lowestPage.Page}

	budget := maxComparisons
	for i, c := range all {
		switch t := c.Apply(worst); {
		case t.Validate() == nil, c.Warn == nil && c.Page == nil:
		case c.Warn != nil && c.Page != nil:
			return c.at.errorf("warn (%s) is above page (%s)", levelText(t.Warn), levelText(t.Page))
		case budget > 0:
			for _, subject := range exampleSubjects(*c.match) {
				budget -= len(all)
				if err := all.validateFor(i, subject, flags); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// validateFor checks all[i], which sets one level, for one subject that it matches.
func (all changes[T]) validateFor(i int, s exampleSubject, flags alerts.Threshold[T]) error {
	c := all[i]
	setsOwnLevel := func(o placedChange[T]) bool { return c.Warn != nil && o.Warn != nil || c.Page != nil && o.Page != nil }
	setsOtherLevel := func(o placedChange[T]) bool { return c.Warn == nil && o.Warn != nil || c.Page == nil && o.Page != nil }

	other, origin := flags, "the flags"
	if j := slices.IndexFunc(all, func(o placedChange[T]) bool { return setsOtherLevel(o) && s.mayMatch(o.match) }); j >= 0 {
		if !s.decides(all[j].match) {
			return nil // it depends on which topics the group reads, or where
		}
		other, origin = all[j].Apply(flags), fmt.Sprintf("line %d", all[j].at.line)
	}
	t := c.Apply(other)
	switch {
	case t.Validate() == nil, slices.ContainsFunc(all[:i], func(o placedChange[T]) bool { return setsOwnLevel(o) && s.mayMatch(o.match) }):
		return nil
	case c.Page == nil:
		return c.at.errorf("warn (%s) is above the page level of %s (%s)%s; set page too", levelText(t.Warn), origin, levelText(t.Page), s)
	default:
		return c.at.errorf("the warn level of %s (%s) is above page (%s)%s; set warn too", origin, levelText(t.Warn), levelText(t.Page), s)
	}
}

// exampleSubject has a name for the cluster, the group and the topic. An empty one may be any.
type exampleSubject [3]string

func patternsOf(m *alerts.Match) [3]*regexp.Regexp {
	return [3]*regexp.Regexp{m.Cluster, m.Group, m.Topic}
}

func exampleSubjects(m alerts.Match) []exampleSubject {
	subjects := make([]exampleSubject, 1)
	for part, pattern := range patternsOf(&m) {
		if pattern == nil {
			continue
		}
		names := exampleNames(pattern)
		for len(subjects) < len(names) {
			subjects = append(subjects, subjects[0])
		}
		for i := 0; i < len(subjects) && len(names) > 0; i++ {
			subjects[i][part] = names[i%len(names)]
		}
	}
	return subjects
}

func (s exampleSubject) mayMatch(m *alerts.Match) bool {
	for part, pattern := range patternsOf(m) {
		if pattern != nil && s[part] != "" && !pattern.MatchString(s[part]) {
			return false
		}
	}
	return true
}

// decides reports whether the subject has a name for each pattern of m.
func (s exampleSubject) decides(m *alerts.Match) bool {
	for part, pattern := range patternsOf(m) {
		if pattern != nil && s[part] == "" {
			return false
		}
	}
	return true
}

func (s exampleSubject) String() string {
	var text strings.Builder
	for part, kind := range []string{" in cluster", " for group", " on topic"} {
		if s[part] != "" {
			fmt.Fprintf(&text, "%s %q", kind, s[part])
		}
	}
	return text.String()
}
