package weeks

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"text/tabwriter"
)

// Case names one run.
type Case struct {
	Kind string
	Seed uint64
}

// Cases returns a set of runs, with so many seeds for each kind. The set "tuning" shares no kind and
// no seed with "held-out". The set "all" has every kind, with the seeds that are held out.
func Cases(set string, seeds int) ([]Case, error) {
	if !slices.Contains([]string{"tuning", "held-out", "all"}, set) {
		return nil, fmt.Errorf("the set %q is not tuning, held-out or all", set)
	}
	var first uint64
	if set != "tuning" {
		first = 2_000_000
	}
	var cases []Case
	for _, name := range Kinds() {
		for i := 0; i < seeds && (set == "all" || kinds[name].heldOut == (set == "held-out")); i++ {
			cases = append(cases, Case{name, first + uint64(i)})
		}
	}
	return cases, nil
}

// Results are those of many runs.
type Results []Result

// Measure lets a judge watch each case, on all cores.
func Measure(judge Judge, cases []Case, loads []Load) (Results, error) {
	results, errs := make(Results, len(cases)), make([]error, len(cases))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for i, c := range cases {
		cores <- struct{}{}
		wg.Go(func() {
			defer func() { <-cores }()
			r := New(c.Kind, c.Seed, loads)
			fired, err := judge(r.Watch())
			results[i], errs[i] = r.Grade(fired), err
		})
	}
	wg.Wait()
	return results, errors.Join(errs...)
}

// Total is the score of all runs together.
func (rs Results) Total() (total Score) {
	for _, r := range rs {
		total.add(r.Score)
	}
	return total
}

// Misses lists the targets that the score does not meet.
func (s Score) Misses() []string {
	var misses []string
	for target, met := range map[string]bool{
		"at least 200 group-weeks":                     s.Weeks >= 200,
		"at most 0.05 false pages for each group-week": float64(s.FalsePages) <= 0.05*s.Weeks,
		"97% of faults paged in time":                  100*s.InTime >= 97*s.Faults,
		"at most 2% resolved while sick":               100*s.ResolvedSick <= 2*s.Paged,
		"90% with the right cause":                     100*s.RightCause >= 90*s.Paged,
		"under one warning for each group-week":        float64(s.Warnings) < s.Weeks,
	} {
		if !met {
			misses = append(misses, target)
		}
	}
	slices.Sort(misses)
	return misses
}

// Print writes each failure, then the scores by fault, by kind and in all.
func (rs Results) Print(w io.Writer) {
	byKind, byFault := map[string]Results{}, map[string]Results{}
	for _, r := range rs {
		byKind[r.Kind], byFault[r.Fault] = append(byKind[r.Kind], r), append(byFault[r.Fault], r)
		for _, line := range r.Failures {
			fmt.Fprintln(w, line)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	const heading = "\t\t\t\t\t\t\t\t\t\t\n%s\truns\tweeks\tfalse/week\twarnings/week\tfaults\tin time\tresolved sick\tright cause\tlingered\tpages/fault\n"
	fmt.Fprintf(table, heading, "fault")
	for _, name := range sortedKeys(byFault) {
		byFault[name].Total().printRow(table, name)
	}
	fmt.Fprintf(table, heading, "kind")
	for _, name := range sortedKeys(byKind) {
		byKind[name].Total().printRow(table, name)
	}
	rs.Total().printRow(table, "ALL")
	table.Flush()
}

func (s Score) printRow(w io.Writer, name string) {
	ratio := func(format string, count int, of float64) string {
		if of == 0 {
			return "-"
		}
		return fmt.Sprintf(format, float64(count)/of)
	}
	share := func(count, of int) string { return ratio("%.1f%%", 100*count, float64(of)) }
	fmt.Fprintf(w, "%s\t%d\t%.1f\t%s\t%s\t%d\t%s\t%s\t%s\t%d\t%s\n", name, s.Runs, s.Weeks,
		ratio("%.3f", s.FalsePages, s.Weeks), ratio("%.2f", s.Warnings, s.Weeks), s.Faults, share(s.InTime, s.Faults),
		share(s.ResolvedSick, s.Paged), share(s.RightCause, s.Paged), s.Lingered, ratio("%.2f", s.Pages, float64(s.Paged)))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
