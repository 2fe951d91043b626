package prometheus

import "slices"

// index finds the series of one exporter in a slice.
type index map[seriesID][]*found

func newIndex(all []found) index {
	byID := make(index, len(all))
	for i := range all {
		if f := &all[i]; f.valid {
			byID[f.seriesID] = append(byID[f.seriesID], f)
		}
	}
	return byID
}

// beside returns the series of another figure that may come from the same scrapes as f.
func (x index) beside(f *found, other figure) []*found {
	id := f.seriesID
	if id.figure = other; !other.hasGroup() {
		id.group = ""
	}
	return slices.DeleteFunc(slices.Clone(x[id]), func(partner *found) bool { return !partner.target.mayShareScrape(f.target) })
}

// lacksEnds reports whether some commit has no end beside it.
func lacksEnds(all []found) bool {
	x := newIndex(all)
	return slices.ContainsFunc(all, func(f found) bool { return f.figure == commit && f.valid && len(x.beside(&f, end)) == 0 })
}

// derive adds the figures that an exporter lacks: commit + lag = end, and likewise for their sums.
func derive(e *exporter, all []found) []found {
	if !slices.ContainsFunc(all, func(f found) bool { return f.figure == lagBehindEnd || f.figure == commitSum }) {
		return all
	}
	x := newIndex(all)
	hasCommits := map[*target]bool{}
	for i := range all {
		hasCommits[all[i].target] = hasCommits[all[i].target] || all[i].figure == commit
	}
	var derived []found
	add := func(f *found, to figure, partner *found, samples []sample) {
		d := *f
		d.derived = true
		d.figure, d.samples, d.variant = to, samples, f.variant+"\xff"+f.group+partner.variant+partner.target.key
		if !to.hasGroup() {
			d.group = ""
		}
		if len(samples) > 0 {
			derived = append(derived, d)
		}
	}
	sum := func(offset, behind int64) (int64, bool) { return offset + behind, offset >= 0 }
	for i := range all {
		switch f := &all[i]; {
		case !f.valid:
		case f.figure == commitSum:
			for _, partner := range x.beside(f, waiting) {
				add(f, writtenTotal, partner, join(f.samples, partner.samples, sum))
			}
		case f.figure == lagBehindEnd:
			commits, ends := x.beside(f, commit), x.beside(f, end)
			lags := f.samples
			for _, partner := range commits {
				if len(ends) == 0 {
					add(f, end, partner, join(partner.samples, f.samples, sum))
				}
				lags = without(lags, partner.samples)
			}
			if e.lagIsSpare && hasCommits[f.target] {
				continue // lagwatch has a lag also where there is no commit
			}
			for _, partner := range ends {
				add(f, commit, partner, join(partner.samples, lags, func(end, behind int64) (int64, bool) {
					if behind == -1 { // kafka_exporter's lag where there is no commit
						return -1, true
					}
					return max(-1, end-behind), end >= 0
				}))
			}
		}
	}
	return append(all, derived...)
}

// join combines the samples that have the same time, and so come from one scrape.
func join(a, b []sample, combine func(a, b int64) (int64, bool)) []sample {
	joined := make([]sample, 0, min(len(a), len(b)))
	for _, s := range a {
		if b = since(b, s); len(b) > 0 && b[0].at == s.at {
			if value, ok := combine(s.value, b[0].value); ok {
				joined = append(joined, sample{s.at, value})
			}
		}
	}
	return joined
}

// without returns the samples of a at whose time b has none.
func without(a, b []sample) (left []sample) {
	for _, s := range a {
		if b = since(b, s); len(b) == 0 || b[0].at != s.at {
			left = append(left, s)
		}
	}
	return left
}

func since(samples []sample, s sample) []sample {
	for len(samples) > 0 && samples[0].at < s.at {
		samples = samples[1:]
	}
	return samples
}
