package alerts

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// The oracle tries every pattern on every name.
func TestRulebookFindsEveryMatch(t *testing.T) {
	var policy Policy
	for _, pattern := range []string{`.*-app7-.*`, `^(?i:Billing)-x`, `a|b-`, `^(ab)+c?-`, `x-(app7|b)$`, `é-\d`, `(?s:x-b)`} {
		policy.Overrides = append(policy.Overrides, Override{Match: Match{Group: regexp.MustCompile(pattern)}})
	}
	book, random := NewRulebook("", policy, time.Time{}), rand.New(rand.NewPCG(1, 2))
	parts := []string{"-", "app7", "billing", "x", "a", "b", "c", "é", "1"}
	for range 5000 {
		picked := make([]string, random.IntN(6))
		for i := range picked {
			picked[i] = parts[random.IntN(len(parts))]
		}
		name := strings.Join(picked, "")
		matching := slices.DeleteFunc(slices.Clone(policy.Overrides), func(o Override) bool { return !o.Match.Group.MatchString(name) })
		if got := book.Group(name).Overrides; !slices.EqualFunc(got, matching, func(a, b Override) bool { return a.Match == b.Match }) {
			t.Fatalf("%q: got %v, want %v", name, got, matching)
		}
	}
}
