package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/lagwatch/lagwatch/internal/cli/backtest"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/replay"
)

// runBacktest replays history from Prometheus, and returns the exit code.
func runBacktest(ctx context.Context, flags *config.Flags, stdout, stderr io.Writer) int {
	b := flags.Backtest
	clusterNamed, err := flags.ReplayedClusters()
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	if flags.ConfigCheck {
		_, _ = fmt.Fprintln(stdout, "The configuration is valid.")
		return 0
	}

	source, shown := replay.Source{Prometheus: flags.Prometheus, Named: clusterNamed}, newProgress(stderr)
	shown.show("Learning from the days before")
	result, err := backtest.Run(ctx, replay.Options{Source: source, From: b.From, To: b.To, Reached: func(reached time.Time) {
		share := reached.Sub(b.From).Seconds() / b.To.Sub(b.From).Seconds()
		shown.show(fmt.Sprintf("Replayed %.0f%%, up to %s UTC", 100*share, reached.UTC().Format(time.DateTime)))
	}})
	shown.clear()
	switch {
	case err != nil:
	case b.JSON:
		err = result.WriteJSON(stdout)
	default:
		err = result.WriteTable(stdout)
	}
	if err != nil {
		return fail(stderr, exitUnknown, err)
	}
	return 0
}
