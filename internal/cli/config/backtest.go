package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
)

// Backtest holds the flags of the backtest command.
type Backtest struct {
	From, To time.Time
	JSON     bool
}

// addBacktestCommand sets *chosen if that command is the one given.
func addBacktestCommand(app *kingpin.Application, chosen **Backtest) {
	b, now := &Backtest{}, time.Now()
	command := app.Command("backtest", "Replay the offsets at --prometheus.url, and print the incidents that would have paged or warned.")
	command.Action(func(*kingpin.ParseContext) error {
		*chosen = b
		if !b.From.Before(b.To) {
			return fmt.Errorf("--from (%s) must be before --to (%s)", b.From.UTC().Format(time.RFC3339), b.To.UTC().Format(time.RFC3339))
		}
		return nil
	})
	bind(command.Flag("from", "Where to begin: a time in RFC 3339, or a time ago such as 7d.").Required().PlaceHolder("TIME"), &b.From, momentParser(now))
	bind(command.Flag("to", "Where to end, written as for --from.").Default("now"), &b.To, momentParser(now))
	bind(command.Flag("output", "table or json.").Default("table"), &b.JSON, oneOf(map[string]bool{"table": false, "json": true}))
}

// momentParser reads a time, or how long before now it was. A time without a zone is refused, since it is ambiguous.
func momentParser(now time.Time) parser[time.Time] {
	return func(text string) (time.Time, error) {
		if moment, err := parseTime(text); err == nil {
			return moment, nil
		}
		ago := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "now"), "-"), "ago")
		if strings.EqualFold(text, "now") {
			return now, nil
		}
		if span, err := words.ParseDuration(ago); err == nil {
			return now.Add(-span), nil
		}
		return time.Time{}, errors.New("is neither a time with its zone, such as 2026-03-01T08:00:00Z, nor a time ago, such as 7d")
	}
}

// ReplayedClusters returns a function that gives the settings and filters for a cluster that is
// found in the history. Unlike Clusters, it takes a config file that lists no clusters.
func (f *Flags) ReplayedClusters() (func(name string) Cluster, error) {
	file, err := f.readFile()
	if err != nil {
		return nil, err
	}
	return func(name string) Cluster {
		expected := slices.Clone(file.expected)
		for _, c := range file.clusters {
			if c.name == name {
				expected = append(expected, c.expected...)
			}
		}
		// The history of a Kafka cluster has no pipelines, and none of the groups that a filter leaves out.
		filter := f.cluster(file, name, nil).Groups
		return f.cluster(file, name, slices.DeleteFunc(expected, func(group string) bool {
			return strings.HasPrefix(group, datahub.GroupPrefix) || !filter.Allows(group)
		}))
	}, nil
}
