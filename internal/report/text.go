package report

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

const (
	none         = "-" // an unknown value
	estimateMark = "~"
	atLeastMark  = "≥"
)

// Text makes a user's text safe to show. Text that is empty, has space at
// either end, or holds anything but printable UTF-8 is quoted as Go would.
func Text(s string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if s == "" || s != strings.TrimSpace(s) || !utf8.ValidString(s) || strings.ContainsFunc(s, hidden) {
		return strconv.QuoteToGraphic(s)
	}
	return s
}

// Number writes a count or an offset that may be unknown.
func Number(n *int64) string {
	if n == nil {
		return none
	}
	return words.Count(*n)
}

// Span writes a span of time that may be unknown.
func Span(s *Seconds) string {
	if s == nil {
		return none
	}
	const longest = float64(math.MaxInt64 / time.Second)
	return words.Duration(time.Duration(max(min(float64(*s), longest), -longest)) * time.Second)
}

// Clock writes a time that may be unknown.
func Clock(t *time.Time) string {
	if t == nil {
		return none
	}
	return t.Format(time.DateTime) + " UTC"
}

// Rate writes records a second that may be unknown.
func Rate(perSecond *float64) string {
	if perSecond == nil {
		return none
	}
	return words.Rate(*perSecond)
}

// Spaced writes the name of a trend or a cause as words.
func Spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// AgeText writes the lag in seconds, marked if it is a lower bound or an estimate.
func (f Figures) AgeText() string {
	if f.AgeAtLeast {
		return marked(atLeastMark, true, Span(f.Age))
	}
	return marked(estimateMark, f.Estimated, Span(f.Age))
}

// WindowText writes the replay window, marked if it is an estimate.
func (f Figures) WindowText() string { return marked(estimateMark, f.Estimated, Number(f.Window)) }

// OverdueText writes how long work has waited, marked if it is a lower bound.
func (f Figures) OverdueText() string { return marked(atLeastMark, f.OverdueAtLeast, Span(f.Overdue)) }

// OverdueText is as for Figures.
func (m Member) OverdueText() string { return marked(atLeastMark, m.OverdueAtLeast, Span(m.Overdue)) }

func marked(mark string, applies bool, figure string) string {
	if applies && figure != none {
		return mark + figure
	}
	return figure
}

// Marks records which marks the figures on show have, so that only those are explained.
type Marks struct {
	Estimate, LowerBound bool
}

// Add notes the marks of the figures.
func (m *Marks) Add(f Figures) {
	m.Estimate = m.Estimate || f.Estimated && (f.Window != nil || f.Age != nil && !f.AgeAtLeast)
	m.LowerBound = m.LowerBound || f.AgeAtLeast || f.OverdueAtLeast
}

// CauseKnown reports whether there is a cause to lead with.
func (d Diagnosis) CauseKnown() bool { return d.Cause != "" && d.Cause != alerts.CauseUnknown }

// ShownCommand is the command, or nothing if it holds characters that cannot be
// shown. Escaping them would change what the shell makes of its quotes.
func (d Diagnosis) ShownCommand() string {
	if Text(d.Command) != d.Command {
		return ""
	}
	return d.Command
}

// String names the member as well as it is known.
func (o Owner) String() string {
	name := Text(o.ClientID) + " at " + Text(o.Host)
	if o.MemberID != "" {
		name += ", member " + Text(o.MemberID)
	}
	return name
}

// Ranges writes sorted partition numbers with runs shortened, such as "0-3, 7".
func Ranges(ids []int) string {
	var parts []string
	for first := 0; first < len(ids); {
		last := first
		for last+1 < len(ids) && ids[last+1] == ids[last]+1 {
			last++
		}
		if last-first < 2 {
			last = first
			parts = append(parts, strconv.Itoa(ids[first]))
		} else {
			parts = append(parts, strconv.Itoa(ids[first])+"-"+strconv.Itoa(ids[last]))
		}
		first = last + 1
	}
	return strings.Join(parts, ", ")
}

// Membership sums up the group's type, state and members, as far as they are known.
func (g *Group) Membership() string {
	var parts []string
	for _, part := range []string{g.Type, g.State} {
		if part != "" {
			parts = append(parts, Text(part))
		}
	}
	if g.Members != nil {
		parts = append(parts, words.Counted(int64(*g.Members), "member"))
	}
	return strings.Join(parts, ", ")
}
