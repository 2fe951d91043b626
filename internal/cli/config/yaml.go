package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	promconfig "github.com/prometheus/common/config"
	"go.yaml.in/yaml/v3"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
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
	for found := false; ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return root, syntaxError(err, content)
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

// quotedWord finds a word of the file in an error of the parser. It may be a password.
var quotedWord = regexp.MustCompile(`'[\w-]*\w[\w-]*'`)

func syntaxError(err error, content []byte) error {
	advice := "indent with spaces; if a value has a backslash or starts with punctuation, put it in quotes: '…'"
	if bytes.ContainsRune(content, '\u00a0') { // it is invisible, and the parser blames another line
		advice = "the file has a no-break space, as text copied from a web page may"
	}
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("```")) {
		advice = "remove the ``` lines, which belong to the page that it was copied from"
	}
	return fmt.Errorf("%s (%s)", quotedWord.ReplaceAllString(err.Error(), "'…'"), advice)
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

// plainKey matches the keys that an error may repeat. Any other may be part of a password.
var plainKey = regexp.MustCompile(`^[A-Za-z_-]{1,40}$`)

// mapping hands each value to its key's reader. No value at all is an empty mapping.
func (n node) mapping(known keys) error {
	return n.entries(known, canonical, func(key, value node) error {
		read := known[canonical(key.text())]
		switch {
		case read != nil:
			return read(value)
		case value.isNull():
			return key.errorf("an unknown key with no value; put a space after each colon, and quotes round a value with a comma")
		case !plainKey.MatchString(key.text()):
			return key.errorf("an unknown key; the keys here are %s", known)
		default:
			return key.errorf("unknown key %q; the keys here are %s", key.text(), known)
		}
	})
}

// String lists the keys.
func (k keys) String() string { return keysOf(k) }

// maxKeys bounds the library's search for repeated keys, which takes quadratic time.
const maxKeys = 200

// entries visits the keys of a mapping in the file's order, with those that << brings in.
// Keys that normalize makes equal are the same key. expected is for the error on a non-mapping.
func (n node) entries(expected any, normalize func(string) string, visit func(key, value node) error) error {
	if n.value.Kind != yaml.MappingNode && !n.isNull() {
		return n.errorf("expected keys (%s), each followed by a colon and a space", expected)
	}
	if len(n.value.Content) > 2*maxKeys {
		return n.errorf("has more than the limit of %d keys; each item of a list starts with -", maxKeys)
	}
	keyLines := map[string]int{}
	for pair := range slices.Chunk(n.value.Content, 2) {
		key := pair[0]
		if first := keyLines[key.Value]; first > 0 && plainKey.MatchString(key.Value) {
			return n.child(key, key.Line, "").errorf("mapping key %q already defined at line %d; each item of a list starts with -", key.Value, first)
		}
		keyLines[key.Value] = key.Line
	}
	var values map[string]yaml.Node
	if err := n.value.Decode(&values); err != nil {
		return n.wrap(secrets.WithoutValues(err))
	}
	inOrder := func(a, b string) int {
		return cmp.Or(values[a].Line-values[b].Line, values[a].Column-values[b].Column)
	}
	seen := map[string]bool{}
	for _, text := range slices.SortedFunc(maps.Keys(values), inOrder) {
		name, line := normalize(text), cmp.Or(keyLines[text], values[text].Line)
		key, value := n.child(&yaml.Node{Value: text}, line, ""), n.child(new(values[text]), line, "."+name)
		if seen[name] {
			return value.errorf("is given twice")
		}
		seen[name] = true
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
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
