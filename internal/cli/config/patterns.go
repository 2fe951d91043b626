package config

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// maxPatternSize counts the characters in all of a file's patterns, with repeats such as x{100} written out.
const maxPatternSize = 1_000_000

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
		return nil, patternError(err)
	}
	if p.size += patternSize(tree); p.size > maxPatternSize {
		return nil, errors.New("the file's patterns pass the limit of a million characters, with repeats written out")
	}
	if p.compiled == nil {
		p.compiled = map[string]*regexp.Regexp{}
	}
	p.compiled[text], err = regexp.Compile("^(?s:" + text + ")$")
	return p.compiled[text], patternError(err)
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
