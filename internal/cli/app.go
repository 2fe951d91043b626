// Package cli runs lagwatch's commands: it joins sources, collectors and the
// web port as the configuration says.
package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os/signal"
	"strings"
	"syscall"

	"github.com/prometheus/common/promslog"
	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
	"github.com/lagwatch/lagwatch/internal/report"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

const (
	exitFailed  = 1 // serve could not go on
	exitUnknown = 3 // bad usage, or check could not measure
)

// Run does what the command line asks until it is done or ctx ends, and returns
// the exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	fillVersion()
	flags, err := config.Parse(args, stdout)
	if err != nil {
		return fail(stderr, exitUnknown, fmt.Errorf("%w (see --help)", err))
	}
	if _, err := replay.NewClient(flags.Prometheus); err != nil {
		return fail(stderr, exitUnknown, err)
	}
	if flags.Backtest != nil {
		return runBacktest(ctx, flags, stdout, stderr)
	}
	clusters, err := flags.Clusters()
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	if serves(flags) {
		signal.Ignore(syscall.SIGPIPE) // otherwise Go exits at the first log line after the log's reader has gone
	}
	log := newLogger(flags, stderr)
	for _, note := range flags.Notes {
		log.Warn(note)
	}
	if flags.Check != nil && !flags.ConfigCheck {
		return check(ctx, flags.Check, clusters, log, stdout, stderr)
	}
	if flags.Wait != nil && !flags.ConfigCheck {
		return runWait(ctx, flags.Wait, clusters, log, stdout, stderr)
	}

	if err := toolkit.Validate(flags.Web.ConfigFile); err != nil {
		return fail(stderr, exitUnknown, fmt.Errorf("--web.config.file: %w", secrets.WithoutValues(err)))
	}
	watchers, err := openAll(clusters, log)
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	if flags.ConfigCheck {
		closeAll(watchers)
		_, _ = fmt.Fprintln(stdout, "The configuration is valid.")
		return 0
	}
	if err := serve(ctx, flags, watchers, log); err != nil {
		return fail(stderr, exitFailed, err)
	}
	return 0
}

func serves(flags *config.Flags) bool { return flags.Check == nil && flags.Wait == nil }

// newLogger keeps check and wait quiet, since their output already names each problem.
func newLogger(flags *config.Flags, stderr io.Writer) *slog.Logger {
	if !serves(flags) && flags.Log.Level == nil {
		return promslog.NewNopLogger()
	}
	flags.Log.Writer = stderr
	return promslog.New(&flags.Log)
}

// fail writes err as one line. It may quote a server, so control characters are escaped.
func fail(stderr io.Writer, code int, err error) int {
	_, _ = fmt.Fprintln(stderr, "lagwatch:", report.Text(strings.Join(strings.Fields(err.Error()), " ")))
	return code
}
