package config

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
)

const (
	maxPatternSize = 1_000_000 // characters in all of a file's patterns, with repeats such as x{100} written out
	maxExamples    = 16
)

// patterns compiles a file's patterns, each distinct one once.
type patterns struct {
	compiled map[string]*regexp.Regexp
	size     int
}

// parse gives a pattern that matches whole names.
func (p *patterns) parse(text string) (*regexp.Regexp, error) {
	if known := p.compiled[text]; known != nil {
		return known, nil
	}
	if text == "" {
		return nil, errors.New("is empty; leave the key out to match any name")
	}
	tree, err := syntax.Parse(text, syntax.Perl) // on its own, since a)(b would pass inside the anchors
	if err != nil {
		return nil, err
	}
	if p.size += patternSize(tree); p.size > maxPatternSize {
		return nil, errors.New("the file's patterns pass the limit of a million characters, with repeats written out")
	}
	if p.compiled == nil {
		p.compiled = map[string]*regexp.Regexp{}
	}
	p.compiled[text], err = regexp.Compile("^(?s:" + text + ")$")
	return p.compiled[text], err
}

func patternSize(tree *syntax.Regexp) int {
	size := 0
	for _, sub := range tree.Sub {
		size += patternSize(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpRepeat:
		return size * max(tree.Min, tree.Max, 1)
	default:
		return max(size, 1)
	}
}

// exampleNames returns a few names that the pattern matches.
func exampleNames(pattern *regexp.Regexp) []string {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(examples(tree.Simplify()), func(name string) bool { return !pattern.MatchString(name) })
}

func examples(tree *syntax.Regexp) []string {
	var names []string
	switch tree.Op {
	case syntax.OpLiteral:
		names = []string{string(tree.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		names = []string{"x"}
	case syntax.OpCharClass: // the first and last character of each range
		for _, r := range tree.Rune {
			if r > ' ' && r <= '~' {
				names = append(names, string(r))
			}
		}
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		for _, sub := range tree.Sub {
			names = append(names, examples(sub)...)
		}
	default: // a sequence; an anchor is an empty one
		names = []string{""}
		for _, sub := range tree.Sub {
			names = joinEach(names, examples(sub))
		}
	}
	names = slices.Compact(names)
	return names[:min(len(names), maxExamples)]
}

func joinEach(heads, tails []string) (joined []string) {
	for _, head := range heads {
		for _, tail := range tails[:min(len(tails), maxExamples-len(joined))] {
			joined = append(joined, head+tail)
		}
	}
	return joined
}
