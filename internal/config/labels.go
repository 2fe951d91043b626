package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/common/model"
)

// ownLabels are the label names on lagwatch's series, the Go runtime's included.
var ownLabels = strings.Fields(`kafka_cluster consumergroup topic partition level client_id host state type protocol_type
	reason feature stage api shard shards id address version revision branch goversion goos goarch tags quantile le`)

func (f *Flags) setLabels(labels map[string]string) error {
	// Users of kafka_exporter often add this very label; it then names the cluster.
	if name, ok := labels["kafka_cluster"]; ok && (f.kafkaName == "" || f.kafkaName == name) {
		f.kafkaName = name
		delete(labels, "kafka_cluster")
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		switch {
		case !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix):
			return fmt.Errorf("--kafka.labels: %q is not a label name: use letters, digits and _", name)
		case slices.Contains(ownLabels, name):
			return fmt.Errorf("--kafka.labels: lagwatch's own series use the label %q; choose another name", name)
		case !utf8.ValidString(labels[name]):
			return fmt.Errorf("--kafka.labels: the value of %q is not UTF-8", name)
		}
	}
	f.Labels = labels
	return nil
}
