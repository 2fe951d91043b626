package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/wait"
	"github.com/lagwatch/lagwatch/internal/report"
)

const (
	exitTimeout = 1

	waitInterval    = time.Second      // between two looks, unless --collect.interval is shorter
	waitLookTimeout = 30 * time.Second // for one look
	waitFirstLook   = 10 * time.Second // is allowed however short --timeout is
)

// runWait looks at one cluster until the groups have reached the ends of its first look, and returns the exit code.
func runWait(ctx context.Context, flags *config.Wait, clusters []config.Cluster, log *slog.Logger, stdout, stderr io.Writer) int {
	cluster, err := clusterToWaitOn(flags.Cluster, clusters)
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	named := &config.Check{Groups: flags.Groups, Topics: flags.Topics, Timeout: waitLookTimeout}
	narrow(&cluster, named)
	cluster.Settings.Interval = min(cluster.Settings.Interval, waitInterval)
	for i := range cluster.Settings.Policy.Overrides {
		// That a consumer will skip records does not checkpoint them.
		cluster.Settings.Policy.Overrides[i].StartsAtLatest = nil
	}
	w, err := open(cluster, log)
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	defer w.source.Close()

	began, shown := time.Now(), newProgress(stderr)
	status, err := await(ctx, w, named, flags.Timeout, shown)
	shown.clear()
	switch {
	case err != nil:
		return fail(stderr, exitUnknown, err)
	case status.Done():
		_, _ = fmt.Fprintf(stdout, "All that was in the log at the start is checkpointed, after %s.\n", words.Duration(time.Since(began)))
		return 0
	case ctx.Err() != nil:
		return fail(stderr, exitUnknown, errors.New("interrupted"))
	case status.Blind != nil:
		return fail(stderr, exitUnknown, status.Blind)
	default:
		return fail(stderr, exitTimeout, fmt.Errorf("timed out after %s with %v: %s", words.Duration(flags.Timeout), status, status.Worst))
	}
}

// await returns the status of the last whole look. It gives up at once if the first look
// fails, since that is most likely a mistake in the flags. Later failures may pass.
func await(ctx context.Context, w *watcher, named *config.Check, timeout time.Duration, shown *progress) (wait.Status, error) {
	firstLook, cancel := context.WithTimeout(ctx, max(timeout, waitFirstLook))
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, timeout)
	defer cancel()
	ticker := time.NewTicker(w.cluster.Settings.Interval)
	defer ticker.Stop()

	var goal wait.Goal
	snapshot := w.Collect(firstLook)
	if err := unmeasurable(named, snapshot); err != nil {
		return wait.Status{}, err
	}
	status, err := goal.Update(snapshot)
	for err == nil && !status.Done() {
		if status.Blind != nil {
			shown.show(report.Text("Still trying: " + status.Blind.Error()))
		} else {
			shown.show("Waiting: " + status.String())
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return status, nil
		}
		began := time.Now()
		if snapshot = w.Collect(ctx); ctx.Err() != nil {
			// A look that the timeout cut short tells nothing, unless it had hung for long.
			if time.Since(began) > waitFirstLook/2 {
				status.Blind = cmp.Or(status.Blind, fmt.Errorf("cannot measure %s: no answer for %s", snapshot.Cluster, words.Duration(time.Since(began))))
			}
			break
		}
		if status.Blind = unmeasurable(named, snapshot); status.Blind == nil {
			status, err = goal.Update(snapshot)
		}
	}
	return status, err
}

// unmeasurable says why a look cannot show that the named groups are done with the named topics.
func unmeasurable(named *config.Check, snapshot *collector.Snapshot) error {
	if problems := lacking(named, []*collector.Snapshot{snapshot}); len(problems) > 0 {
		return problems[0]
	}
	for _, topic := range named.Topics {
		read := slices.ContainsFunc(snapshot.Groups, func(g collector.Group) bool {
			return slices.ContainsFunc(g.Topics, func(t collector.GroupTopic) bool { return t.Topic == topic })
		})
		if !read {
			return fmt.Errorf("no named group has a commit or an assignment on topic %q", topic)
		}
	}
	return nil
}

func clusterToWaitOn(name string, clusters []config.Cluster) (config.Cluster, error) {
	var known []string
	for _, c := range clusters {
		if c.Settings.Cluster == name || (name == "" && len(clusters) == 1) {
			return c, nil
		}
		known = append(known, c.Settings.Cluster)
	}
	return config.Cluster{}, fmt.Errorf("--cluster must be one of %s", strings.Join(known, ", "))
}
