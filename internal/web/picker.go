package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lagwatch/lagwatch/internal/report"
)

const pickersShown = 3

// picker is a menu of the values that overrides give one label, such as team.
type picker struct {
	Name    string
	Options []option
	chosen  report.Label
}

type option struct {
	Value, Text string
	Selected    bool
}

// Pickers has team first, since that is the label by which the examples route alerts.
func (v listView) Pickers() (pickers []picker) {
	values := v.labelValues
	names := slices.Sorted(maps.Keys(values))
	if i := slices.Index(names, "team"); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, "team")
	}
	for _, name := range names[:min(len(names), pickersShown)] {
		p := picker{Name: name, Options: []option{{Text: "Any " + name}}}
		for _, value := range append(slices.Clone(values[name]), "") {
			label, text := report.Label{Name: name, Value: value}, "No "+name
			if value != "" {
				text = report.Text(value)
			}
			if slices.Contains(v.Query.Labels, label) {
				p.chosen = cmp.Or(p.chosen, label)
			}
			p.Options = append(p.Options, option{label.String(), text, p.chosen == label})
		}
		pickers = append(pickers, p)
	}
	return pickers
}
