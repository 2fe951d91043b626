package cause

import (
	"fmt"

	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// Resize is the next step for a group that is too slow, by its measured capacity. It is empty where that adds nothing.
func Resize(s *baseline.Sizing) string {
	switch {
	case s.NoGain:
		return "Speed up what the members share, such as a database: adding members has brought next to nothing."
	case len(s.Recovery) > 0 && s.Recovery[0].Members == s.Needed:
		return fmt.Sprintf("Add members: %d would keep up and drain the backlog in %s, and it has %d.", s.Needed, words.Duration(s.Recovery[0].Drain), s.Members)
	}
	return ""
}
