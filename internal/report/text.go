package report

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lagwatch/lagwatch/internal/words"
)

// none stands for an unknown value.
const none = "-"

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

// Mark puts "~" before a figure if it is an estimate.
func (f Figures) Mark(figure string) string {
	if f.Estimated && figure != none {
		return "~" + figure
	}
	return figure
}

// Membership sums up the group's type, state and members, as far as they are known.
func (g *Group) Membership() string {
	var parts []string
	for _, part := range []string{g.Type, g.State} {
		if part != "" {
			parts = append(parts, Text(part))
		}
	}
	switch {
	case g.Members == nil:
	case *g.Members == 1:
		parts = append(parts, "1 member")
	default:
		parts = append(parts, words.Count(int64(*g.Members))+" members")
	}
	return strings.Join(parts, ", ")
}
