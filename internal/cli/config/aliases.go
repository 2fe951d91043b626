package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	maxAliasBytes = 16 << 20 // what aliases may add to a file
	bytesPerValue = 16       // charged beside a value's text, so that empty values count too
)

// aliasMeter refuses aliases that loop, or that make a small file huge. The YAML
// library checks this only while decoding, which takes quadratic time on many keys.
type aliasMeter struct {
	sizes map[*yaml.Node]int // of each anchor that has been read to its end
	added int
}

// measure returns the size of n with its aliases written out.
func (m *aliasMeter) measure(n *yaml.Node) (int, error) {
	if n.Kind == yaml.AliasNode {
		size, complete := m.sizes[n.Alias]
		if !complete {
			return 0, fmt.Errorf("line %d: the anchor %q contains itself", n.Line, n.Value)
		}
		if m.added += size; m.added > maxAliasBytes {
			return 0, fmt.Errorf("line %d: aliases add more than the limit of 16 MiB to the file", n.Line)
		}
		return size, nil
	}
	size := bytesPerValue + len(n.Value)
	for _, child := range n.Content {
		childSize, err := m.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if n.Anchor != "" {
		m.sizes[n] = size
	}
	return size, nil
}
