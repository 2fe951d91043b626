package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	promconfig "github.com/prometheus/common/config"
	"go.yaml.in/yaml/v3"
)

// node is a YAML value that knows its place, so that errors name line and key.
type node struct {
	value *yaml.Node
	line  int
	path  string
}

// reader stores one node's value.
type reader func(node) error

// keys has a reader for each key that a mapping may have.
type keys map[string]reader

// add takes in more keys. The result turns true once one of them has been read.
func (k keys) add(more keys) *bool {
	used := new(bool)
	for name, read := range more {
		k[name] = func(n node) error {
			*used = true
			return read(n)
		}
	}
	return used
}

// parseYAML returns the one document in content.
func parseYAML(content []byte) (node, error) {
	root := node{value: &yaml.Node{Kind: yaml.MappingNode}, line: 1}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	aliases := aliasMeter{sizes: map[*yaml.Node]int{}}
	for found := false; ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return root, syntaxError(err, content)
		}
		if _, err := aliases.measure(&document); err != nil {
			return root, err
		}
		next := root.child(document.Content[0], document.Content[0].Line, "")
		switch {
		case next.isNull():
		case found:
			return root, next.errorf("a second YAML document starts here; put everything in one")
		default:
			root, found = next, true
		}
	}
}

func syntaxError(err error, content []byte) error {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(text, "unknown anchor"): // the library would quote what may be a password
		text = "a value starts with * but names no anchor; put it in quotes"
	case bytes.ContainsRune(content, '\u00a0'): // the character is invisible, and the library's error names another line
		text += " (the file has a no-break space, as text copied from a web page may)"
	case strings.Contains(text, "cannot start any token"):
		text += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	case strings.Contains(text, "unknown escape"):
		text += " (put patterns and Windows paths in single quotes)"
	}
	return errors.New(strings.Join(strings.Fields(text), " "))
}

func (n node) child(value *yaml.Node, line int, path string) node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return node{value, line, strings.TrimPrefix(n.path+path, ".")}
}

func (n node) isNull() bool   { return n.value.ShortTag() == "!!null" }
func (n node) isScalar() bool { return n.value.Kind == yaml.ScalarNode && !n.isNull() }
func (n node) text() string   { return strings.TrimSpace(n.value.Value) }

func (n node) errorf(format string, args ...any) error { return n.wrap(fmt.Errorf(format, args...)) }

func (n node) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case n.path == "":
		return fmt.Errorf("line %d: %w", n.line, err)
	}
	return fmt.Errorf("line %d: %s: %w", n.line, n.path, err)
}

// mapping hands each value to its key's reader. No value at all is an empty mapping.
func (n node) mapping(known keys) error {
	return n.entries(known, canonical, func(key, value node) error {
		read := known[canonical(key.text())]
		switch {
		case read != nil:
			return read(value)
		case value.isNull(): // leave the key out of the error: it may be part of a password
			return key.errorf("an unknown key with no value; put a space after each colon, and quotes round a value with a comma")
		default:
			return key.errorf("unknown key %.80q; the keys here are %s", key.text(), known)
		}
	})
}

// String lists the keys.
func (k keys) String() string { return keysOf(k) }

// entries visits the keys of a mapping, then those that << brings in and that it lacks.
// Keys that normalize makes equal are the same key. expected is for the error on a non-mapping.
func (n node) entries(expected any, normalize func(string) string, visit func(key, value node) error) error {
	done := map[string]bool{}
	for pending := []node{n}; len(pending) > 0; {
		n, pending = pending[0], pending[1:]
		if n.value.Kind != yaml.MappingNode && !n.isNull() {
			return n.errorf("expected keys (%s), each followed by a colon and a space", expected)
		}
		seen := map[string]node{}
		for pair := range slices.Chunk(n.value.Content, 2) {
			key := n.child(pair[0], pair[0].Line, "")
			name := normalize(key.text())
			value := n.child(pair[1], key.line, "."+name)
			switch first, repeated := seen[name]; {
			case repeated:
				return repeatedKey(first, key, value)
			case key.value.ShortTag() == "!!merge":
				pending = slices.Concat(node{value.value, key.line, n.path}.items(), pending)
			case !done[name]:
				if err := visit(key, value); err != nil {
					return err
				}
			}
			seen[name], done[name] = key, true
		}
	}
	return nil
}

func repeatedKey(first, key, value node) error {
	switch {
	case first.text() != key.text():
		return value.errorf("is given twice")
	case key.path == "":
		return key.errorf("mapping key %q already defined at line %d", key.text(), first.line)
	default:
		return key.errorf("mapping key %q already defined at line %d; each item of a list starts with -", key.text(), first.line)
	}
}

// items returns the items of a list. A single value counts as a list of one.
func (n node) items() []node {
	if n.isNull() {
		return nil
	}
	if n.value.Kind != yaml.SequenceNode {
		return []node{n}
	}
	items := make([]node, len(n.value.Content))
	for i, item := range n.value.Content {
		items[i] = n.child(item, item.Line, fmt.Sprintf("[%d]", i))
	}
	return items
}

func each(read reader) reader {
	return func(n node) error {
		for _, item := range n.items() {
			if err := read(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func scalar[T any](target *T, parse parser[T]) reader {
	return func(n node) (err error) {
		switch {
		case n.isNull():
			return n.errorf("has no value")
		case !n.isScalar():
			return n.errorf("must be one value; put it in quotes if it starts with [ or {")
		case !strings.HasPrefix(n.value.ShortTag(), "!!"):
			return n.errorf("starts with !, which YAML takes for a tag; put it in quotes")
		case n.value.Style&yaml.TaggedStyle != 0 && n.value.Decode(new(any)) != nil:
			return n.errorf("starts with !!, which YAML takes for a tag; put it in quotes")
		}
		*target, err = parse(n.text())
		return n.wrap(err)
	}
}

func optional[T any](target **T, parse parser[T]) reader {
	return func(n node) error {
		*target = new(T)
		return scalar(*target, parse)(n)
	}
}

// list makes [] an empty slice, not nil, so that an override can tell it from a missing key.
func list(target *[]string, parse parser[[]string]) reader {
	return func(n node) error {
		*target = []string{}
		return each(func(item node) error {
			var values []string
			err := scalar(&values, parse)(item)
			*target = append(*target, values...)
			return err
		})(n)
	}
}

// secret keeps the spaces that a quoted value has.
func secret(target *promconfig.Secret) reader {
	return func(n node) error {
		return scalar(target, func(string) (promconfig.Secret, error) { return promconfig.Secret(n.value.Value), nil })(n)
	}
}
