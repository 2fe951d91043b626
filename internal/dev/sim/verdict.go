package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
)

// recovery is how long a page may outlast the fault of a consumer that then catches up at once.
const recovery = 15 * minute

// fault is what goes wrong on a sick day, and the page that it deserves.
type fault struct {
	at, within time.Duration
	mended     time.Duration // 0 when it lasts to the end of the day

	causes        []alerts.Cause // any of these is right; empty when any cause will do
	offsetsCauses []alerts.Cause // right as well, where only offsets are seen
}

// fails makes the day a sick one. It lasts long enough to show that the page holds.
func (d *Day) fails(at, within time.Duration, script func()) *fault {
	d.at(at, script)
	d.fault, d.Length = &fault{at: at, within: within}, at+within+30*minute
	return d.fault
}

func (f *fault) because(cause alerts.Cause) *fault {
	f.causes = append(f.causes, cause)
	return f
}

func (f *fault) byOffsets(cause alerts.Cause) *fault {
	f.offsetsCauses = append(f.offsetsCauses, cause)
	return f
}

// Check says what is wrong with the alerts of a day that is over. They must be in the order of firing.
func (d *Day) Check(fired []incident.Spell, sight Sight) error {
	// A page from the time of learning may take a while to resolve.
	judged, lingers := d.Began.Add(d.judgedFrom), alerts.Settle+2*d.Interval
	pages := slices.DeleteFunc(slices.Clone(fired), func(a incident.Spell) bool {
		return a.Group != d.Group || a.Level != alerts.Page || (a.From.Before(judged) && a.To.Before(judged.Add(lingers)))
	})
	f := d.fault
	switch {
	case f == nil && len(pages) == 0:
		return nil
	case f == nil:
		return fmt.Errorf("a healthy day paged: %s", d.describe(pages[0]))
	case len(pages) == 0:
		return fmt.Errorf("no page for the fault at %v", f.at)
	}

	first, causes := pages[0], f.causes
	if sight == OffsetsOnly {
		causes = slices.Concat(causes, f.offsetsCauses)
	}
	switch from := first.From.Sub(d.Began); {
	case from < f.at:
		return fmt.Errorf("a page before the fault at %v: %s", f.at, d.describe(first))
	case from > f.at+f.within:
		return fmt.Errorf("a page %v after the fault, and %v is allowed: %s", from-f.at, f.within, d.describe(first))
	case d.firstLoss != 0 && from >= d.firstLoss:
		return fmt.Errorf("a page after the first loss at %v: %s", d.firstLoss, d.describe(first))
	case len(causes) > 0 && !slices.Contains(causes, first.Diagnosis.Cause):
		return fmt.Errorf("the cause should be one of %v: %s", causes, d.describe(first))
	}
	return d.checkHeld(pages)
}

// checkHeld demands that some page fires from the first one until the group recovers, and none long after.
func (d *Day) checkHeld(pages []incident.Spell) error {
	held := pages[0]
	for _, page := range pages {
		if !page.From.After(held.To) && page.To.After(held.To) {
			held = page
		}
	}
	mended, until := d.fault.mended, held.To.Sub(d.Began)
	switch last := pages[len(pages)-1]; {
	case mended == 0 && !held.Open, until < mended:
		return fmt.Errorf("the page did not hold: %s", d.describe(held))
	case mended != 0 && max(until, last.To.Sub(d.Began)) > mended+recovery:
		return fmt.Errorf("a page long after the recovery at %v: %s", mended, d.describe(last))
	}
	return nil
}

func (d *Day) describe(a incident.Spell) string {
	return fmt.Sprintf("%s from %v to %v, cause %q (%v)", a.Signal, a.From.Sub(d.Began), a.To.Sub(d.Began), a.Diagnosis.Cause, a.Finding)
}
