package prometheus

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxPartitions = 100_000 // a higher partition label is taken for rubbish

// seriesID names a series within a cluster.
type seriesID struct {
	figure       figure
	group, topic string
	partition    int
}

// found is one series of a slice, in lagwatch's terms.
type found struct {
	seriesID
	valid   bool // it has the labels that its figure needs
	derived bool
	target  *target
	variant string // tells apart series with one id and target
	state   string
	samples []sample
}

// target is the labels of a series that its exporter did not give it. Relabelling may give one scrape several.
type target struct {
	key      string
	labels   []label // by name
	declared string  // the cluster's name, where a label gives it
}

// labeller turns results into what they are series of. Use one for a slice, since it keeps every target.
type labeller struct {
	clusterLabels []string
	targets       map[string]*target
	key           []byte
}

func (l *labeller) identify(e *exporter, m metric, r result) found {
	// take removes a label. Prometheus renames an exporter's label when the target has one of that name.
	take := func(name string) (value string) {
		i := slices.IndexFunc(r.labels, func(l label) bool { return strings.TrimPrefix(l.name, "exported_") == name && l.name != name })
		if i < 0 {
			i = slices.IndexFunc(r.labels, func(l label) bool { return l.name == name })
		}
		if i >= 0 {
			value = r.labels[i].value
			r.labels = slices.Delete(r.labels, i, i+1)
		}
		return value
	}
	take("__name__")
	f := found{seriesID: seriesID{figure: m.figure}, valid: true, variant: m.name, samples: r.samples}
	if m.figure.hasGroup() {
		f.group = take(e.group)
		f.valid = f.group != ""
	}
	if m.figure.hasTopic() {
		f.topic = take(e.topic)
		f.valid = f.valid && f.topic != ""
	}
	if m.figure.hasPartition() {
		partition, err := strconv.Atoi(take(e.partition))
		f.partition, f.valid = partition, f.valid && err == nil && partition >= 0 && partition < maxPartitions
	}
	for _, name := range e.details[m.figure] {
		value := take(name)
		if f.variant += "\xff" + value; name == "state" {
			f.state = value
		}
	}
	f.target = l.target(e, r.labels)
	return f
}

func (l *labeller) target(e *exporter, labels []label) *target {
	slices.SortFunc(labels, func(a, b label) int { return strings.Compare(a.name, b.name) })
	l.key = append(l.key[:0], e.group...)
	for _, pair := range labels {
		l.key = append(append(append(append(l.key, 0xff), pair.name...), 0xff), pair.value...)
	}
	if t := l.targets[string(l.key)]; t != nil {
		return t
	}
	t := &target{key: string(l.key), labels: labels}
	var values []string
	for _, name := range l.clusterLabels {
		if value := t.get(name); value != "" {
			values = append(values, value)
		}
	}
	t.declared = strings.Join(values, "/")
	for _, name := range e.cluster {
		t.declared = cmp.Or(t.declared, t.get("exported_"+name), t.get(name))
	}
	l.targets[t.key] = t
	return t
}

func (t *target) get(name string) string {
	if i := slices.IndexFunc(t.labels, func(l label) bool { return l.name == name }); i >= 0 {
		return t.labels[i].value
	}
	return ""
}

// compare counts the labels that both targets have, by whether their values are equal.
func (t *target) compare(other *target) (equal, unequal int) {
	for _, l := range t.labels {
		switch other.get(l.name) {
		case "":
		case l.value:
			equal++
		default:
			unequal++
		}
	}
	return equal, unequal
}

// mayShareScrape reports whether the two differ only in labels that one of them lacks.
func (t *target) mayShareScrape(other *target) bool {
	if t == other {
		return true
	}
	_, unequal := t.compare(other)
	return unequal == 0
}

func describe(labels []label) string {
	pairs := make([]string, len(labels))
	for i, l := range labels {
		pairs[i] = l.name + "=" + l.value
	}
	return cmp.Or(strings.Join(pairs, ","), "kafka")
}
