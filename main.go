// Lagwatch is a Prometheus exporter for Kafka consumer lag and checkpoint age.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/lagwatch/lagwatch/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceGC(recentHeaps{})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
