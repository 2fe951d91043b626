package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/spark"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/report"
)

// check measures every cluster once, side by side, and returns the exit code.
func check(ctx context.Context, c *config.Check, clusters []config.Cluster, log *slog.Logger, stdout, stderr io.Writer) int {
	for i := range clusters {
		narrow(&clusters[i], c)
	}
	watchers, err := openAll(clusters, log)
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	defer closeAll(watchers)

	snapshots := make([]*collector.Snapshot, len(watchers))
	var collecting sync.WaitGroup
	for i, w := range watchers {
		collecting.Go(func() { snapshots[i] = w.Collect(ctx) })
	}
	collecting.Wait()
	if ctx.Err() != nil {
		for i, s := range snapshots {
			snapshots[i] = &collector.Snapshot{Cluster: s.Cluster, Err: errors.New("interrupted before the measurement was complete")}
		}
	}

	advice := diagnose(ctx, c, clusters, snapshots, stderr)
	problems := lacking(c, snapshots)
	for i, s := range snapshots {
		snapshots[i] = selected(c, s)
	}
	switch measured := slices.ContainsFunc(snapshots, func(s *collector.Snapshot) bool { return len(s.Groups) > 0 }); {
	case c.JSON:
		if len(problems) > 0 && report.ExitCode(snapshots...) < int(alerts.Page) { // a group that was not found is not ok
			snapshots[0].ListingError = errors.Join(problems...)
		}
		err = report.JSON(stdout, snapshots...)
	case measured || len(problems) == 0:
		err = report.Table(stdout, snapshots...)
	}
	if err != nil {
		problems = append(problems, err)
	}

	code := report.ExitCode(snapshots...)
	for _, problem := range problems {
		if unknown := fail(stderr, exitUnknown, problem); code != int(alerts.Page) {
			code = unknown
		}
	}
	_, _ = io.WriteString(stderr, advice)
	return code
}

// narrow asks only for the named groups and topics, but for all there is to
// know about them: no shard, series cap or fetch budget cuts a check short.
func narrow(cluster *config.Cluster, c *config.Check) {
	if len(c.Groups) > 0 {
		cluster.Groups = source.Exactly(c.Groups...)
		if !slices.ContainsFunc(c.Groups, spark.IsQuery) { // a root that cannot be searched passes any filter
			cluster.Kinds.SparkRoots = nil
		}
	}
	if len(c.Topics) > 0 {
		cluster.Topics = source.Exactly(c.Topics...)
	}
	s := &cluster.Settings
	s.Timeout, s.Shard, s.MaxSeries, s.MaxProbes, s.Granularity = c.Timeout, lag.Shard{}, 0, 0, collector.ByPartition
	cluster.Exhaustive = true
}

// selected leaves out what the user did not ask about: other expected groups,
// and groups that do not read the named topics.
func selected(c *config.Check, s *collector.Snapshot) *collector.Snapshot {
	narrowed := *s
	if len(c.Groups) > 0 || len(c.Topics) > 0 {
		unnamed := func(m collector.Missing) bool { return !slices.Contains(c.Groups, m.Name) }
		narrowed.Present, narrowed.Missing = nil, slices.DeleteFunc(slices.Clone(s.Missing), unnamed)
		narrowed.Incidents = slices.DeleteFunc(slices.Clone(s.Incidents), func(in incident.Incident) bool {
			return !in.Shared && slices.ContainsFunc(s.Missing, func(m collector.Missing) bool { return m.Name == in.Subject && unnamed(m) })
		})
	}
	if len(c.Topics) > 0 {
		narrowed.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g collector.Group) bool { return len(g.Topics) == 0 })
	}
	return &narrowed
}
