package alerts

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Routing says whose an alert is.
type Routing struct {
	Labels     map[string]string
	RunbookURL string // empty for lagwatch's own runbook
}

// add fills in what r lacks from an override that matches the group. A label
// whose value expands to nothing is left to a later override.
func (r *Routing) add(o *Override, group string) {
	if o.Routing == nil {
		return
	}
	pattern := cmp.Or(o.Match.Group, anyGroup)
	captures := pattern.FindStringSubmatchIndex(group)
	for name, template := range o.Routing.Labels {
		if value := pattern.ExpandString(nil, template, group, captures); r.Labels[name] == "" && len(value) > 0 {
			if r.Labels == nil {
				r.Labels = map[string]string{}
			}
			r.Labels[name] = string(value)
		}
	}
	if r.RunbookURL == "" && o.Routing.RunbookURL != "" {
		escaped, inEscaped := escapeCaptures(group, captures)
		r.RunbookURL = string(pattern.ExpandString(nil, o.Routing.RunbookURL, escaped, inEscaped))
	}
}

var anyGroup = regexp.MustCompile(`(?s).*`)

// escapeCaptures returns the captured parts of a name, each escaped for any part of a
// URL, and where they lie. A group's name must not be able to change where a link leads.
func escapeCaptures(name string, captures []int) (escaped string, positions []int) {
	for pair := range slices.Chunk(captures, 2) {
		positions = append(positions, len(escaped))
		if pair[0] >= 0 {
			escaped += strings.ReplaceAll(url.QueryEscape(name[pair[0]:pair[1]]), "+", "%20")
		}
		positions = append(positions, len(escaped))
	}
	return escaped, positions
}

// GroupRouting returns the routing of what concerns a whole group, such as its absence.
// Overrides that match only some topics have no part in it.
func (p Policy) GroupRouting(cluster, group string) Routing {
	var r Routing
	for i := range p.Overrides {
		if o := &p.Overrides[i]; o.Match.Matches(cluster, group, "") {
			r.add(o, group)
		}
	}
	return r
}
