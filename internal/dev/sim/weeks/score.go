package weeks

import (
	"fmt"
	"slices"
	"time"
)

// Judge watches a run, and returns the alerts that fired.
type Judge func(Watch) ([]Alert, error)

// Alert is one spell of firing. Its cause is that of the moment when it fired.
type Alert struct {
	Group, Signal, Cause string
	Page                 bool // or else a warning
	From, To             time.Time
	Open                 bool // it still fired at the last look
}

func (a Alert) from() time.Duration { return a.From.Sub(monday) }
func (a Alert) to() time.Duration   { return a.To.Sub(monday) }

func (a Alert) String() string {
	return fmt.Sprintf("%s %s (%s) from %s for %v", a.Group, a.Signal, a.Cause, clock(a.from()), a.To.Sub(a.From))
}

// spells joins a group's pages that overlap, or its warnings, into the first of them.
func spells(fired []Alert, pages bool) []Alert {
	fired = slices.Clone(fired)
	slices.SortStableFunc(fired, func(a, b Alert) int { return a.From.Compare(b.From) })
	var joined []Alert
	latest := map[string]int{}
	for _, a := range fired {
		if a.Page != pages {
			continue
		}
		if i, ok := latest[a.Group]; !ok || a.From.After(joined[i].To) {
			latest[a.Group], joined = len(joined), append(joined, a)
		} else if !a.To.Before(joined[i].To) {
			joined[i].To, joined[i].Open = a.To, a.Open || joined[i].Open
		}
	}
	return joined
}

// Score is how a judge did on some runs.
type Score struct {
	Runs                 int
	Weeks                float64 // of healthy time that was judged
	FalsePages, Warnings int

	Faults, InTime int
	Paged          int // faults that paged at all, which the counts below are about
	RightCause     int
	ResolvedSick   int
	Lingered       int // the page went on long after the recovery
	Pages          int
}

func (s *Score) add(o Score) {
	*s = Score{
		s.Runs + o.Runs, s.Weeks + o.Weeks, s.FalsePages + o.FalsePages, s.Warnings + o.Warnings, s.Faults + o.Faults, s.InTime + o.InTime,
		s.Paged + o.Paged, s.RightCause + o.RightCause, s.ResolvedSick + o.ResolvedSick, s.Lingered + o.Lingered, s.Pages + o.Pages,
	}
}

// Result is the score of one run, and a line for each thing that went wrong.
type Result struct {
	Score
	Kind, Fault string
	Failures    []string
}

// Grade holds the alerts against what really happened.
func (r *Run) Grade(fired []Alert) Result {
	result := Result{Score: Score{Runs: 1}, Kind: r.Kind, Fault: "none"}
	fail := func(format string, values ...any) {
		result.Failures = append(result.Failures, fmt.Sprintf("%s seed %d: ", r.Kind, r.Seed)+fmt.Sprintf(format, values...))
	}
	for i := r.ticks(r.judgedFrom); i < r.ticks(r.end); i++ {
		if !r.blind[i] && r.healthyAt(r.moment(i)) {
			result.Weeks += float64(r.tick) / float64(week)
		}
	}
	pages := spells(fired, true)
	for _, page := range pages {
		if r.undeserved(page) {
			result.FalsePages++
			fail("false page: %v", page)
		}
	}
	for _, warning := range spells(fired, false) {
		if r.undeserved(warning) && !r.mayWarnOf(warning.Group) {
			result.Warnings++
		}
	}
	if r.fault != nil {
		result.Fault, result.Faults = r.fault.name, 1
		r.gradeFault(&result.Score, pages, func(format string, values ...any) { fail(r.fault.name+": "+format, values...) })
	}
	return result
}

func (r *Run) healthyAt(moment time.Duration) bool {
	f := r.fault
	return !r.ungraded[r.ticks(moment)] && (f == nil || moment < f.from || f.recovered > 0 && moment > f.recovered+r.wait+recovery)
}

// undeserved reports whether an alert began in healthy time, or is left over from the time of learning.
func (r *Run) undeserved(a Alert) bool {
	if a.from() < r.judgedFrom {
		return a.to() > r.judgedFrom+hour && r.healthyAt(r.judgedFrom+hour)
	}
	return r.healthyAt(a.from())
}

func (r *Run) mayWarnOf(group string) bool {
	return r.mayWarn || slices.ContainsFunc(r.others, func(b bystander) bool { return b.name == group && b.mayWarn })
}

func (r *Run) gradeFault(s *Score, pages []Alert, fail func(string, ...any)) {
	f := r.fault
	// A slow consumer may catch up at night and fall behind again, which is another fault.
	over := f.due
	for over < r.end && r.behind(r.played, r.ticks(over)) {
		over += r.tick
	}
	pages = slices.DeleteFunc(slices.Clone(pages), func(a Alert) bool { return a.Group != r.group || a.to() < f.onset || a.from() > over })
	if len(pages) == 0 {
		fail("no page; it was due %s", clock(f.due))
		return
	}
	first := pages[0]
	s.Paged, s.Pages = 1, len(pages)
	if first.from() <= f.due {
		s.InTime = 1
	} else {
		fail("late by %v: %v", first.from()-f.due, first)
	}
	if slices.Contains(f.causes, first.Cause) {
		s.RightCause = 1
	} else {
		fail("the cause should be one of %v: %v", f.causes, first)
	}
	if i := slices.IndexFunc(pages, func(a Alert) bool { return !a.Open && r.sickAt(a.to()) }); i >= 0 {
		s.ResolvedSick = 1
		fail("resolved while sick: %v", pages[i])
	}
	if last := pages[len(pages)-1]; f.recovered > 0 && last.to() > f.recovered+r.wait+recovery {
		s.Lingered = 1
		fail("still paging after the recovery at %s: %v", clock(f.recovered), last)
	}
}
