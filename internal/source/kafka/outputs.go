package kafka

import (
	"context"
	"strings"

	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
	"github.com/lagwatch/lagwatch/lag"
)

// readOutputs adds to each group the topics that its producers are found writing. A producer that
// commits for two groups, as one from a pool does, shows nothing: either may have made the write.
func (s *Source) readOutputs(ctx context.Context, cluster *logs.Cluster, groups []lag.GroupReading, producersOf map[string][]int64) {
	users, shares := map[int64]string{}, map[string]bool{}
	for group, producers := range producersOf {
		for _, id := range producers {
			if other, taken := users[id]; taken {
				shares[group], shares[other] = true, true
			}
			users[id] = group
		}
	}
	outputs := map[string][]lag.Output{}
	for _, w := range s.logs.ReadProducers(ctx, cluster, users) {
		ownState := strings.HasPrefix(w.Topic, w.Group+"-") && strings.HasSuffix(w.Topic, "-changelog")
		if !ownState && !shares[w.Group] {
			outputs[w.Group] = append(outputs[w.Group], lag.Output{Topic: w.Topic, Written: lag.At(w.At)})
		}
	}
	for i := 0; len(users) > 0 && i < len(groups); i++ {
		g := &groups[i]
		g.WritesTo, g.SharesProducer = append(g.WritesTo, outputs[g.Name]...), shares[g.Name]
	}
}
