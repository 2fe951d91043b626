package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/common/model"
)

// ownLabels are the label names on lagwatch's series, the Go runtime's included.
var ownLabels = strings.Fields(`kafka_cluster consumergroup topic partition level client_id host state type protocol_type
	reason feature stage api shard shards id address version revision branch goversion goos goarch tags quantile le
	signal cause trend evidence next_step command learnt runbook_url threshold advice`)

// laterLabels became lagwatch's own after users could choose them, so they are renamed and not refused.
var laterLabels = strings.Fields("incident subject shared summary to_cluster")

// setLabels takes --kafka.labels. A name that lagwatch uses itself gets the
// prefix that Prometheus gives to a label that clashes.
func (f *Flags) setLabels(labels map[string]string) error {
	// Users of kafka_exporter often add this very label; it then names the cluster.
	if name, ok := labels["kafka_cluster"]; ok && (f.kafkaName == "" || f.kafkaName == name) {
		f.kafkaName = name
		delete(labels, "kafka_cluster")
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if err := validateLabelName(name); err != nil {
			return fmt.Errorf("--kafka.labels: %w", err)
		}
		if !utf8.ValidString(labels[name]) {
			return fmt.Errorf("--kafka.labels: the value of %q is not UTF-8", name)
		}
		if slices.Contains(ownLabels, name) || slices.Contains(laterLabels, name) {
			f.Notes = append(f.Notes, "--kafka.labels: "+renameLabel(labels, name, nil))
		}
	}
	f.Labels = labels
	return nil
}

// renameLabel gives a label a name that is in neither map, and returns a note that says so.
func renameLabel(labels map[string]string, name string, others map[string]string) string {
	renamed := model.ExportedLabelPrefix + name
	for has(labels, renamed) || has(others, renamed) {
		renamed = model.ExportedLabelPrefix + renamed
	}
	labels[renamed] = labels[name]
	delete(labels, name)
	return fmt.Sprintf("lagwatch's own series use the label %s, so yours is renamed to %s", name, renamed)
}

func has(labels map[string]string, name string) bool {
	_, found := labels[name]
	return found
}

func validateLabelName(name string) error {
	if !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix) {
		return errors.New("a key is not a label name: use letters, digits and _, and start with neither a digit nor __")
	}
	return nil
}
