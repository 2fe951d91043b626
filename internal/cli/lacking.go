package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
)

// lacking returns an error for each cluster that check could not reach. If it reached all,
// it returns one for each group or topic that the user named and that could not be judged.
func lacking(c *config.Check, snapshots []*collector.Snapshot) []error {
	var problems []error
	topics, hasOffsets, unmeasured := map[string]bool{}, map[string]bool{}, map[string]error{}
	absent := "does not exist, or this user may not describe it"
	for _, s := range snapshots {
		if s.Err != nil {
			// A cluster that is named after its server would be named twice.
			problems = append(problems, fmt.Errorf("cannot measure %s: %s", s.Cluster, strings.TrimPrefix(s.Err.Error(), s.Cluster+": ")))
		}
		if s.ListingError != nil {
			absent = fmt.Sprintf("was not found, but not all groups could be listed: %v", s.ListingError)
		}
		for _, t := range s.Topics {
			topics[t.Name] = true
		}
		for _, g := range s.Groups {
			hasOffsets[g.Name] = hasOffsets[g.Name] || len(g.Topics) > 0
		}
		for _, g := range s.Unmeasured {
			unmeasured[g.Name] = cmp.Or(g.Err, errors.New(g.Reason))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	for _, topic := range c.Topics {
		if !topics[topic] {
			problems = append(problems, fmt.Errorf("topic %q does not exist, or this user may not describe it", topic))
		}
	}
	topicsExist := len(problems) == 0
	for _, group := range c.Groups {
		switch measured, exists := hasOffsets[group]; {
		case unmeasured[group] != nil:
			problems = append(problems, fmt.Errorf("cannot measure group %q: %w", group, unmeasured[group]))
		case !exists:
			problems = append(problems, fmt.Errorf("group %q %s", group, absent))
		case !measured && topicsExist:
			problems = append(problems, fmt.Errorf("group %q has no commit or assignment on any topic in view", group))
		}
	}
	return problems
}
