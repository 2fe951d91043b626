package mirrormaker

import (
	"strings"

	"github.com/lagwatch/lagwatch/lag"
)

// separators are the values of replication.policy.separator that are recognised.
const separators = "._-"

// findCopies returns, by source topic, the target's topic that MirrorMaker's default policy names after it:
// the alias, a separator and the name. It is empty where two fit. A topic under the same name may be
// the target's own, so the identity policy gives none.
func findCopies(alias string, targetTopics []string) map[string]string {
	copies := map[string]string{}
	for _, name := range targetTopics {
		rest, found := strings.CutPrefix(name, alias)
		if !found || strings.IndexAny(rest, separators) != 0 {
			continue
		}
		if _, twice := copies[rest[1:]]; twice {
			name = ""
		}
		copies[rest[1:]] = name
	}
	return copies
}

func (f *flow) outputsOf(topic string) []lag.Output {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.copies[topic] == "" {
		return nil
	}
	return []lag.Output{{Cluster: f.To, Topic: f.copies[topic], From: topic}}
}
